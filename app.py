"""The app factory, and the WSGI `server` for gunicorn."""

import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import dash
import flask
import waitress

from stook.components.view import Page
from stook.core.demo import add_demo
from stook.core.errors import StookError
from stook.core.uploads import SIZE_LIMIT
from stook.core.workspace import Workspace, open_workspace
from stook.pages import frame
from stook.pages.catalogue import PAGES
from stook.web import download, errors, upload
from stook.web.guard import LOOPBACK, guard_personal


def create_app(workspace: Workspace, pages: Sequence[Page] = PAGES) -> flask.Flask:
    dash._dash_renderer._set_react_version("19.2.4")  # Mantine is blank on Dash's default
    server = flask.Flask(__name__, static_folder=None)
    guard_personal(server, workspace)
    for routes in (errors.blueprint, upload.blueprint, download.blueprint(pages)):
        server.register_blueprint(routes)
    app = dash.Dash(
        __name__,
        server=False,
        assets_folder=str(Path(__file__).with_name("assets")),
        pages_folder="",
        title="Stook",
        update_title=None,
        suppress_callback_exceptions=True,
        enable_mcp=False,
    )
    app.index_string = app.index_string.replace("<html>", '<html lang="en">')
    frame.install(app, pages)
    app.init_app(server)
    return server


def serve(host: str, port: int, folder: Path, browser: bool) -> None:
    if host not in LOOPBACK:
        raise StookError("Stook serves this computer only. Use --host 127.0.0.1.")
    workspace = open_workspace(folder)
    add_demo(workspace)
    server = waitress.create_server(
        create_app(workspace), host=host, port=port, threads=8, max_request_body_size=SIZE_LIMIT
    )
    url = f"http://{host}:{server.effective_port}"
    print(f"Stook is at {url} (Ctrl+C stops it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    server.run()
