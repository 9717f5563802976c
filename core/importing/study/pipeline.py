"""An import from end to end: one pass over the files, then one over what they held."""

import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from natsort import natsorted

from stook.core.compute.work import LOCAL, Work
from stook.core.model.design import Design
from stook.core.model.errors import InputError, NotFoundError, StookError
from stook.core.model.factors import with_likely_factors
from stook.core.model.variables import KNOWN
from stook.core.model.words import quoted
from stook.core.storage.study import Study, write_study

from .assembly import observations
from .assembly.blocks import BlockAssembler, simulated_cases
from .assembly.checks import BlockChecks
from .assembly.conflicts import Conflict
from .assembly.variables import merge_series
from .changes import changes
from .inputs import Inputs, input_files
from .reading import RowReader
from .report import Report, ReportBuilder
from .rows.base_study import BaseStudy
from .rows.collector import STUDY, CollectedRows
from .rows.spill import Spill


def import_study(folder: Path, inputs: Inputs, *, work: Work = LOCAL) -> tuple[Study, Report]:
    """Write a study into `folder`, and report what was found. Bad input raises `StookError`."""
    return _run(folder, inputs, ReportBuilder(inputs.mapping), work)


@contextmanager
def temporary_study(inputs: Inputs, *, work: Work = LOCAL) -> Iterator[tuple[Study, Report]]:
    """Import the files as a study that is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="stook-", ignore_cleanup_errors=True) as folder:
        yield _run(Path(folder), inputs, ReportBuilder(inputs.mapping), work, temporary=True)


def try_import(folder: Path, inputs: Inputs, *, work: Work = LOCAL) -> Report:
    """Import without raising: a fault is the report's `problem`, beside what was recognised."""
    report = ReportBuilder(inputs.mapping)
    try:
        return _run(folder, inputs, report, work)[1]
    except StookError as error:
        file = error.file if isinstance(error, InputError) and error.place != STUDY else ""
        return replace(report.build(), problem=error.statement, culprit=file, remedy=error.remedy)


def _run(
    folder: Path, inputs: Inputs, report: ReportBuilder, work: Work, temporary: bool = False
) -> tuple[Study, Report]:
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch,
        Path(scratch, "spill").open("w+b") as spill,
    ):
        files, report.mapping = input_files(inputs, Path(scratch), report.notes, work)
        collected = CollectedRows(Spill(spill), report, inputs.variables)
        base = BaseStudy(inputs.base, inputs.replacing, collected, work) if inputs.base else None
        reader = RowReader(files, base, collected, work)
        reader.collect()
        try:
            study, result = _store(folder, inputs, collected, work, temporary)
        except Conflict as conflict:
            raise conflict.as_error(reader.read_again(), collected) from None
    return study, replace(result, changes=changes(inputs.base, study, work) if inputs.base else ())


def _store(
    folder: Path, inputs: Inputs, collected: CollectedRows, work: Work, temporary: bool
) -> tuple[Study, Report]:
    """Bring the collected rows to common units and clocks, and write them block by block."""
    simulated, rows = collected.spill.finish(), observations.observed_rows(collected)
    _require_data(inputs, collected, bool(simulated), not rows.empty)
    variables = list(merge_series(collected, simulated | observations.series_summaries(rows)))
    seen = observations.settled(rows, collected, variables, inputs.replacing)
    checks = BlockChecks(collected, seen)
    stored = natsorted(variables, key=lambda v: (v.name not in KNOWN, v.name.lower()))
    blocks = itertools.starmap(checks.checked, BlockAssembler(collected).blocks(stored, work))
    simulations = ((v.stored, itertools.islice(blocks, len(v.cases))) for v in stored if v.cases)
    labels = [collected.cases.labels[case] for case in simulated_cases(collected, stored)]
    design = with_likely_factors(Design.of_labels(labels, collected.cases_table()))
    study = write_study(folder, simulations, seen, design, temporary)
    return study, checks.finish({variable.name: variable.unit for variable in variables})


def _require_data(
    inputs: Inputs, collected: CollectedRows, simulated: bool, observed: bool
) -> None:
    """Refuse an import that lacks simulations, or observations that were promised, and say why."""
    given = [path.name for path in inputs.observations] or inputs.frames.keys() & {"observations"}
    if given and not observed and not inputs.variables:
        raise StookError(
            f"{next(iter(given))}: it holds no observations. If it has a model column, "
            'only the rows of the model "observed" count.'
        )
    if simulated or (observed and not inputs.needs_simulations):
        return
    others = [name for name in collected.variables.met if name and not collected.wants(name)]
    if others:
        asked = " or ".join(f'"{name}"' for name in inputs.variables)
        raise NotFoundError(f"No model simulates {asked}. The files have: {', '.join(others)}.")
    report = collected.report
    if observed:
        files = dict.fromkeys(file for rows in collected.observed for file in rows["file"][:1])
        cause = f"There are observations ({quoted(files, most=5)}), but no simulations."
    elif report.files_of_values and not report.skipped:
        cause = f"{report.files_of_values[0]}: it has no rows with a value."
    elif collected.described:
        cause = 'These files hold only covariates of cases. Simulations need a column "model".'
    else:
        cause = "" if report.skipped else "There are no simulations in these files."
    raise StookError(" ".join([cause, *report.skipped[:3]]).strip())
