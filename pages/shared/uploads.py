"""What the screens of all uploads share: preview, problem, files, saving, and those left."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from dash import Dash, html

from stook.components.selection import link
from stook.components.text.errors import for_screen
from stook.components.text.sentences import counted
from stook.components.ui.context import address, current_workspace, refresh
from stook.components.ui.elements import Card, Notice
from stook.components.ui.view import View
from stook.components.ui.widgets import link_button
from stook.core.model.errors import Remedy
from stook.core.model.words import quoted
from stook.core.workspace import life_cycle
from stook.core.workspace.life_cycle import Upload
from stook.core.workspace.uploads import name_as_dropped

from .forms import Click, Form

P = TypeVar("P")

_FORM = Form("remove")
_MOST_ROWS = 24


def previewed(view: View, upload: Upload[P], patience: float) -> P:
    """Return an upload's preview, and keep the corrections in the page's address with it."""
    view.workspace.uploads.keep_address(upload.batch, view.selection.at(view.page.path))
    return cast(P, view.workspace.result(life_cycle.preview, upload, patience=patience))


def show_problem(
    view: View,
    notice: Notice,
    remedy: Remedy | None,
    controls: Mapping[str, str],
    *ways_out: html.Button,
) -> None:
    """Add why an upload can't be saved, with a button for each answer or else the `ways_out`.

    `controls` says where on the page each setting is that a remedy may name.
    """
    controls = {"restore": "by dropping it on the Studies page", **controls}
    view.add(replace(notice, text=for_screen(notice.text, remedy, controls), id="problem"))
    choices = remedy.answers.items() if remedy else ()
    answers = [link_button(label, link(**{remedy.setting: x})) for x, label in choices if remedy]
    view.controls["problem"].append(html.Div(answers or list(ways_out), className="import-row"))


def start_saving(upload: Upload[Any], name: str) -> str:
    """Start the job that saves an upload, and return the job's id."""
    title = f"Saving a {upload.store.noun}"
    return upload.workspace.submit(life_cycle.save, upload, name, title=title).id


def uploaded_files(view: View, batch: str, zones: Mapping[str, str] | None = None) -> None:
    """Add a card that lists the upload's files and folders, each with Remove.

    `zones` has the folders that drop zones fill, each with a remark to follow its files' names.
    """
    folder = view.workspace.uploads.folder(batch)
    files = [file.relative_to(folder) for file in view.workspace.uploads.files(batch)]
    hidden = 1 if zones else 0
    folders = {parent for file in files for parent in file.parents if len(parent.parts) > hidden}
    paths = sorted([*folders, *files], key=lambda path: (len(path.parts), path))
    caption = f"{counted(len(files), 'file')}."
    if len(paths) > _MOST_ROWS:
        sought = view.text("find-file", "Find a file", where="uploaded").casefold()
        paths = [path for path in paths if sought in path.as_posix().casefold()]
    if len(paths) > _MOST_ROWS:
        caption += " Search for those that are not listed."
    if twice := [name.name for name, n in Counter(map(name_as_dropped, files)).items() if n > 1]:
        caption += f" Different files are named {quoted(twice, 3)}: all are kept."

    def row(path: Path) -> html.Li:
        name = "/".join(path.parts[hidden:]) + "/" * (path in folders)
        remove = _button("Remove", batch, path.as_posix(), f"Remove {name}")
        return html.Li([html.Span(f"{name} {(zones or {}).get(path.parts[0], '')}"), remove])

    rows = html.Ul([row(path) for path in sorted(paths[:_MOST_ROWS])], className="listing uploaded")
    view.add(Card("uploaded", "Files in this upload", rows, caption))


def unfinished(view: View, page: str) -> None:
    """Add a card for this user's uploads to that page that were neither saved nor discarded."""
    rows = [
        html.Li(
            [
                html.Span(f"{upload.changed:%Y-%m-%d %H:%M} UTC: {_first_few(upload.names)}"),
                html.A("Continue", href=address(upload.address), className="button inside"),
                _button("Discard", upload.batch, "", "Discard this upload"),
            ]
        )
        for upload in view.workspace.uploads.unfinished()
        if upload.address.startswith(f"{page}?")
    ]
    if rows:
        caption = "They are not saved yet, and are removed after a week."
        view.add(Card("left", "Unfinished uploads", html.Ul(rows, className="listing"), caption))


def _first_few(names: tuple[str, ...]) -> str:
    return ", ".join(names[:3]) + " and more" * (len(names) > 3)


def _button(label: str, batch: str, name: str, tip: str) -> html.Button:
    """Return a button that removes one file or folder or, with no `name`, the whole upload."""
    return _FORM.button(label, f"{batch} {name.encode().hex()}", "danger", title=tip)


def _remove(click: Click) -> None:
    uploads, (batch, _, name) = current_workspace().uploads, click.action.partition(" ")
    if name:
        uploads.remove(batch, bytes.fromhex(name).decode())
    else:
        uploads.discard(batch)
    refresh()


def wire(app: Dash) -> None:
    _FORM.wire(app, _remove)
