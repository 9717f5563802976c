"""Issuing forecasts from a workspace's data set, or from the bundled one."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from stook.core.model.errors import StookError
from stook.core.prairies.demo import DEMO
from stook.core.storage.issued import COMMENT_LIMIT, IssuedForecast, keep_issued
from stook.core.storage.store import Entry

from .workspace import Workspace

COPY_NAME = "Prairies (my copy)"


@dataclass(frozen=True)
class Issuer:
    """Who issues forecasts, when, and with what comment."""

    name: str
    """Empty on a computer that one person uses."""
    now: datetime
    comment: str

    @classmethod
    def of(cls, workspace: Workspace, comment: str) -> "Issuer":
        if len(comment := comment.strip()) > COMMENT_LIMIT:
            raise StookError(f"A comment can have up to {COMMENT_LIMIT:,} characters.")
        people = workspace.people.roster().people
        name = next((person.name for person in people if person.id == workspace.user), "")
        return cls(name, datetime.now(UTC), comment)


def issue(workspace: Workspace, entry: Entry | None, forecasts: Sequence[IssuedForecast]) -> str:
    """Keep forecasts with their data set, and return its id.

    The bundled one has no entry, and belongs to nobody, so they go with the user's copy of it.
    """
    id = entry.id if entry else _own_copy(workspace)
    keep_issued(workspace.datasets, id, forecasts)
    return id


def _own_copy(workspace: Workspace) -> str:
    store = workspace.datasets
    for entry in store.entries():
        is_own = entry.name == COPY_NAME and entry.owner == workspace.user
        if is_own and workspace.dataset(entry.id).digest == DEMO.digest:
            return entry.id
    with store.adding(COPY_NAME) as draft:
        for file in DEMO.folder.iterdir():  # without its permissions, which may forbid writing
            shutil.copyfile(file, draft.folder / file.name)
    return draft.id
