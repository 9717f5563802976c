"""Streamed uploads: one PUT a file, so that size costs no memory."""

import flask

from ..components.context import current_workspace

blueprint = flask.Blueprint("upload", __name__)


@blueprint.put("/upload/<batch>/<path:name>")
def upload(batch: str, name: str) -> tuple[str, int]:
    if flask.request.content_length is None:
        flask.abort(411)
    current_workspace().uploads.receive(
        batch, name, flask.request.stream, flask.request.content_length
    )
    return "", 204
