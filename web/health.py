"""The health check."""

import flask

from stook.core.model.errors import StookError
from stook.core.workspace.workspace import Workspace


def blueprint(workspace: Workspace) -> flask.Blueprint:
    routes = flask.Blueprint("health", __name__)

    @routes.get("/health")
    def health() -> tuple[dict[str, str], int]:
        if not workspace.studies.root.is_dir():
            return {"status": "the workspace is gone"}, 503
        try:
            workspace.people.roster()
        except StookError:
            return {"status": "people.json is damaged"}, 503
        return {"status": "ok"}, 200

    return routes
