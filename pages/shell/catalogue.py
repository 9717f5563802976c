"""All pages, in the menu's order. The first is the home page."""

from stook.pages import (
    ensemble,
    explain,
    fit,
    forecast,
    importing,
    maps,
    overview,
    report,
    season,
    similarity,
    studies,
)

_OF_A_STUDY = overview, similarity, season, maps, fit, explain, ensemble, report
PAGES = tuple(module.PAGE for module in (*_OF_A_STUDY, forecast, studies, importing))
