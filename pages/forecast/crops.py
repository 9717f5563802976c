"""The Forecast page's card of a data set's crops, where one is renamed or removed."""

from typing import Any

from dash import html

from stook.components.selection import Selection, link
from stook.components.ui.context import navigate
from stook.components.ui.elements import Card
from stook.components.ui.view import View
from stook.components.ui.widgets import link_button
from stook.core.importing.dataset.contents import DataSetContents
from stook.core.importing.dataset.crops import same_crop
from stook.core.importing.dataset.review.changes import list_changes
from stook.core.storage.dataset import DataSet
from stook.core.storage.store import Entry
from stook.core.workspace.datasets import change_crop
from stook.core.workspace.workspace import Workspace

from .upload import FORM, changes_table

_ASKING_NOTHING = dict.fromkeys(("rename-crop", "remove-crop", "join"))


def show(view: View, data: DataSet, entry: Entry) -> None:
    """Add the card of crops. Before one is removed or joined, it lists what would change."""
    contents = DataSetContents(data.frame("table"))
    crops = list(contents.table["crop"].unique())
    renamed, removed, joined = (view.selection.one_of(key, crops, "") for key in _ASKING_NOTHING)
    cancel = link_button("Cancel", link(**_ASKING_NOTHING))
    content: Any = html.Ul([_row(contents, crop) for crop in crops], className="listing")
    if removed or (renamed and joined):
        after = contents.with_crop(removed or renamed, None if removed else joined)
        changes = list_changes(contents, after, None, None)
        question = f'Remove "{removed}"?' if removed else f'Join "{renamed}" to "{joined}"?'
        yes = FORM.button(
            "Remove it" if removed else "Join them", f"change-crop {entry.id}", "danger"
        )
        content = html.Div([html.Strong(question), yes, cancel], className="controls")
        view.add(Card("crops", "Crops", content, "It can be undone."), changes_table(changes))
        return
    if renamed:
        rename = FORM.button("Rename the crop", f"change-crop {entry.id}", "primary")
        content = html.Div(
            [FORM.box("name", "Name", renamed, w=240), rename, cancel], className="controls"
        )
    caption = "Give a crop another's name to join the two."
    view.add(Card("crops", "Crops", content, caption * (len(crops) > 1), wide=False))


def _row(contents: DataSetContents, crop: str) -> html.Li:
    years = contents.table.query("crop == @crop").dropna(subset="yield_kg_ha")["year"]
    span = f"yields from {years.min()} to {years.max()}" if len(years) else "no yields"
    buttons = [link_button("Rename", link(**{"rename-crop": crop}))]
    if contents.table.query("crop != @crop")["yield_kg_ha"].notna().any():
        buttons.append(link_button("Remove", link(**{"remove-crop": crop}), "button danger"))
    return html.Li([html.Span(f"{crop}: {span}"), *buttons])


def change(workspace: Workspace, id: str, typed: str, selection: Selection) -> None:
    """Do what the card asked about. A name that another crop has is asked about first."""
    renamed, removed, joined = map(selection.text, _ASKING_NOTHING)
    others = set(workspace.dataset(id).frame("table")["crop"]) - {renamed}
    if not (removed or joined) and (other := same_crop(typed, others)):
        return navigate(link(join=other))
    name = None if removed else joined or typed
    job = workspace.submit(
        change_crop, workspace, id, removed or renamed, name, title="Changing a crop"
    )
    return navigate(link(**_ASKING_NOTHING, crop=None, job=job.id))
