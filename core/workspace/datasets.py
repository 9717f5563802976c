"""Changes to a workspace's forecast data sets: an upload, or a crop that is renamed or removed."""

from dataclasses import dataclass, field

from stook.core.compute.work import LOCAL, Work
from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.importing.dataset.corrections import Corrections
from stook.core.importing.dataset.pipeline import DataSetImport
from stook.core.importing.dataset.review.changes import summary_of
from stook.core.importing.dataset.review.preview import Preview, preview_of, review
from stook.core.model.errors import StookError
from stook.core.storage.store import Draft, RevisionStore

from .life_cycle import Upload
from .workspace import Workspace


@dataclass(frozen=True)
class DataSetUpload(Upload[Preview]):
    corrections: Corrections = field(default_factory=Corrections)
    insisting: bool = False
    """Whether to add even what looks like a slip."""

    @property
    def store(self) -> RevisionStore:
        return self.workspace.datasets

    def read(self, work: Work) -> Preview:
        return preview_of(self._import(), work)

    def write(self, draft: Draft, work: Work) -> None:
        contents = (reading := self._import()).read(work)
        changes, doubts = review(reading, contents)
        if self.into and doubts and not self.insisting:
            raise StookError(f"Nothing was added. {' '.join(doubts)}")
        work.progress("Saving", 0.9)
        draft.change = summary_of(changes) if self.into else ""
        write_dataset(draft.folder, contents)

    def _import(self) -> DataSetImport:
        base = self.workspace.dataset(self.into) if self.into else None
        return DataSetImport(self.paths(), self.corrections, base)


def change_crop(
    workspace: Workspace, id: str, crop: str, name: str | None, *, work: Work = LOCAL
) -> str:
    """Rename one of a data set's crops or, with no name, remove it. Return the data set's id."""
    with workspace.datasets.replacing(workspace.datasets.get(id)) as draft:
        contents = DataSetContents.of(workspace.dataset(id)).with_crop(crop, name)
        work.progress("Saving", 0.5)
        draft.change = (
            f'Renamed the crop "{crop}" to "{name}"' if name else f'Removed the crop "{crop}"'
        )
        write_dataset(draft.folder, contents)
    return id
