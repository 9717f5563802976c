"""A page's files, and the numbers behind its charts, made by showing the page again."""

import io
from collections.abc import Sequence

import flask
import pandas as pd

from ..components.context import current_workspace
from ..components.downloads import files
from ..components.selection import Selection
from ..components.view import Page, View
from ..core.errors import NotFoundError
from ..core.tables import spreadsheet_csv


def blueprint(pages: Sequence[Page]) -> flask.Blueprint:
    routes = flask.Blueprint("download", __name__)

    @routes.get("/download/<path:path>/<name>")
    def download(path: str, name: str) -> flask.Response:
        page = next((page for page in pages if page.path == path), None) or flask.abort(404)
        view = View(
            page, current_workspace(), Selection(flask.request.query_string.decode("latin-1"))
        )
        if (file := files(view.page.path, view.about, view.panels, view.files).get(name)) is None:
            raise NotFoundError("That file isn't on the page, or isn't computed yet.")
        content = file.make()
        if isinstance(content, pd.DataFrame):
            content = spreadsheet_csv(content)
        stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
        return flask.send_file(stream, download_name=file.name, as_attachment=not file.inline)

    return routes
