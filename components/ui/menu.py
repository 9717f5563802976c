"""The menu. Each link's address holds the selection, so it can be copied or opened in a new tab."""

from collections.abc import Sequence
from typing import Any

from dash import html

from stook.components.selection import Selection
from stook.core.workspace.workspace import Workspace

from .context import address
from .view import Page, View

_PACKED = "choices"
"""On a page that shows no study, the one key that holds the choices made on the study's pages."""


def menu(view: View, pages: Sequence[Page]) -> list[Any]:
    groups: dict[str, list[Any]] = {}
    for page in (page for page in pages if page.listed):
        title = "Compare models" if page.of_study else page.group
        groups.setdefault(title, [html.Span(title, className="group")]).append(_item(view, page))
    return [*(item for group in groups.values() for item in group), *_account(view.workspace)]


def in_passing(view: View) -> Selection:
    """The study's selection as other pages carry it: packed, since their keys could clash."""
    if not view.page.of_study:
        return Selection(view.selection.query(("study", _PACKED)))
    choices = view.pinned.changed(study=None).query()
    return Selection().changed(study=view.pinned.text("study"), **{_PACKED: choices})


def _item(view: View, page: Page) -> html.A:
    current = page.path == (view.page.under or view.page.path)
    state: dict[str, Any] = {"aria-current": "page" if current else "false"}
    selection = in_passing(view)
    if (page.of_study and view.page.of_study) or (current and view.subject):
        selection, state["data-follows"] = view.pinned, "true"
    elif page.of_study:
        selection = Selection(selection.text(_PACKED)).changed(study=selection.text("study"))
    elif page.path == "forecast":  # whose selection no other page carries
        state["data-resume-but"] = f"study {_PACKED}"
    return html.A(page.title, href=selection.at(address(page.path)), className="inside", **state)


def _account(workspace: Workspace) -> list[html.Div]:
    """The foot of the menu on a team's server, which says who is signed in."""
    if workspace.user is None:
        return []
    name = workspace.people.roster().by_id(workspace.user).name
    content = [html.Span(name, title=name), html.Button("Sign out", className="sign-out")]
    return [html.Div(content, className="account")]
