"""Streamed uploads: one PUT a file, so that size costs no memory."""

import sys

import flask

from stook.components.ui.context import current_workspace

BODY_LIMIT = 4 * 2**20
"""Of any request but an upload."""

blueprint = flask.Blueprint("upload", __name__)


@blueprint.url_value_preprocessor
def leave_the_body_alone(*_: object) -> None:
    """Lift the size limit before the CSRF check reads the body: `Uploads` has one of its own."""
    flask.request.max_content_length = sys.maxsize
    flask.request.environ.pop("CONTENT_TYPE", None)


@blueprint.get("/upload/<batch>/<path:name>")
def may_upload(batch: str, name: str) -> tuple[str, int]:
    """Say whether a large file may come, since a browser that is sending hears no refusal."""
    current_workspace().sweep()
    current_workspace().uploads.check(batch, name, flask.request.args.get("size", 0, int))
    return "", 204


@blueprint.put("/upload/<batch>/<path:name>")
def upload(batch: str, name: str) -> tuple[str, int]:
    request, uploads = flask.request, current_workspace().uploads
    if request.content_length is None:
        flask.abort(411)
    drop = request.args.get("drop", "")
    uploads.receive(batch, name, request.stream, request.content_length, drop)
    return "", 204


@blueprint.post("/upload/<batch>")
def join(batch: str) -> tuple[str, int]:
    """Finish a drop, all of whose files have arrived."""
    asked = flask.request.args
    current_workspace().uploads.join(batch, asked["drop"], asked.get("address", ""))
    return "", 204
