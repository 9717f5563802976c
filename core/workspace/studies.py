"""Imports into a workspace: each is one atomic change to its store of studies."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from stook.core.compute.work import LOCAL, Work
from stook.core.importing.study.changes import in_one_line
from stook.core.importing.study.inputs import Inputs
from stook.core.importing.study.pipeline import import_study, temporary_study
from stook.core.importing.study.report import Report
from stook.core.storage import provenance
from stook.core.storage.store import Draft

from .workspace import Workspace

IMPORTS = "imports"
"""In a study's folder: for each import into it, the mapping and any uploaded files."""


@contextmanager
def drafting(
    workspace: Workspace, inputs: Inputs, name: str, into: str, id: str = "", shared: bool = False
) -> Iterator[tuple[Draft, Path]]:
    """A new study, or the next revision of `into`; and a folder for this import's files."""
    store = workspace.studies
    entry = store.get(into) if into else None
    with store.replacing(entry) if entry else store.adding(name, id, shared) as draft:
        imports = draft.folder / IMPORTS
        if entry and (earlier := store.folder(entry) / IMPORTS).is_dir():
            link_tree(earlier, imports)
        kept = imports / str(len(list(imports.glob("*"))) + 1)
        kept.mkdir(parents=True)
        yield draft, kept
        (kept / provenance.MAPPING).write_text(inputs.mapping.to_json(), "utf-8")
        provenance.record(kept, "", inputs.files)
        provenance.record(kept, "observations", inputs.observations)
        provenance.record(kept, "cases", inputs.cases)


def link_tree(source: Path, target: Path) -> None:
    """Copy a folder whose files never change, without copying their bytes where the disk allows."""

    def link(file: str, copy: str) -> None:
        try:
            os.link(file, copy)
        except OSError:
            shutil.copy2(file, copy)

    shutil.copytree(source, target, copy_function=link, dirs_exist_ok=True)


def import_into(
    workspace: Workspace,
    inputs: Inputs,
    name: str,
    into: str = "",
    *,
    id: str = "",
    shared: bool = False,
    work: Work = LOCAL,
) -> tuple[str, Report]:
    """Import files from where they are, as a new study or into the study `into`. Gives its id."""
    with drafting(workspace, inputs, name, into, id, shared) as (draft, _):
        inputs = replace(inputs, base=workspace.study(into) if into else None)
        _, report = import_study(draft.folder, inputs, work=work)
        draft.change = in_one_line(report.changes)
        work.progress("Saving", 0)
    return draft.id, report


def rehearse(workspace: Workspace, inputs: Inputs, into: str = "", *, work: Work = LOCAL) -> Report:
    """What `import_into` would report, with nothing saved."""
    inputs = replace(inputs, base=workspace.study(into) if into else None)
    with temporary_study(inputs, work=work) as (_, report):
        return report
