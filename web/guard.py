"""Decides, before every request, whether it may be answered and for whom.

Pages and routes reach data only through the workspace that is opened here, and its stores, jobs
and uploads show that user nothing else. A cached result is found only by way of its data.
"""

import ipaddress
from urllib.parse import urlsplit

import flask
from flask_login import current_user
from werkzeug.wrappers import Response

from stook.core.workspace.workspace import Workspace

from .errors import plain

PUBLIC = ("/health", "/login", "/assets/login.css", "/assets/logo.svg")
"""All that a team's server shows a visitor."""
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def wants_a_page() -> bool:
    """Whether a browser will show the answer, as opposed to a script that reads it."""
    return "text/html" in flask.request.accept_mimetypes.values()


def guard_personal(server: flask.Flask, workspace: Workspace) -> None:
    """Serve one person with no login, refusing other computers and other sites' pages."""

    @server.before_request
    def admit() -> Response | None:
        if not _is_local(flask.request):
            return plain("Without login, Stook serves only its own pages on this computer.", 403)
        flask.g.workspace = workspace
        return None


def guard_team(server: flask.Flask, workspace: Workspace) -> None:
    @server.before_request
    def admit() -> Response | None:
        request = flask.request
        if request.path in PUBLIC:
            return None
        if current_user.is_authenticated:
            flask.g.workspace = Workspace(workspace.root, current_user.id, current_user.inherits)
            return None
        if wants_a_page():
            return flask.redirect(flask.url_for("login.login", next=request.full_path.rstrip("?")))
        return plain("Sign in first.", 401)


def _is_local(request: flask.Request) -> bool:
    headers = request.headers
    from_another_site = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    return (
        is_loopback(request.remote_addr)
        and is_loopback(urlsplit(f"//{request.host}").hostname)
        and request.origin in (None, f"{request.scheme}://{request.host}")
        and not (from_another_site and headers.get("Sec-Fetch-Dest") != "document")
        and not any(name in headers for name in _PROXY_HEADERS)
    )
