"""An import from end to end: one pass over the files, then one over what they held."""

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
from natsort import natsorted

from stook.core.compute.executor import LocalExecutor
from stook.core.compute.kernel import CORES
from stook.core.compute.work import LOCAL, Work
from stook.core.importing.sources import given_files, with_mappings
from stook.core.model.arrays import Ints
from stook.core.model.block import END, Block, Variable
from stook.core.model.errors import InputError, NotFoundError, StookError
from stook.core.model.variables import KNOWN
from stook.core.model.words import quoted
from stook.core.storage.study import Study, write_study

from .assembly import observations
from .assembly.blocks import Assembler, Conflict
from .assembly.checks import Checks
from .assembly.variables import Merged, Reach, merge
from .changes import changes
from .inputs import Inputs
from .reading import Reading
from .report import Log, Report
from .rows.collector import STUDY, Collector
from .rows.covariates import cases_frame
from .rows.spill import Extent, spilling

_IN_MEMORY = 18_000_000
"""How many values may be on their way into blocks at once."""
_WORTH_THREADS = 50_000


def import_study(folder: Path, inputs: Inputs, *, work: Work = LOCAL) -> tuple[Study, Report]:
    """Write a study into `folder`. Bad input raises `StookError`."""
    return _run(folder, inputs, Log(inputs.mapping), work)


@contextmanager
def temporary_study(inputs: Inputs, *, work: Work = LOCAL) -> Iterator[tuple[Study, Report]]:
    """The files as a study that is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="stook-", ignore_cleanup_errors=True) as folder:
        yield _run(Path(folder), inputs, Log(inputs.mapping), work, temporary=True)


def try_import(folder: Path, inputs: Inputs, *, work: Work = LOCAL) -> Report:
    """An import whose fault is the report's `problem`, beside what was recognised until then."""
    log = Log(inputs.mapping)
    try:
        return _run(folder, inputs, log, work)[1]
    except InputError as error:
        file = "" if error.file == STUDY else error.file.partition(', sheet "')[0]
        return replace(log.report(), problem=error.statement, culprit=file, remedy=error.remedy)
    except StookError as error:
        return replace(log.report(), problem=error.statement, remedy=error.remedy)


def _run(
    folder: Path, inputs: Inputs, log: Log, work: Work, temporary: bool = False
) -> tuple[Study, Report]:
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch,
        spilling(Path(scratch)) as spill,
    ):
        given = given_files(inputs, Path(scratch), work)
        given, log.mapping = with_mappings(given, inputs.mapping, log.notes)
        inputs = replace(inputs, mapping=log.mapping)
        found = Collector(spill, inputs.mapping, inputs.variables)
        named = {"model": found.models, "variable": found.variables, "case": found.cases}
        log.names = {sort: names.met for sort, names in named.items()}
        reading = Reading(inputs, given, found, work)
        reading.collect(log)
        try:
            study, report = _store(folder, inputs, found, log, work, temporary)
        except Conflict as conflict:
            raise reading.explained(conflict) from None
    return study, replace(report, changes=changes(inputs.base, study, work) if inputs.base else ())


def _store(
    folder: Path, inputs: Inputs, found: Collector, log: Log, work: Work, temporary: bool
) -> tuple[Study, Report]:
    extents, rows = found.spill.extents(), observations.gathered(found)
    _require_data(inputs, found, log, bool(extents), not rows.empty)
    cases: dict[int, set[int]] = defaultdict(set)
    for key in extents:
        cases[key >> 32].add(key & 0xFFFFFFFF)
    reach = _reach(extents, rows)
    merged = list(merge(found, reach, inputs.mapping.units, log.notes))
    all_cases = set[int]().union(*cases.values())
    seen = observations.settled(rows, found, merged, all_cases, inputs.replacing, log.notes)

    ranks, plan = found.cases.ranks(), {}
    for variable in natsorted(merged, key=lambda v: (v.name not in KNOWN, v.name.lower())):
        if simulated := variable.factors.keys() & cases.keys():
            stored = Variable(
                variable.name,
                variable.unit,
                variable.clock if any(reach[series].daily for series in simulated) else None,
                any(reach[series].final for series in simulated),
                KNOWN[variable.name].after_end if variable.name in KNOWN else None,
            )
            its_cases = set().union(*(cases[series] for series in simulated))
            plan[stored] = [(variable, case) for case in sorted(its_cases, key=ranks.__getitem__)]

    checks = Checks(found, seen, log)
    blocks = _blocks(Assembler(found, extents), plan, checks, work)
    simulations = ((v, itertools.islice(blocks, len(tasks))) for v, tasks in plan.items())
    facts = cases_frame({found.cases.labels[case]: row for case, row in found.facts.items()})
    facts = facts[[label for label in found.covariates.labels if label in facts]]
    return write_study(folder, simulations, seen, facts, temporary), checks.report(merged)


def _reach(extents: dict[int, Extent], observed: pd.DataFrame) -> dict[int, Reach]:
    reach: dict[int, Reach] = defaultdict(Reach)
    for key, extent in extents.items():
        reach[key >> 32] |= Reach(extent.daily, extent.final, extent.peak)
    times, values = observed["time"].to_numpy(), observed["value"].abs().to_numpy()
    for series, at in observed.groupby("series").indices.items():
        reach[series] = Reach(times[at].min() != END, times[at].max() == END, values[at].max())
    return dict(reach)


def _blocks(
    assembler: Assembler, plan: dict[Variable, list[tuple[Merged, int]]], checks: Checks, work: Work
) -> Iterator[Block]:
    tasks = [(variable, task) for variable, tasks in plan.items() for task in tasks]
    largest = max(assembler.size(*task) for _, task in tasks)
    threads = min(CORES, _IN_MEMORY // largest) if largest > _WORTH_THREADS else 1
    cells = [task for _, task in tasks]
    blocks: Iterator[tuple[Block, Ints]] = itertools.starmap(assembler.block, cells)
    if threads > 1:
        blocks = LocalExecutor().map(lambda cell: assembler.block(*cell), cells, threads)
    for (variable, (_, case)), (block, runs) in zip(
        work.track("Storing", tasks), blocks, strict=True
    ):
        checks.see(variable, case, block, runs)
        yield block


def _require_data(
    inputs: Inputs, found: Collector, log: Log, simulated: bool, observed: bool
) -> None:
    given = [path.name for path in inputs.observations] or inputs.frames.keys() & {"observations"}
    if given and not observed and not inputs.variables:
        raise StookError(
            f"{next(iter(given))}: it holds no observations. If it has a model column, "
            'only the rows of the model "observed" count.'
        )
    if simulated or (observed and not inputs.needs_simulations):
        return
    others = [name for name in found.variables.met if name and not found.wants(name)]
    if others:
        asked = " or ".join(f'"{name}"' for name in inputs.variables)
        raise NotFoundError(f"No model simulates {asked}. The files have: {', '.join(others)}.")
    if observed:
        files = dict.fromkeys(file for rows in found.observed for file in rows["file"][:1])
        cause = f"There are observations ({quoted(files, most=5)}), but no simulations."
    elif log.read and not log.skipped:
        cause = f"{log.read[0]}: it has no rows with a value."
    elif found.described:
        cause = 'These files hold only covariates of cases. Simulations need a column "model".'
    else:
        cause = "" if log.skipped else "There are no simulations in these files."
    raise StookError(" ".join([cause, *log.skipped[:3]]).strip())
