"""An upload on its way to a study: checked as often as its mapping changes, then saved."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stook.core.compute import codec
from stook.core.compute.work import LOCAL, Work, cached
from stook.core.importing.study.changes import in_one_line
from stook.core.importing.study.inputs import Inputs
from stook.core.importing.study.mapping import Mapping, read_mapping
from stook.core.importing.study.pipeline import import_study, try_import
from stook.core.importing.study.report import Report
from stook.core.model.errors import StookError
from stook.core.storage.files import write_atomically

from .studies import drafting, link_tree
from .workspace import Workspace

ZONES = ("files", "observations", "cases")
"""The folders of a batch that hold data. Another, `mapping`, holds mapping files."""


@dataclass(frozen=True)
class Upload:
    workspace: Workspace
    batch: str

    @property
    def folder(self) -> Path:
        return self.workspace.uploads.folder(self.batch)

    @property
    def checked(self) -> Path:
        """Where checks leave their study, out of the reach of uploads."""
        return self.folder.with_suffix(".checked")

    def dropped(self, zone: str) -> list[Path]:
        return sorted((self.folder / zone).glob("*"))

    def mapping(self) -> Mapping:
        """The one that was last dropped or edited."""
        files = [file for file in (self.folder / "mapping").rglob("*") if file.is_file()]
        return read_mapping(max(files, key=lambda f: f.stat().st_mtime_ns)) if files else Mapping()

    def set_mapping(self, mapping: Mapping) -> None:
        shutil.rmtree(self.folder / "mapping", ignore_errors=True)
        if mapping != Mapping():
            (self.folder / "mapping").mkdir(parents=True)
            write_atomically(self.folder / "mapping" / "mapping.json", mapping.to_json().encode())

    def stamp(self) -> str:
        """It changes when the files do."""
        files = (file for zone in ZONES for file in sorted((self.folder / zone).rglob("*")))
        return codec.fingerprint([(file, file.stat().st_mtime_ns) for file in files])

    def discard(self) -> None:
        self.workspace.uploads.discard(self.batch)


@dataclass(frozen=True)
class Request:
    """All that decides what an upload becomes."""

    upload: Upload
    stamp: str
    mapping: Mapping
    into: str
    """The study to add to, if any, and its revision."""
    revision: str
    replacing: bool

    @classmethod
    def of(
        cls, upload: Upload, mapping: Mapping, into: str = "", replacing: bool = False
    ) -> "Request":
        revision = upload.workspace.studies.get(into).revision if into else ""
        return cls(upload, upload.stamp(), mapping, into, revision, replacing)

    @property
    def folder(self) -> Path:
        """Of the study that it gives, once it has been checked."""
        return self.upload.checked / codec.fingerprint(self)

    def inputs(self) -> Inputs:
        files, observations, cases = map(self.upload.dropped, ZONES)
        base = self.upload.workspace.study(self.into) if self.into else None
        return Inputs(files, observations, cases, self.mapping, (), base, self.replacing)


@cached(title="Checking the upload")
def check(request: Request, *, work: Work = LOCAL) -> Report:
    """Import for trial. The study is kept aside, so that saving it takes no second import."""
    home = request.upload.checked
    home.mkdir(exist_ok=True)
    for earlier in home.glob("[!.]*"):
        shutil.rmtree(earlier, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=home, ignore_cleanup_errors=True) as trial:
        report = try_import(Path(trial, "study"), request.inputs(), work=work)
        if not report.problem:
            with suppress(OSError):  # another request has just put the same there
                Path(trial, "study").rename(request.folder)
    return report


def save(request: Request, name: str, *, work: Work = LOCAL) -> str:
    """Make it a study, with the uploaded files beside it. Gives the study's id."""
    upload = request.upload
    with drafting(upload.workspace, request.inputs(), name, request.into) as (draft, kept):
        if Request.of(upload, request.mapping, request.into, request.replacing) != request:
            raise StookError("The files or the study have changed since the preview. Check again.")
        if (report := check(request, work=work)).problem:
            raise StookError(report.problem)
        draft.change, taken = in_one_line(report.changes), draft.folder / "checked"
        try:
            request.folder.rename(taken)
        except FileNotFoundError:
            import_study(draft.folder, request.inputs(), work=work)
        else:
            for file in list(taken.iterdir()):
                file.rename(draft.folder / file.name)
            taken.rmdir()
        work.progress("Saving", 0)
        for zone in filter(upload.dropped, ZONES):
            link_tree(upload.folder / zone, kept / zone)
    upload.discard()
    return draft.id
