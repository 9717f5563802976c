"""Security headers. The content policy lets a page run Stook's scripts, and ask no other host."""

from collections.abc import Sequence

import flask
from flask_talisman import Talisman

from .scripts import STATIC

# A report or bulletin holds its own scripts, so it is kept from the session and the network.
_DOCUMENT_POLICY = {
    "sandbox": "allow-scripts allow-modals allow-downloads",
    "default-src": "'none'",
    "script-src": "'unsafe-inline'",
    "style-src": "'unsafe-inline'",
    "img-src": "data: blob:",
}


def add_headers(server: flask.Flask, script_hashes: Sequence[str]) -> None:
    policy = {
        "default-src": "'self'",
        "script-src": " ".join(["'self'", *script_hashes]),
        "style-src": "'self' 'unsafe-inline'",  # Plotly, Mantine and AG Grid all write styles
        "img-src": "'self' data: blob:",
        "font-src": "'self' data:",
        "object-src": "'none'",
        "base-uri": "'none'",
        "form-action": "'self'",
        "frame-ancestors": "'none'",
    }
    talisman = Talisman(
        server,
        content_security_policy=policy,
        frame_options="DENY",
        referrer_policy="same-origin",
        strict_transport_security_include_subdomains=False,
        force_https=False,  # TLS is the proxy's job,
        session_cookie_secure=False,  # and cookies follow the request
    )
    talisman(content_security_policy=_DOCUMENT_POLICY)(server.view_functions["download.download"])

    @server.after_request
    def keep_no_data(response: flask.Response) -> flask.Response:
        if not flask.request.path.startswith(STATIC):
            response.headers["Cache-Control"] = "no-store"
        return response
