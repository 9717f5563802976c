"""The app factory, and the WSGI `server` for gunicorn."""

import ctypes
import functools
import gc
import importlib
import logging
import mimetypes
import platform
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import dash
import flask
from threadpoolctl import threadpool_limits

from stook.components.ui.view import Page
from stook.core.compute.build_id import build_id
from stook.core.compute.settings import settings
from stook.core.model.errors import StookError
from stook.core.workspace.demo import add_demo
from stook.core.workspace.workspace import Workspace, open_workspace
from stook.pages import jobs, people
from stook.pages.shell import frame
from stook.pages.shell.catalogue import PAGES
from stook.web import download, errors, export, health, listener, login, proxy, sessions, upload
from stook.web.guard import guard_personal, guard_team, is_loopback
from stook.web.headers import add_headers
from stook.web.scripts import Dashboard, compress_static


def create_app(
    workspace: Workspace, pages: Sequence[Page] = PAGES, *, team: bool = False, url: str = ""
) -> flask.Flask:
    """For one person on this computer, or a `team` that signs in, perhaps at a proxy's `url`."""
    server = flask.Flask(__name__, static_folder=None)
    server.config["MAX_CONTENT_LENGTH"] = upload.BODY_LIMIT
    pages = (*pages, jobs.PAGE)
    if team:
        pages = (*pages, people.PAGE)
        sessions.recognise_people(server, workspace.people)
        guard_team(server, workspace)
        sessions.refuse_forgeries(server)
        server.register_blueprint(login.blueprint(workspace.people))
    else:
        guard_personal(server, workspace)
    files = (upload.blueprint, download.blueprint(pages), export.blueprint)
    for routes in (errors.blueprint, health.blueprint(workspace), *files):
        server.register_blueprint(routes)
    dashboard = _dashboard(pages, proxy.prefix_of(url))
    dashboard.init_app(server)
    add_headers(server, [*dashboard.csp_hashes(), login.SCRIPT_HASH])
    compress_static(server)
    if url:
        server.wsgi_app = proxy.served_at(url, server.wsgi_app)  # type: ignore[assignment]
    return server


def _dashboard(pages: Sequence[Page], prefix: str) -> dash.Dash:
    # Windows takes these from its registry, where they may be wrong; a browser then refuses them.
    for suffix, kind in {
        ".js": "text/javascript",
        ".css": "text/css",
        ".svg": "image/svg+xml",
    }.items():
        mimetypes.add_type(kind, suffix)
    dash._dash_renderer._set_react_version("19.2.4")  # Mantine is blank on Dash's default
    app = Dashboard(
        __name__,
        server=False,
        assets_folder=str(Path(__file__).with_name("assets")),
        assets_ignore=r"login\.css",
        use_pages=False,
        routes_pathname_prefix="/",
        requests_pathname_prefix=f"{prefix}/",
        title="Stook",
        update_title=None,
        suppress_callback_exceptions=True,
        enable_mcp=False,
        shared_storage=None,
    )
    icon = f'<link rel="icon" href="{app.get_asset_url("logo.svg")}">'
    page = app.index_string.replace("<html>", '<html lang="en">')
    app.index_string = page.replace("{%favicon%}", icon)
    frame.install(app, pages)
    return app


@functools.cache
def _opened(folder: Path, personal: bool) -> flask.Flask:
    """The app for a workspace, with login unless it is `personal` and has no accounts."""
    _share_one_heap()
    workspace, url = open_workspace(folder), str(settings().url or "")
    build_id()  # of the code that is loaded, before an upgrade can replace its files
    team = bool(workspace.people.roster().people or url) or not personal
    add_demo(workspace)
    if team and (token := workspace.people.prepare().setup_token):
        advice = "Open Stook and create the administrator with this token"
        print(f"There are no accounts yet. {advice}: {token}", file=sys.stderr, flush=True)
    server = create_app(workspace, team=team, url=url)
    threadpool_limits(1, "blas")  # its threads would spin after every click; jobs keep theirs
    importlib.import_module("numba")  # now, and not during the first click
    gc.set_threshold(5000)  # a command's is so high that old pages would pile up
    gc.freeze()  # or collecting goes through all the libraries' objects, in the middle of a click
    gc.enable()  # `stook serve` starts without it
    return server


def _share_one_heap() -> None:
    """glibc gives each thread a heap, and each would keep what a click on a wide study took."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(-8, 1)  # M_ARENA_MAX


def serve(host: str, port: int, folder: Path, browser: bool) -> None:
    listening = listener.listen(host, port)
    server = listener.create_server(_opened(folder, is_loopback(host)), listening)
    tempfile.tempdir = str(open_workspace(folder).uploads.root)  # the system's may be small
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    url = str(settings().url or listener.url_of(listening))
    print(f"Stook is at {url} (Ctrl+C stops it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    server.run()


def __getattr__(name: str) -> flask.Flask:
    """`server` is made when it is asked for, so that an import leaves the disk alone."""
    if name != "server":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return _opened(settings().workspace, personal=False)
    except StookError as error:
        print(f"stook: {error}", file=sys.stderr, flush=True)
        sys.exit(4)  # which tells gunicorn not to try again


if __name__ == "__main__":
    from stook.cli import main

    sys.argv.insert(1, "serve")
    main()
