"""A stored study as rows again, to write it out as a tidy table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work
from stook.core.model.arrays import Ints
from stook.core.model.block import OBSERVED, Block, Clock, Variable, time_labels
from stook.core.model.studies.design import Design
from stook.core.storage.study import Study

_PIECE = 2**20
_TIDY = ["model", "case", "member", "variable", "date", "value", "unit"]


def all_blocks(study: Study, work: Work, label: str) -> Iterator[tuple[Variable, Block]]:
    """Every variable's blocks, exactly as they were imported."""
    parts = [(v, at) for name, v in study.variables.items() for at in study.parts(name)]
    for variable, part in work.track(label, parts):
        yield from ((variable, block) for block in study.raw_part(variable.name, part))


def observations_of(study: Study) -> pd.DataFrame:
    """The observations, each with a unit and a clock, or "". The unmatched have a `label`."""
    rows = study.observations.assign(label=None) if study.is_view else study.stored_observations
    rows = rows.astype({"variable": "str"})
    for name in ("unit", "clock"):
        simulated = {key: getattr(variable, name) for key, variable in study.variables.items()}
        own = rows[name].astype("str")
        own = own.fillna(rows["variable"].map(simulated)).fillna("") if own.hasnans else own
        rows = rows.assign(**{name: own})
    return rows


def tidy_rows(study: Study, *, work: Work = LOCAL) -> Iterator[pd.DataFrame]:
    """Every value as imported, in pieces; the observations come last, as the model `observed`.

    The columns are model, case, member, variable, date, value and unit; then `das` if some
    variable goes by days after sowing, `sd` if some observation has one, and each factor.
    """
    seen, design = observations_of(study), study.design
    clocks = {*seen["clock"].unique(), *(variable.clock for variable in study.variables.values())}
    columns = _TIDY + ["das"] * ("days" in clocks) + ["sd"] * bool(seen["sd"].notna().any())
    factors = [name for name in design.factors if name not in columns]
    for variable, block in all_blocks(study, work, "Writing"):
        for rows in _long(variable, block, design, factors):
            yield rows.reindex(columns=columns + factors)
    times, days = seen["time"].to_numpy(), seen["clock"] == "days"
    matched = seen["case"] >= 0
    of_cases = pd.DataFrame(_of_cases(design, seen["case"][matched].to_numpy(), factors))
    of_cases = of_cases.set_axis(seen.index[matched]).reindex(seen.index)
    yield seen.assign(
        **{name: of_cases[name] for name in factors},
        case=of_cases["case"].astype("str").fillna(seen["label"].astype("str")),
        model=OBSERVED,
        member="",
        date=np.where(days, "", time_labels(times, "date")),
        das=np.where(days, time_labels(times, "days"), ""),
    )[columns + factors]


def _long(
    variable: Variable, block: Block, design: Design, factors: Sequence[str]
) -> Iterator[pd.DataFrame]:
    """A block's values as rows, by case and then run by run. Names are categories, and no text."""
    run, cell = np.nonzero(~np.isnan(block.values.T))
    if block.cases[0] != block.cases[-1]:
        order = np.argsort(block.cases[cell], kind="stable")
        run, cell = run[order], cell[order]
    times, step = np.unique(block.times, return_inverse=True)

    def dated(clock: Clock) -> pd.Categorical:
        own = (variable.clock == "days") == (clock == "days")
        return pd.Categorical(np.where(own, time_labels(times, clock), "")).take(step)

    by_run = {
        "model": pd.Categorical(block.models).repeat(block.counts),
        "member": pd.Categorical(block.members),
        "variable": pd.Categorical([variable.name]).repeat(len(block.members)),
        "unit": pd.Categorical([variable.unit]).repeat(len(block.members)),
    }
    by_cell = _of_cases(design, block.cases, factors) | {
        "date": dated("date"),
        "das": dated("days"),
    }
    for start in range(0, len(run), _PIECE):
        runs, cells = run[start : start + _PIECE], cell[start : start + _PIECE]
        yield pd.DataFrame(
            {name: labels.take(runs) for name, labels in by_run.items()}
            | {name: labels.take(cells) for name, labels in by_cell.items()}
            | {"value": block.values[cells, runs]}
        )


def _of_cases(design: Design, cases: Ints, factors: Sequence[str]) -> dict[str, pd.Categorical]:
    """The label and the factors of each of these cases."""
    distinct, codes = np.unique(cases, return_inverse=True)
    which, labels = pd.factorize(design.labels(distinct))
    named = pd.Categorical.from_codes(which[codes], pd.Index(labels, "str"))
    return {"case": named} | {name: design.cases[name].array.take(cases) for name in factors}
