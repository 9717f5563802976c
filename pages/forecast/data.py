"""The Forecast page's data view: getting data in, and looking after a data set."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from dash import ALL, Dash, Input, State, ctx, html

from stook.components.selection import Selection, link
from stook.components.text.sentences import counted, listed
from stook.components.ui.context import current_workspace, navigate
from stook.components.ui.elements import Card
from stook.components.ui.view import View
from stook.components.ui.widgets import drop_zone
from stook.core.model.errors import DamagedError, NotFoundError, StookError
from stook.core.prairies.fetch import NAME, fetch_prairies
from stook.core.workspace.datasets import save_upload
from stook.core.workspace.jobs.job import Job
from stook.pages.shared.management import leftovers, management

from . import crops
from . import upload as forecast_upload
from .actions import NAME_BOX, action
from .header import Chosen


def named_job(view: View) -> Job | None:
    """The upload or fetch that the URL names. Once it is done, its result is the data set's id."""
    try:
        return view.workspace.jobs.get(view.selection.text("job"))
    except NotFoundError:
        return None


def fetch_button(label: str) -> html.Button:
    return action(label, "fetch")


def show(view: View, chosen: Chosen) -> None:
    hint = (
        "A table with region, year and yield columns, and the regions' GeoJSON. Predictors are "
        "more columns, such as Rain28 for week 28, or files of daily weather and NDVI."
    )
    zone = drop_zone("Drop the files of a new data set", hint, target=link(into=None, view="data"))
    view.add(
        Card(
            "new",
            "New data set",
            zone,
            "For any place and crop. You see what was understood before it is saved.",
            False,
        )
    )
    if chosen.entry and view.workspace.datasets.may_change(chosen.entry):
        hint = "This week's rows, a new survey, more days of weather, or new outlines."
        zone = drop_zone("Drop files to add", hint, target=link(into=chosen.entry.id, view="data"))
        view.add(
            Card(
                "append",
                f"Add to {chosen.name}",
                zone,
                "New values replace old ones; a blank replaces nothing.",
                False,
            )
        )
    about = html.P(
        "Yields from Agriculture and Agri-Food Canada, NDVI and boundaries from Statistics Canada, "
        "and daily weather from NASA POWER. Stook asks these services only when you press the "
        "button. It takes some minutes, and resumes if it is interrupted."
    )
    known = any(entry.name == NAME for entry in view.workspace.datasets.entries())
    button = fetch_button("Update the real data" if known else "Get the real data")
    view.add(
        Card("fetch", "Official data for the Prairies", html.Div([about, button]), wide=False),
        _about(view, chosen),
    )
    if chosen.entry and view.workspace.datasets.may_change(chosen.entry):
        with suppress(DamagedError):  # which the card above reports
            crops.show(view, chosen.data, chosen.entry)
    leftovers(view, view.workspace.datasets)


def _about(view: View, chosen: Chosen) -> Card:
    entry = chosen.entry
    try:
        data = chosen.data
        regions = counted(len(data.regions.ids), "region")
        facts = [f"{listed(data.crops, 12)}; {regions}.", data.about.credit, *data.about.notes]
        content: list[Any] = [html.P(fact[:1].upper() + fact[1:]) for fact in facts if fact]
    except DamagedError as error:
        content = [html.P(str(error), className="damaged")]
    if entry:
        content.append(management(view, view.workspace.datasets, entry))
    changed = (
        f"Last changed on {entry.changed:%Y-%m-%d}." if entry else "Simulated, and part of Stook."
    )
    return Card("data-set", chosen.name, html.Div(content), changed, wide=False)


def wire(app: Dash) -> None:
    @app.callback(
        Input({"forecast": ALL, "on": ALL}, "n_clicks"),
        State({NAME_BOX: ALL}, "value"),
        State("url", "href"),
        prevent_initial_call=True,
    )
    def act(_: object, names: list[str], href: str) -> None:
        if ctx.triggered[0]["value"] and (button := ctx.triggered_id):
            _act(button["forecast"], button["on"], "".join(names), Selection(urlsplit(href).query))


def _act(verb: str, on: str, name: str, selection: Selection) -> None:
    workspace = current_workspace()
    match verb:
        case "fetch":
            job = workspace.submit(fetch_prairies, workspace, title="Fetching the official data")
            navigate(f"forecast?job={job.id}")
        case "save" | "insist":
            inputs, into = (
                forecast_upload.inputs_of(workspace, selection, on),
                selection.text("into"),
            )
            if not (into or name.strip()):
                raise StookError("Give the data set a name.")
            upload = on, inputs, name, into, verb == "insist"
            job = workspace.submit(save_upload, workspace, *upload, title="Saving a data set")
            navigate(f"forecast?job={job.id}")
        case "discard":
            workspace.uploads.discard(on)
            navigate(f"forecast{link(view='data', data=selection.text('data'))}")
        case "change-crop":
            crops.change(workspace, on, name, selection)
