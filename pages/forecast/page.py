"""Forecast: what each region will yield, how sure that is, why, and what has changed."""

from collections.abc import Callable

from dash import Dash

from stook.components.ui.elements import Notice, Waiting
from stook.components.ui.view import Page, View

from . import data, upload, validation
from .briefing import all_crops, outlook, publish, what_if, why
from .header import Scope, choose_data, forecast_scope

_VIEWS: dict[str, tuple[str, Callable[[Scope], None]]] = {
    "outlook": ("Outlook", outlook.show),
    "crops": ("All crops", all_crops.show),
    "why": ("Why", why.show),
    "what-if": ("What if", what_if.show),
    "publish": ("Publish", publish.show),
    "validation": ("Validation", validation.show),
}
_SIMULATED = "This data set is made up, so its forecasts say nothing about any real season."


def show(view: View) -> None:
    job = data.named_job(view)
    unfinished = job is not None and job.state != "done"
    labels = {key: label for key, (label, _) in _VIEWS.items()} | {"data": "Data"}
    shown = view.toggle("view", "View", labels, "data" if unfinished else None, clears="batch run")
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
        view.add(Notice("Simulated data", _SIMULATED, "warning", "simulated"))
    _VIEWS[shown][1](forecast_scope(view, chosen, by_province=shown != "validation"))


def wire(app: Dash) -> None:
    data.wire(app)
    publish.wire(app)


PAGE = Page("forecast", "Forecast", show, wire, group="Forecast yields")
