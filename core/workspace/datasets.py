"""Changes to a workspace's forecast data sets: an upload, a study as a predictor, a crop."""

from dataclasses import dataclass, field

from stook.core.compute.work import LOCAL, Work
from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.importing.dataset.corrections import Corrections
from stook.core.importing.dataset.crop_models import stored_with, with_crop_models
from stook.core.importing.dataset.pipeline import DataSetImport
from stook.core.importing.dataset.review.changes import summary_of
from stook.core.importing.dataset.review.preview import Preview, preview_of, review
from stook.core.model.errors import StookError
from stook.core.prairies import demo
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


def add_crop_models(
    workspace: Workspace,
    id: str,
    crop: str,
    study_id: str,
    variable: str,
    week: int | None,
    *,
    work: Work = LOCAL,
) -> str:
    """Make a study's ensemble a predictor of a data set, and return the data set's id.

    With no id, a copy of the bundled data set gets it. An empty crop or variable is the first.
    """
    data, study = workspace.dataset(id) if id else demo.DEMO, workspace.study(study_id)
    name, variable = workspace.studies.get(study_id).name, variable or study.leading_variables()[0]
    work.progress("Reading the study", 0)
    panel = with_crop_models(data.panel(crop or data.crops[0]), data.regions, study, variable, week)
    note = f'the mean {variable} of the models in the study "{name}", as it was when added.'
    contents = stored_with(DataSetContents.of(data), panel, week, note)
    entry = workspace.datasets.get(id) if id else None
    with workspace.datasets.drafting(f"Prairies with {name}", entry) as draft:
        work.progress("Saving", 0.5)
        draft.change = f'Added the crop models of "{name}"' if id else ""
        write_dataset(draft.folder, contents)
    return draft.id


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
