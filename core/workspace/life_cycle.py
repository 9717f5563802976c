"""The way of every upload: it is corrected and previewed, any number of times, and then saved.

`StudyUpload` and `DataSetUpload` supply what is particular to each kind: their corrections, how
their files are read, and what a revision holds.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, Self, TypeVar

from stook.core.compute import codec
from stook.core.compute.work import LOCAL, Work, cached
from stook.core.model.errors import StookError
from stook.core.storage.files import link_tree
from stook.core.storage.store import Draft, RevisionStore

from .workspace import Workspace

P = TypeVar("P")


@dataclass(frozen=True)
class Upload(ABC, Generic[P]):
    """All that decides what some uploaded files become, and so the key to their preview."""

    workspace: Workspace
    batch: str
    into: str = ""
    """The id of the study or data set to add to, if any."""
    stamp: str = ""
    """Set by `stamped`."""

    @property
    @abstractmethod
    def store(self) -> RevisionStore:
        """Where it is saved."""

    @abstractmethod
    def read(self, work: Work) -> P:
        """Return what saving would give, or else the problem and its remedy."""

    @abstractmethod
    def write(self, draft: Draft, work: Work) -> None:
        """Fill a new revision, and set the line for its history."""

    @property
    def folder(self) -> Path:
        """Where the uploaded files are."""
        return self.workspace.uploads.folder(self.batch)

    def paths(self) -> list[Path]:
        """Return the uploaded files and folders that hold data."""
        return sorted(self.folder.glob("*"))

    def stamped(self) -> Self:
        """Return the upload with a stamp that changes when its files or their target do."""
        files = (file for path in self.paths() for file in (path, *sorted(path.rglob("*"))))
        times = [(file, file.stat().st_mtime_ns) for file in files]
        revision = self.store.get(self.into).revision if self.into else ""
        return replace(self, stamp=codec.fingerprint(times, revision))


@cached(title="Checking the upload")
def preview(upload: Upload[P], *, work: Work = LOCAL) -> P:
    """Return what saving a stamped upload would give. Nothing is stored."""
    return upload.read(work)


def save(upload: Upload[P], name: str, *, work: Work = LOCAL) -> str:
    """Store a stamped upload as a revision that keeps its files, and return the entry's id."""
    store = upload.store
    with store.drafting(name, store.get(upload.into) if upload.into else None) as draft:
        if upload.stamped() != upload:
            cause = f"The files or the {store.noun} have changed since the preview. Check again."
            raise StookError(cause)
        upload.write(draft, work)
        for path in upload.paths():
            link_tree(path, draft.sources / path.name)
    upload.workspace.uploads.discard(upload.batch)
    return draft.id
