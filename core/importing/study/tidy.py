"""A stored study as rows again, to write it out as a tidy table."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work
from stook.core.model.block import OBSERVED, Block, Variable, time_labels
from stook.core.storage.study import Study

_PIECE = 2**20
_TIDY = ["model", "case", "member", "variable", "date", "value", "unit"]


def all_blocks(study: Study, work: Work, label: str) -> Iterator[tuple[Variable, Block]]:
    """Every variable's blocks, exactly as they were imported, a case at a time."""
    parts = [(v, at) for name, v in study.variables.items() for at in study.parts(name)]
    for variable, part in work.track(label, parts):
        for block in study.raw_part(variable.name, part):
            yield from ((variable, case) for case in block.each_case())


def observations_of(study: Study) -> pd.DataFrame:
    """The observations, each with a unit and a clock; "" where there is none."""
    rows = study.observations_by_label
    for name in ("unit", "clock"):
        simulated = {key: getattr(variable, name) for key, variable in study.variables.items()}
        own = rows.get(name, pd.Series(index=rows.index, dtype="str"))
        rows = rows.assign(**{name: own.fillna(rows["variable"].map(simulated)).fillna("")})
    return rows


def tidy_rows(study: Study, *, work: Work = LOCAL) -> Iterator[pd.DataFrame]:
    """Every value as imported, in pieces; the observations come last, as the model `observed`.

    The columns are model, case, member, variable, date, value and unit; then `das` if some
    variable goes by days after sowing, and `sd` if some observation has one.
    """
    seen = observations_of(study)
    in_days = "days" in {*seen["clock"], *(variable.clock for variable in study.variables.values())}
    columns = _TIDY + ["das"] * in_days + ["sd"] * bool(seen["sd"].notna().any())
    waiting: list[tuple[Variable, Block]] = []
    size, names = 0, study.design.labels()
    for variable, block in all_blocks(study, work, "Writing"):
        waiting.append((variable, block))
        size += block.values.size
        if size >= _PIECE:
            yield from (frame.reindex(columns=columns) for frame in _long(waiting, names))
            waiting, size = [], 0
    yield from (frame.reindex(columns=columns) for frame in _long(waiting, names))
    times, days = seen["time"].to_numpy(), seen["clock"] == "days"
    yield seen.assign(
        model=OBSERVED,
        member="",
        date=np.where(days, "", time_labels(times, "date")),
        das=np.where(days, time_labels(times, "days"), ""),
    )[columns]


def _long(blocks: list[tuple[Variable, Block]], names: np.ndarray) -> Iterator[pd.DataFrame]:
    """The blocks' values as rows, run by run. Names are categories, to make no text a value."""
    if not blocks:
        return
    runs, steps, first_runs, first_steps = [], [], 0, 0
    for _, block in blocks:
        run, step = np.nonzero(~np.isnan(block.values.T))
        runs.append(run + first_runs)
        steps.append(step + first_steps)
        first_runs, first_steps = first_runs + len(block.members), first_steps + len(block.times)
    run, step = np.concatenate(runs), np.concatenate(steps)
    values = np.concatenate([b.values.T[~np.isnan(b.values.T)] for _, b in blocks])

    def each(label: Callable[[Variable, Block], np.ndarray]) -> pd.Categorical:
        return pd.Categorical(np.concatenate([label(v, b) for v, b in blocks]))

    def times(variable: Variable, block: Block, days: bool) -> np.ndarray:
        labels = time_labels(block.times, variable.clock)
        return np.where((variable.clock == "days") == days, labels, "")

    by_run = {
        "model": each(lambda v, b: np.repeat(b.models, b.counts)),
        "case": each(lambda v, b: np.repeat(names[b.cases[:1]], len(b.members))),
        "member": each(lambda v, b: b.members),
        "variable": each(lambda v, b: np.repeat(v.name, len(b.members))),
        "unit": each(lambda v, b: np.repeat(v.unit, len(b.members))),
    }
    by_step = {
        "date": each(lambda v, b: times(v, b, False)),
        "das": each(lambda v, b: times(v, b, True)),
    }
    for start in range(0, len(values), _PIECE):
        part = slice(start, start + _PIECE)
        yield pd.DataFrame(
            {name: labels.take(run[part]) for name, labels in by_run.items()}
            | {name: labels.take(step[part]) for name, labels in by_step.items()}
            | {"value": values[part]}
        )
