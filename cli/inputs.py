"""The files that commands read as a study, and the options on how to read them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from stook.core.model.errors import StookError

from .options import HOME, Dates, Decimal, Encoding, Files, WorkspaceFolder, sharing
from .terminal import note, terminal_work
from .views import viewed, with_view

if TYPE_CHECKING:
    from stook.core.importing.study import Inputs
    from stook.core.storage.study import Study


def _inputs(
    files: Files = None,
    observations: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Field observations; may be repeated.")
    ] = None,
    cases: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Factors and covariates of the cases.")
    ] = None,
    members: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Parameters, by model and member.")
    ] = None,
    models: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Traits of the models, such as family.")
    ] = None,
    mapping: Annotated[
        Path | None, Option(metavar="FILE", help="Choices saved from the import screen.")
    ] = None,
    names: Annotated[
        str | None, Option(metavar="PATTERN", help="What paths tell: {model}/{case}/run_{member}")
    ] = None,
    unit: Annotated[
        list[str] | None, Option(metavar="V=UNIT", help="For values whose file states no unit.")
    ] = None,
    dates: Dates = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> "Inputs":
    from stook.core.importing.study import Inputs, Mapping, Rule, read_mapping

    pairs = [pair.rpartition("=") for pair in unit or ()]
    if not all(variable and unit for variable, _, unit in pairs):
        raise StookError("Give --unit a variable and its unit, as in --unit yield=kg/ha.")
    units = {variable.strip(): unit.strip() for variable, _, unit in pairs}
    tables = () if names is None else (Rule(names=names),)
    choices = Mapping(tables=tables, units=units, dates=dates, decimal=decimal, encoding=encoding)
    saved = read_mapping(mapping) if mapping else Mapping()
    inputs = Inputs(files or (), observations or (), cases or (), saved.overlaid(choices))
    return replace(inputs, members=members or (), models=models or ())


def _with_saved(
    inputs: "Inputs",
    study: Annotated[
        str, Option(metavar="NAME", help="A saved study, by name or id, in place of files.")
    ] = "",
    workspace: WorkspaceFolder = HOME,
) -> "Inputs":
    if not study:
        if not inputs.files:
            raise BadParameter("Give one, or a saved study with --study.", param_hint="FILE...")
        return inputs
    from stook.core.storage.store import find
    from stook.core.workspace.workspace import open_workspace

    opened = open_workspace(workspace)
    entry = find(study, opened.studies)[1]
    return replace(inputs, base=opened.study(entry.id), name=entry.name)


imports_files = sharing(_inputs)
reads_files = sharing(sharing(imports_files(_with_saved))(with_view))


@contextmanager
def opened_study(
    inputs: "Inputs", variables: list[str] | None = None, opening: bool = True
) -> Iterator["Study"]:
    """Open the study or import the files, print any warnings, and give the view asked for."""
    from stook.core.compute.kernel import loading_numba
    from stook.core.workspace.given_study import given_study

    inputs = replace(inputs, variables=variables or ())
    with loading_numba(), given_study(inputs, terminal_work()) as (study, remarks):
        note(*remarks)
        yield viewed(study, inputs.view, opening)
