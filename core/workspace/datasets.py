"""Data sets in a workspace: each change is one atomic step on its store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from stook.core.compute.work import LOCAL, Work
from stook.core.importing.dataset.changes import summary_of
from stook.core.importing.dataset.pipeline import Inputs, Intake
from stook.core.importing.dataset.preview import review
from stook.core.model.errors import StookError
from stook.core.storage.dataset import DataSet, write_dataset
from stook.core.storage.store import Draft, Entry

from .studies import link_tree
from .workspace import Workspace

UPLOADS = "uploads"
"""In a data set's folder: the files of each upload, as they came."""


def stored(workspace: Workspace, entry: Entry) -> DataSet:
    return DataSet(workspace.datasets.folder(entry))


@contextmanager
def drafting(workspace: Workspace, name: str, entry: Entry | None, change: str) -> Iterator[Draft]:
    """A new data set, or the next revision of `entry` with its uploads and a line of history."""
    store = workspace.datasets
    with store.replacing(entry, change) if entry else store.adding(name) as draft:
        if entry and (earlier := store.folder(entry) / UPLOADS).is_dir():
            link_tree(earlier, draft.folder / UPLOADS)
        yield draft


def save_upload(
    workspace: Workspace,
    batch: str,
    inputs: Inputs,
    name: str,
    into: str,
    insist: bool = False,
    *,
    work: Work = LOCAL,
) -> str:
    """Store a batch of uploads as a new data set, or add it to the one `into`. Gives its id.

    What looks like a slip is added to a data set only if the user `insist`s.
    """
    entry, folder = workspace.datasets.get(into) if into else None, workspace.uploads.folder(batch)
    intake = Intake(replace(inputs, base=stored(workspace, entry) if entry else None))
    contents = intake.read(work)
    changes, doubts = review(intake, contents)
    if entry and doubts and not insist:
        raise StookError(f"Nothing was added. {' '.join(doubts)}")
    work.progress("Saving", 0.9)
    with drafting(workspace, name, entry, summary_of(changes)) as draft:
        write_dataset(draft.folder, contents)
        kept = draft.folder / UPLOADS
        link_tree(folder, kept / str(len(list(kept.glob("*"))) + 1))
    workspace.uploads.discard(batch)
    return draft.id


def change_crop(
    workspace: Workspace, id: str, crop: str, name: str | None, *, work: Work = LOCAL
) -> str:
    """Rename one of a data set's crops or, with no name, remove it. Gives the data set's id."""
    entry = workspace.datasets.get(id)
    contents = stored(workspace, entry).contents().with_crop(crop, name)
    change = f'Renamed the crop "{crop}" to "{name}"' if name else f'Removed the crop "{crop}"'
    work.progress("Saving", 0.5)
    with drafting(workspace, entry.name, entry, change) as draft:
        write_dataset(draft.folder, contents)
    return id
