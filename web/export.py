"""A study as one file, streamed."""

import flask
from werkzeug.utils import secure_filename

from ..components.context import current_workspace
from ..core.archive import SUFFIX, exported

blueprint = flask.Blueprint("export", __name__)


@blueprint.get("/export/<id>")
def export(id: str) -> flask.Response:
    entry = (shelf := current_workspace().studies).get(id)
    response = flask.Response(exported(shelf, entry), mimetype="application/zip")
    name = secure_filename(entry.name) or "study"
    response.headers.set("Content-Disposition", "attachment", filename=name + SUFFIX)
    return response
