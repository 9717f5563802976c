"""All pages, in the menu's order. The first is the home page."""

from stook.pages import (
    ensemble,
    explain,
    fit,
    forecast,
    importing,
    report,
    season,
    similarity,
    studies,
)

PAGES = tuple(
    module.PAGE
    for module in (similarity, season, fit, explain, ensemble, report, forecast, studies, importing)
)
