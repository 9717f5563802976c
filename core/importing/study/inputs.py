"""What an import is asked to do, and the files that this comes to."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from stook.core.compute.work import Work
from stook.core.importing.sources import FileLister, InputFile
from stook.core.model.studies.operations import Operations
from stook.core.readers.sheet import Kind
from stook.core.storage.study import Study
from stook.core.tables.source import Source

from .mapping import Mapping, is_mapping_file, read_mapping


@dataclass(frozen=True)
class Inputs:
    """The files and tables to import as a study, and the user's choices about them."""

    files: Sequence[Path] = ()
    """Simulations, or anything that tells by itself what it is. A folder or zip is its files."""
    observations: Sequence[Path] = ()
    cases: Sequence[Path] = ()
    mapping: Mapping = field(default_factory=Mapping)
    variables: Collection[str] = ()
    """The only ones to import, if any are given."""
    base: Study | None = None
    """A study to add to."""
    replacing: bool = False
    """Whether a model in the files replaces the base's model of that name, and observations
    those of the same variable and case."""
    needs_simulations: bool = True
    frames: dict[Kind, pd.DataFrame] = field(default_factory=dict)
    """Tables from Python, beside the files."""
    view: Operations = field(default_factory=Operations)
    """For a command: the view of the study that it works on."""
    members: Sequence[Path] = ()
    models: Sequence[Path] = ()
    name: str = ""
    """Of the `base`, if it is a saved study."""

    @property
    def title(self) -> str:
        """A name for the study: the saved one's, or the first file's."""
        return self.name or next((file.resolve().stem for file in self.files), "")

    @property
    def stated(self) -> dict[Kind, Sequence[Path]]:
        """The files whose kind the user has given."""
        kinds: tuple[Kind, ...] = ("observations", "cases", "members", "models")
        return {kind: getattr(self, kind) for kind in kinds}


def input_files(
    inputs: Inputs, scratch: Path, notes: list[str], work: Work
) -> tuple[list[InputFile], Mapping]:
    """The files of data, and the user's mapping laid over any mapping files among the files.

    A file that is named as observations or attributes is only that, though a given folder holds it.
    """
    lister = FileLister(scratch, work, inputs.mapping.skips)
    stated = [file for kind, paths in inputs.stated.items() for file in lister.files(paths, kind)]
    taken = {file.source.path.resolve() for file in stated}
    others = [
        file
        for file in lister.files(inputs.files)
        if file.named or not taken or file.source.path.resolve() not in taken
    ]
    files, found = [], Mapping()
    for file in others + stated:
        name = file.source.name
        if is_mapping_file(file.source) and not inputs.mapping.skips(name):
            found = found.overlaid(read_mapping(file.source.path, name))
            notes.append(f"{name}: used as the mapping.")
        else:
            files.append(file)
    for kind, frame in inputs.frames.items():
        source = Source(Path(kind), kind, frame=frame)
        files.append(InputFile(source, None if kind == "simulations" else kind, True, frame.size))
    if inputs.base:
        found = Mapping(opens_with=inputs.base.design.opens_with).overlaid(found)
    return files, found.overlaid(inputs.mapping)
