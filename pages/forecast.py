"""Forecast: what each region will yield, how sure that is, why, and what has changed."""

from dataclasses import replace

from ..components.panels import Notice, Panel, Waiting
from ..components.view import Page, View
from ..core.errors import StookError
from ..core.jobs import Pending
from ..core.panels.outlook import Issue, sampled_season, season
from . import (
    forecast_data,
    forecast_downloads,
    forecast_map,
    forecast_region,
    forecast_tables,
    forecast_upload,
    forecast_validation,
)
from .forecast_scope import SIMULATED, Outlook, Scope, choose_data, forecast_scope

_VIEWS = {"outlook": "Outlook", "validation": "Validation", "data": "Data"}
_FITS = {"quick": "Quick", "nuts": "NUTS (can take an hour)"}


def show(view: View) -> None:
    job = forecast_data.named_job(view)
    unfinished = job is not None and job.state != "done"
    shown = view.toggle("view", "View", _VIEWS, "data" if unfinished else None, clears="batch run")
    batch = view.selection.text("batch")
    if shown == "data" and batch and view.workspace.uploads.files(batch):
        forecast_upload.show(view, batch)  # with no data set in the header: this isn't one yet
        return
    chosen = choose_data(view, job.result if job else "")
    if job and unfinished:
        view.add(Waiting(job, "job"))
    if shown == "data":
        forecast_data.show(view, chosen)
        return
    if chosen.data.about.simulated:
        view.add(SIMULATED)
        view.controls[SIMULATED.id].append(forecast_data.fetch_button("Get the real data"))
    scope = forecast_scope(view, chosen)
    (_outlook if shown == "outlook" else forecast_validation.show)(scope)


def _outlook(scope: Scope) -> None:
    view, issues = scope.view, _issues(scope)
    record, instead = None, list[Panel]()
    try:
        record = scope.record()
    except Pending as pending:  # the map doesn't wait for the hindcasts
        instead.append(Waiting(pending.job, "hindcasts"))
    except StookError as error:
        instead.append(Notice("There are no hindcasts", str(error), id="hindcasts"))
    layer, threshold = forecast_map.controls(scope)
    outlook = Outlook(scope, issues, record, threshold)
    region = forecast_region.choose(outlook)

    view.add(outlook.findings)
    if outlook.notes:
        view.add(Notice("Notes on this forecast", "\n".join(outlook.notes), id="notes"))
    scope.add(forecast_map.chart(outlook, layer, region), *forecast_region.charts(outlook, region))
    view.add(*instead)
    scope.add(*forecast_region.diagnostics(outlook, region))
    scope.add(*forecast_tables.totals(outlook), forecast_tables.regions(outlook))
    forecast_downloads.offer(outlook)


def _issues(scope: Scope) -> list[Issue]:
    weeks = scope.calendar.issues(scope.week)
    nuts = (
        scope.method == "spatial" and scope.view.toggle("fit", "Fit", _FITS, where="more") == "nuts"
    )
    if nuts:  # which is slow, so only this forecast and the one before
        weeks = tuple(week for week in weeks if week <= scope.week)[-2:]
    options = replace(scope.options, week=None)
    issues = scope.result(sampled_season if nuts else season, scope.calendar.year, options, weeks)
    return [issue for issue in issues if issue.week <= scope.week]


PAGE = Page("forecast", "Forecast", show, forecast_data.wire)
