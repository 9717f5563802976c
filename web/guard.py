"""Decides, before every request, whether it may be answered and for whom."""

from urllib.parse import urlsplit

import flask

from ..core.workspace import Workspace

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def guard_personal(server: flask.Flask, workspace: Workspace) -> None:
    """One person, no login. Other web sites in their browser must not reach the app."""

    @server.before_request
    def admit() -> None:
        request = flask.request
        foreign = request.origin is not None and urlsplit(request.origin).netloc != request.host
        if foreign or urlsplit(f"//{request.host}").hostname not in LOOPBACK:
            flask.abort(403)
        flask.g.workspace = workspace
