"""A page's files, and the numbers behind its charts, made by showing the page again."""

import io
from collections.abc import Sequence

import flask
import pandas as pd

from stook.components.export.downloads import files
from stook.components.selection import Selection
from stook.components.ui.background import BackgroundCalls, Late
from stook.components.ui.context import current_workspace
from stook.components.ui.elements import File, Notice, Waiting
from stook.components.ui.view import Page, View
from stook.core.model.errors import NotFoundError
from stook.core.tables.writing import spreadsheet_csv
from stook.core.workspace.jobs.queue import Pending


def blueprint(pages: Sequence[Page]) -> flask.Blueprint:
    routes = flask.Blueprint("download", __name__)
    background = BackgroundCalls[tuple[File, bytes]](at_once=4)

    @routes.get("/download/<path:path>/<name>")
    def download(path: str, name: str) -> flask.Response:
        page = next((page for page in pages if page.path == path), None) or flask.abort(404)
        workspace, query = current_workspace(), flask.request.query_string.decode("latin-1")
        file, content = background.result(
            (workspace.user, path, name, query),
            lambda: _made(View(page, workspace, Selection(query)), name),
        )
        stream = io.BytesIO(content)
        return flask.send_file(stream, download_name=file.name, as_attachment=not file.inline)

    return routes


def _made(view: View, name: str) -> tuple[File, bytes]:
    if view.working:
        raise Late
    if (file := files(view.page.path, view.about, view.elements, view.files).get(name)) is None:
        if waiting := next(
            (element for element in view.elements if isinstance(element, Waiting)), None
        ):
            raise Pending(waiting.job)
        errors = (p.text for p in view.elements if isinstance(p, Notice) and p.kind == "error")
        raise NotFoundError(next(errors, "That file isn't on the page."))
    content = file.make()
    if isinstance(content, pd.DataFrame):
        content = spreadsheet_csv(content)
    return file, content.encode() if isinstance(content, str) else content
