"""The All crops view: every crop's forecast for the chosen area, in one table."""

from stook.components.text.forecast_findings import about_crops
from stook.components.ui.elements import Findings
from stook.pages.forecast.header import Scope

from . import tables
from .chosen_forecast import crop_forecasts


def show(scope: Scope) -> None:
    forecasts, lacking = crop_forecasts(scope, scope.data.crops, brief=True)
    table = tables.crops(forecasts)
    sentences = about_crops(table.frame, scope.place) or [forecasts[0].headline]
    scope.view.add(Findings([*sentences, *forecasts[0].about_predictors, *lacking]), table)
