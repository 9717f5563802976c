"""Looking after a study or a data set: rename, share, export, undo and delete it."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, State, ctx, html

from stook.components.selection import link
from stook.components.ui.context import address, current_workspace, navigate
from stook.components.ui.elements import Card
from stook.components.ui.view import View
from stook.components.ui.widgets import link_button
from stook.core.model.errors import DamagedError
from stook.core.storage.entries import IN_BIN
from stook.core.storage.store import NAME_LIMIT, Entry, RevisionStore

from . import uploads

_ASKING_NOTHING = {"rename": None, "delete": None}


def management(view: View, store: RevisionStore, entry: Entry, *own_buttons: Any) -> html.Div:
    """Return an entry's last changes and its row of buttons, which begins with the page's own."""
    export = _export(store, entry)
    if not store.may_change(entry):
        return _row(*own_buttons, export)
    cancel = link_button("Cancel", link(**_ASKING_NOTHING))
    if view.selection.text("rename") == entry.id:
        return _row(_name_box(entry), _button("Rename", "rename", entry), cancel)
    if view.selection.text("delete") == entry.id:
        return _row(
            html.Strong(f"Delete this {store.noun}? The bin keeps it for {IN_BIN.days} days."),
            _button("Move to the bin", "bin", entry),
            _button("Delete for good", "delete", entry),
            cancel,
        )
    label, action = ("Make private", "hide") if entry.shared else ("Share with team", "share")
    buttons = _row(
        *own_buttons,
        link_button("Rename", link(rename=entry.id, delete=None)),
        export,
        *([] if store.user is None else [_button(label, action, entry)]),
        link_button("Delete", link(delete=entry.id, rename=None), "button danger"),
    )
    return html.Div([_history(entry), buttons])


def leftovers(view: View, store: RevisionStore) -> None:
    """Add cards for the uploads that were left unfinished, and for what is in the bin."""
    uploads.unfinished(view, "import" if store.noun == "study" else "forecast")
    rows = [
        html.Li(
            [
                html.Span(f"{entry.name}, deleted on {entry.deleted:%Y-%m-%d}"),
                _button("Bring back", "undo", entry),
                _button("Delete for good", "delete", entry),
            ]
        )
        for entry in store.binned()
    ]
    if rows:
        caption = f"Each is deleted for good after {IN_BIN.days} days."
        view.add(Card("bin", "Bin", html.Ul(rows, className="listing"), caption))


def _export(store: RevisionStore, entry: Entry) -> html.A | None:
    try:
        store.folder(entry)
    except DamagedError:
        return None
    return html.A("Export", href=address(f"export/{entry.id}"), className="button")


def _history(entry: Entry) -> html.Ul:
    """List the changes that can be undone, the latest first, below the next one to redo."""
    lines = [f"{step.changed:%Y-%m-%d %H:%M}: {step.change}" for step in entry.history[:-1]]
    if entry.is_unreadable and entry.earlier:
        lines = ["Its record was damaged."]
    rows: list[list[Any]] = [[html.Span(line)] for line in lines]
    if rows:
        rows[0].append(_button("Undo", "undo", entry))
    if entry.undone and not entry.is_unreadable:
        undone = html.Span(f"Undone: {entry.undone[0].change}")
        rows.insert(0, [undone, _button("Redo", "redo", entry)])
    return html.Ul(list(map(html.Li, rows)), className="listing history")


def _row(*parts: Any) -> html.Div:
    return html.Div(list(parts), className="study-actions")


def _button(label: str, action: str, entry: Entry) -> html.Button:
    style = {"rename": "primary", "bin": "primary", "delete": "danger"}.get(action, "")
    if action in ("undo", "redo"):  # so that a double click takes only one step
        action += f" {entry.revision}"
    return html.Button(label, id={"entry": entry.id, "act": action}, className=f"button {style}")


def _name_box(entry: Entry) -> dmc.TextInput:
    return dmc.TextInput(
        id={"new-name": entry.id},
        value=entry.name,
        size="xs",
        w=320,
        inputProps={"maxLength": NAME_LIMIT, "autoFocus": True},
        **{"aria-label": "New name"},
    )


def _act(id: str, action: str, name: str) -> None:
    store = current_workspace().store_of(id)
    match action.split():
        case ["rename"]:
            store.rename(id, name)
        case ["share" | "hide"]:
            store.share(id, action == "share")
        case ["undo", revision]:
            store.undo(id, revision)
        case ["redo", revision]:
            store.redo(id, revision)
        case ["bin"]:
            store.move_to_bin(id)
        case ["delete"]:
            store.delete(id)
    gone = {"study" if store.noun == "study" else "data": None, "job": None}
    navigate(link(**_ASKING_NOTHING | (gone if action in ("bin", "delete") else {})))


def wire(app: Dash) -> None:
    """Register the callbacks, once for all pages that show `management` or `leftovers`."""
    uploads.wire(app)

    @app.callback(
        Input({"entry": ALL, "act": ALL}, "n_clicks"),
        Input({"new-name": ALL}, "n_submit"),
        State({"new-name": ALL}, "value"),
        prevent_initial_call=True,
    )
    def act(_clicks: object, _submits: object, names: list[str | None]) -> None:
        if ctx.triggered[0]["value"] and (source := ctx.triggered_id):
            id = source.get("entry") or source["new-name"]
            _act(id, source.get("act", "rename"), "".join(filter(None, names)))
