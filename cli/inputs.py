"""The files that commands read as a study, and the options on how to read them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stook.core.model.errors import StookError

from .options import Dates, Decimal, Encoding, Files, sharing
from .terminal import note, terminal_work
from .views import viewed, with_view

if TYPE_CHECKING:
    from stook.core.importing.study import Inputs
    from stook.core.storage.study import Study


def _inputs(
    files: Files,
    observations: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Field observations; may be repeated.")
    ] = None,
    cases: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Covariates of the cases.")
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
    return Inputs(files, observations or (), cases or (), saved.overlaid(choices))


imports_files = sharing(_inputs)
reads_files = sharing(imports_files(with_view))


@contextmanager
def opened_study(
    inputs: "Inputs", variables: list[str] | None = None, opening: bool = True
) -> Iterator["Study"]:
    """Import the files as a temporary study, print any warnings, and give the view asked for."""
    from stook.core.importing.study import temporary_study

    inputs = replace(inputs, variables=variables or ())
    with temporary_study(inputs, work=terminal_work()) as (study, report):
        note(*report.remarks())
        yield viewed(study, inputs.view, opening)
