"""What a page may know of the request that it is answering."""

import time
from typing import cast

import flask
from dash import set_props

from stook.core.workspace.workspace import Workspace


def current_workspace() -> Workspace:
    """The workspace, opened for the user who is asking."""
    return cast(Workspace, flask.g.workspace)


def address(path: str = "") -> str:
    """The URL of a path in the app, under whatever prefix the app is served."""
    return f"{flask.request.script_root if flask.has_request_context() else ''}/{path}"


def refresh() -> None:
    """From a callback: show the page anew, since something on it has changed."""
    set_props("refresh", {"data": time.time()})


def navigate(target: str) -> None:
    """From a callback: apply a `link`, or go to another page, as in `similarity?study=…`."""
    url = target if target.startswith("?") else address(target)
    set_props("destination", {"data": [url, time.time()]})
