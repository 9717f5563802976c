"""All pages, in the menu's order. The first is the home page."""

from . import season, similarity

PAGES = (similarity.PAGE, season.PAGE)
