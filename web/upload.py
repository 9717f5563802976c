"""Streamed uploads: one PUT a file, so that size costs no memory."""

import flask

from ..components.context import current_workspace

BODY_LIMIT = 4 * 2**20
"""Of any request but an upload."""

blueprint = flask.Blueprint("upload", __name__)


@blueprint.get("/upload/<batch>/<path:name>")
def may_upload(batch: str, name: str) -> tuple[str, int]:
    """Asked before a large file is sent: a browser that is still sending hears no refusal."""
    current_workspace().sweep()
    current_workspace().uploads.check(batch, name, flask.request.args.get("size", 0, int))
    return "", 204


@blueprint.put("/upload/<batch>/<path:name>")
def upload(batch: str, name: str) -> tuple[str, int]:
    request, uploads = flask.request, current_workspace().uploads
    if request.content_length is None:
        flask.abort(411)
    request.max_content_length = request.content_length + 1  # `receive` has the limit
    uploads.receive(batch, name, request.stream, request.content_length)
    return "", 204
