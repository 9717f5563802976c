"""A page's files, and the numbers behind its charts, made by showing the page again."""

import io
from collections.abc import Sequence

import flask
import pandas as pd

from ..components.context import current_workspace
from ..components.downloads import files
from ..components.errands import Errands
from ..components.panels import File, Notice, Waiting
from ..components.selection import Selection
from ..components.view import Page, View
from ..core.errors import NotFoundError
from ..core.jobs import Pending
from ..core.tables import spreadsheet_csv


def blueprint(pages: Sequence[Page]) -> flask.Blueprint:
    routes = flask.Blueprint("download", __name__)
    errands = Errands[tuple[File, bytes]](at_once=4)

    @routes.get("/download/<path:path>/<name>")
    def download(path: str, name: str) -> flask.Response:
        page = next((page for page in pages if page.path == path), None) or flask.abort(404)
        workspace, query = current_workspace(), flask.request.query_string.decode("latin-1")
        file, content = errands.result(
            (workspace.user, path, name, query),
            lambda: _made(View(page, workspace, Selection(query)), name),
        )
        stream = io.BytesIO(content)
        return flask.send_file(stream, download_name=file.name, as_attachment=not file.inline)

    return routes


def _made(view: View, name: str) -> tuple[File, bytes]:
    if (file := files(view.page.path, view.about, view.panels, view.files).get(name)) is None:
        if waiting := next((panel for panel in view.panels if isinstance(panel, Waiting)), None):
            raise Pending(waiting.job)
        errors = (p.text for p in view.panels if isinstance(p, Notice) and p.kind == "error")
        raise NotFoundError(next(errors, "That file isn't on the page."))
    content = file.make()
    if isinstance(content, pd.DataFrame):
        content = spreadsheet_csv(content)
    return file, content.encode() if isinstance(content, str) else content
