"""Forecast: what each region will yield, how sure that is, why, and what has changed."""

from dataclasses import replace

from stook.components.ui.elements import Element, Notice, Waiting
from stook.components.ui.view import Page, View
from stook.core.forecast.dataset_results import IssuedForecast, nuts_forecasts, season_forecasts
from stook.core.model.errors import StookError
from stook.core.prairies import demo
from stook.core.workspace.jobs.queue import Pending

from . import data, downloads, tables, upload, validation
from . import map as forecast_map
from . import region as forecast_region
from .header import SIMULATED, ChosenForecast, Scope, choose_data, forecast_scope

_VIEWS = {"outlook": "Outlook", "validation": "Validation", "data": "Data"}
_FITS = {"quick": "Quick", "nuts": "NUTS (can take an hour)"}


def show(view: View) -> None:
    job = data.named_job(view)
    unfinished = job is not None and job.state != "done"
    shown = view.toggle("view", "View", _VIEWS, "data" if unfinished else None, clears="batch run")
    batch = view.selection.text("batch")
    if shown == "data" and batch and view.workspace.uploads.files(batch):
        upload.show(view, batch)  # with no data set in the header: this isn't one yet
        return
    chosen = choose_data(view, job.result if job else "")
    if job and unfinished:
        view.add(Waiting(job, "job"))
    if shown == "data":
        data.show(view, chosen)
        return
    if chosen.data.about.simulated:
        view.add(SIMULATED)
    if chosen.entry is None:
        view.add(Notice("Bundled data", demo.CAVEAT, id="bundled"))
        view.controls["bundled"].append(data.fetch_button("Bring it up to date"))
    scope = forecast_scope(view, chosen)
    (_show_outlook if shown == "outlook" else validation.show)(scope)


def _show_outlook(scope: Scope) -> None:
    view, issues = scope.view, _issues(scope)
    record, instead = None, list[Element]()
    try:
        record = scope.record()
    except Pending as pending:  # the map doesn't wait for the hindcasts
        instead.append(Waiting(pending.job, "hindcasts"))
    except StookError as error:
        instead.append(Notice("There are no hindcasts", str(error), id="hindcasts"))
    layer, threshold = forecast_map.controls(scope)
    forecast = ChosenForecast(scope, issues, record, threshold)
    region = forecast_region.choose(forecast)

    view.add(forecast.findings)
    if forecast.notes:
        view.add(Notice("Notes on this forecast", "\n".join(forecast.notes), id="notes"))
    scope.add(
        forecast_map.chart(forecast, layer, region), *forecast_region.charts(forecast, region)
    )
    view.add(*instead)
    scope.add(*forecast_region.diagnostics(forecast, region))
    scope.add(*tables.totals(forecast), tables.regions(forecast))
    downloads.offer(forecast)


def _issues(scope: Scope) -> list[IssuedForecast]:
    """The season's forecasts up to the chosen week. Raises `Pending` until they are done."""
    weeks = scope.calendar.issues(scope.week)
    nuts = scope.method.nuts and scope.view.toggle("fit", "Fit", _FITS, where="more") == "nuts"
    if nuts:  # which is slow, so only this forecast and the one before
        weeks = tuple(week for week in weeks if week <= scope.week)[-2:]
    options = replace(scope.options, week=None)
    forecasts = nuts_forecasts if nuts else season_forecasts
    issues = scope.result(forecasts, scope.calendar.year, options, weeks)
    return [issue for issue in issues if issue.week <= scope.week]


PAGE = Page("forecast", "Forecast", show, data.wire)
