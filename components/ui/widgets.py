"""Small pieces that pages put in their own cards and toolbars."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from dash import html

from stook.core.storage.store import Entry
from stook.core.workspace.workspace import Workspace


def link_button(
    content: Any, target: str, className: str = "button", **attributes: Any
) -> html.Button:
    """A button that applies a `link`."""
    return html.Button(content, className=className, **{"data-link": target, **attributes})


def folded(title: str, controls: list[Any], id: str) -> html.Details:
    """Controls behind a button."""
    return html.Details(
        [html.Summary(title), html.Div(controls)], id=f"folded-{id}", className="more"
    )


def fitting_width(names: Iterable[str]) -> int:
    """Pixels for a control that shows the longest name, within reason."""
    return min(max(140, 44 + 7 * max(map(len, names))), 280)


def drop_zone(title: str, hint: str, folder: str = "", target: str = "?") -> html.Div:
    """Streams dropped files and folders into the upload batch that the URL's `batch` names.

    It starts a batch if there is none. Files land under `folder`; then `target`, a `link` or an
    `address`, is applied together with the batch.
    """
    attributes: dict[str, Any] = {"data-folder": folder, "data-target": target}
    buttons = [
        html.Button("Choose files", className="button choose-files"),
        html.Button("Choose a folder", className="button choose-folder"),
    ]
    content = [html.Strong(title), html.Span(hint), html.Div(buttons)]
    return html.Div(content, className="drop-zone", **attributes)


def entry_labels(workspace: Workspace, entries: Sequence[Entry]) -> dict[str, str]:
    """A picker's label for each id. Entries of one name also say whose they are, and from when."""
    owners = {person.id: person.name for person in workspace.people.roster().people}

    def details(entry: Entry) -> list[str]:
        owner = [owners[entry.owner]] if entry.owner in owners else []
        return [*owner, f"{entry.changed:%Y-%m-%d %H:%M} UTC", entry.id]

    labels = {entry.id: entry.name for entry in entries}
    for count in (1, 2, 3):
        uses = Counter(labels.values())
        alike = (entry for entry in entries if uses[labels[entry.id]] > 1)
        labels |= {e.id: f"{e.name} ({', '.join(details(e)[:count])})" for e in alike}
    return labels
