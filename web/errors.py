"""Failures that reach a route, as plain text."""

import flask
from flask_wtf.csrf import CSRFError

from stook.components.ui.background import Late
from stook.core.model.errors import NotFoundError, StookError
from stook.core.storage.files import DISK_FULL, is_disk_full
from stook.core.workspace.jobs.queue import Pending

blueprint = flask.Blueprint("errors", __name__)


def plain(text: str, status: int) -> flask.Response:
    return flask.Response(text, status, mimetype="text/plain")


@blueprint.app_errorhandler(StookError)
def refused(error: StookError) -> flask.Response:
    return plain(str(error), 404 if isinstance(error, NotFoundError) else 400)


@blueprint.app_errorhandler(CSRFError)
def forged(error: CSRFError) -> flask.Response:
    return plain(f"{error.description} Allow cookies, and load the page again.", 400)


@blueprint.app_errorhandler(OSError)
def failed(error: OSError) -> flask.Response:
    if not is_disk_full(error):
        raise error
    return plain(DISK_FULL, 507)


@blueprint.app_errorhandler(Pending)
def not_yet(pending: Pending) -> flask.Response:
    job = pending.job
    return _ask_again(f"{job.title}: {job.share:.0%}") if job.active else plain(job.message, 409)


@blueprint.app_errorhandler(Late)
def late(_: Late) -> flask.Response:
    return _ask_again("The file is being made. It will be saved as soon as it is ready.")


def _ask_again(text: str) -> flask.Response:
    """A reply that makes a browser, which is waiting for a file, ask again by itself."""
    response = plain(text, 202)
    response.headers["Refresh"] = response.headers["Retry-After"] = "1"
    return response
