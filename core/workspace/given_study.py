"""The study that a command or a function is given: as files, as an export, or saved."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from stook.core.compute.work import LOCAL, Work
from stook.core.importing.study import Inputs, temporary_study
from stook.core.model.errors import InputError
from stook.core.model.studies.levels import name_among
from stook.core.readers.plain.headings import variable_and_unit
from stook.core.storage.export import is_export
from stook.core.storage.study import Study


@contextmanager
def given_study(inputs: Inputs, work: Work = LOCAL) -> Iterator[tuple[Study, list[str]]]:
    """Yield the study and the import's warnings. Files are added to a copy of a saved study."""
    with export_as_base(inputs, work) as inputs:
        saved = inputs.base
        if saved is None:
            with temporary_study(inputs, work=work) as (study, report):
                yield study, report.remarks()
        elif inputs.files or inputs.frames or any(inputs.stated.values()):
            with temporary_study(inputs, work=work) as (study, report):
                yield _narrowed(study, inputs), report.remarks()
        else:
            yield _narrowed(saved, inputs), []


@contextmanager
def export_as_base(inputs: Inputs, work: Work = LOCAL) -> Iterator[Inputs]:
    """Yield the inputs with any exported study among their files as the one that they add to."""
    exports = [file for file in inputs.files if file.is_file() and is_export(file)]
    if not exports:
        yield inputs
        return
    if inputs.base or exports[1:]:
        raise InputError(
            exports[-1].name, "only one saved or exported study can be read at a time."
        )
    from .export import restore  # a workspace is slow to load
    from .workspace import open_workspace

    with tempfile.TemporaryDirectory(prefix="stook-", ignore_cleanup_errors=True) as folder:
        workspace = open_workspace(Path(folder))
        id = restore(workspace, exports[0], work=work)
        if workspace.store_of(id).noun != "study":
            raise InputError(exports[0].name, "it holds a forecast data set, and no study.")
        others = [file for file in inputs.files if file not in exports]
        yield replace(inputs, files=others, base=workspace.study(id))


def _narrowed(study: Study, inputs: Inputs) -> Study:
    """The study with only the variables that are asked for, however those are spelt."""

    def named(asked: str) -> str:
        spellings = (
            name_among(text, study.variables) for text in (asked, variable_and_unit(asked)[0])
        )
        return study.variable(next(filter(None, spellings), asked)).name

    return replace(study, kept=tuple(map(named, inputs.variables)))
