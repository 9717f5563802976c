"""A study or data set as one file, streamed."""

from urllib.parse import quote

import flask
from pathvalidate import sanitize_filename

from stook.components.ui.context import current_workspace
from stook.core.workspace.export import SUFFIX, exported

blueprint = flask.Blueprint("export", __name__)


@blueprint.get("/export/<id>")
def export(id: str) -> flask.Response:
    entry = (store := current_workspace().store_of(id)).get(id)
    response = flask.Response(exported(store, entry), mimetype="application/zip")
    name = quote(sanitize_filename(entry.name, "_", max_len=200) + SUFFIX)
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}"
    return response
