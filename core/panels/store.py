"""Data sets in a workspace: each change is one atomic step on its shelf."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..importing.shelving import link_tree
from ..shelf import Draft, Entry
from ..work import LOCAL, Work
from ..workspace import Workspace
from .dataset import DataSet, write_dataset
from .intake import Inputs, Intake
from .preview import check

UPLOADS = "uploads"
"""In a data set's folder: the files of each upload, as they came."""


def stored(workspace: Workspace, entry: Entry) -> DataSet:
    return DataSet(workspace.panels.folder(entry))


@contextmanager
def drafting(workspace: Workspace, name: str, entry: Entry | None) -> Iterator[Draft]:
    """A new data set, or the next revision of `entry` with its uploads."""
    shelf = workspace.panels
    with shelf.replacing(entry) if entry else shelf.adding(name) as draft:
        if entry and (earlier := shelf.folder(entry) / UPLOADS).is_dir():
            link_tree(earlier, draft.folder / UPLOADS)
        yield draft


def save_upload(
    workspace: Workspace, batch: str, inputs: Inputs, name: str, into: str, *, work: Work = LOCAL
) -> str:
    """Store a batch of uploads as a new data set, or add it to the one `into`. Gives its id."""
    entry, folder = workspace.panels.get(into) if into else None, workspace.uploads.folder(batch)
    intake = Intake(replace(inputs, base=stored(workspace, entry) if entry else None))
    contents = intake.read(work)
    check(contents, intake.regions)
    work.progress("Saving", 0.9)
    with drafting(workspace, name, entry) as draft:
        write_dataset(draft.folder, contents)
        kept = draft.folder / UPLOADS
        link_tree(folder, kept / str(len(list(kept.glob("*"))) + 1))
    workspace.uploads.discard(batch)
    return draft.id
