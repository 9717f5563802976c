"""Data sets in a workspace: each change is one atomic step on its shelf."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..errors import StookError
from ..importing.shelving import link_tree
from ..shelf import Draft, Entry
from ..work import LOCAL, Work
from ..workspace import Workspace
from .changes import summary_of
from .dataset import DataSet, write_dataset
from .intake import Inputs, Intake
from .preview import review

UPLOADS = "uploads"
"""In a data set's folder: the files of each upload, as they came."""


def stored(workspace: Workspace, entry: Entry) -> DataSet:
    return DataSet(workspace.panels.folder(entry))


@contextmanager
def drafting(workspace: Workspace, name: str, entry: Entry | None, change: str) -> Iterator[Draft]:
    """A new data set, or the next revision of `entry` with its uploads and a line of history."""
    shelf = workspace.panels
    with shelf.replacing(entry, change) if entry else shelf.adding(name) as draft:
        if entry and (earlier := shelf.folder(entry) / UPLOADS).is_dir():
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
    entry, folder = workspace.panels.get(into) if into else None, workspace.uploads.folder(batch)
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
    entry = workspace.panels.get(id)
    contents = stored(workspace, entry).contents().with_crop(crop, name)
    change = f'Renamed the crop "{crop}" to "{name}"' if name else f'Removed the crop "{crop}"'
    work.progress("Saving", 0.5)
    with drafting(workspace, entry.name, entry, change) as draft:
        write_dataset(draft.folder, contents)
    return id
