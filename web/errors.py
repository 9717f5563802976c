"""Failures that reach a route, as plain text."""

import flask

from ..core.errors import NotFoundError, StookError
from ..core.jobs import Pending

blueprint = flask.Blueprint("errors", __name__)


@blueprint.app_errorhandler(StookError)
def refused(error: StookError) -> flask.Response:
    status = 404 if isinstance(error, NotFoundError) else 400
    return flask.Response(str(error), status, mimetype="text/plain")


@blueprint.app_errorhandler(Pending)
def not_yet(pending: Pending) -> flask.Response:
    """A browser that is waiting for a file asks again by itself."""
    headers = {"Refresh": "2"} if pending.job.active else {}
    text = f"{pending.job.message}: {pending.job.share:.0%}" if headers else pending.job.message
    return flask.Response(text, 202 if headers else 409, headers, mimetype="text/plain")
