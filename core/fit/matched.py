"""A variable's observations, each beside what the models simulated for that case and day.

Only observed cells are summarised, so that judging a study costs little more than reading it.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted

from stook.core.compute.kernel import kernel
from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.observed import PAPER, ErrorModel, distributions
from stook.core.energy.summary import CaseBlocks, summarise
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, Block, cell_keys
from stook.core.storage.study import Study

from .scoring import When
from .seasons import is_in, season_part

# Members are also scored one by one. Past this many values, an even sample of them is.
_MEMBER_VALUES = 1_000_000
_FEWEST_KEPT = 20
_FULL_GROWN = 0.05
"""What accumulates has reached its end once the runs' mean is within this share of their last."""


@dataclass(frozen=True)
class Matched:
    """Observations beside the models' values, by observed cell and then by model; NaN for none."""

    models: tuple[str, ...]
    cases: tuple[str, ...]
    numbers: Ints
    """Those cases' rows in the design; −1 for one that no model simulates."""
    members: dict[str, Floats]
    """(cells, members) for each model that has several; a column is one member id throughout."""
    case: Ints
    """(cells,): an index into `cases`."""
    time: Ints
    part: Ints
    """(cells,): as `season_part` gives it."""
    final: Mask
    """(cells,): whether it is its case's end-of-season value. That has no date or, for what
    accumulates, is the case's last and was taken when the runs were full-grown."""
    observed: Floats
    sd: Floats
    """(cells,): the observation's sd, or 0."""
    count: Ints
    mean: Floats
    band: Floats
    """(cells, models, 3): the members' 5%, 50% and 95% quantiles."""
    crps: Floats
    below: Floats
    """The share of members below the observation."""
    equal: Floats

    def cells_in(self, when: When) -> Mask:
        return self.final if when == "end" else is_in(self.part, when)

    def left_out_by(self, when: When) -> int:
        """How many observations that could be scored lie in other parts of the season."""
        return int(np.count_nonzero(self.count.any(axis=1) & ~self.cells_in(when)))

    def during(self, when: When) -> "Matched":
        """Only the cells of that part of the season."""
        cells = self.cells_in(when)
        return self if cells.all() else replace(self, **self.fields_at(cells))

    def fields_at(self, cells: Mask, slots: Ints | None = None) -> dict[str, Any]:
        """The fields of `Matched`, cut down to some cells and, if given, the models at `slots`."""
        models = self.models if slots is None else tuple(self.models[slot] for slot in slots)
        members = {model: self.members[model][cells] for model in models if model in self.members}
        both = cells if slots is None else np.ix_(cells, slots)
        arrays = {field.name: getattr(self, field.name) for field in fields(Matched)[4:]}
        cut = {name: array[both if array.ndim > 1 else cells] for name, array in arrays.items()}
        return {
            "models": models,
            "cases": self.cases,
            "numbers": self.numbers,
            "members": members,
            **cut,
        }

    def cells_of(self, case: Ints, time: Ints) -> Ints:
        """Where the cells with these cases (rows of the design) and times are, or −1."""
        own = np.where(self.numbers < 0, -1 - np.arange(len(self.numbers)), self.numbers)
        cells = pd.Index(cell_keys(own[self.case], self.time))
        return np.asarray(cells.get_indexer(cell_keys(case, time)))


def is_observed(study: Study, variable: str) -> bool:
    return (
        not study.observations_of(variable).empty or variable in study.unmatched["variable"].array
    )


@cached(title="Matching the observations")
def matched(
    study: Study, variable: str, errors: ErrorModel = PAPER, *, work: Work = LOCAL
) -> Matched:
    """Pair every observed cell with the models. Replicates become one value, as `errors` says."""
    about, found = study.variable(variable), _unmatched(study, variable, errors)
    observed = study.outline(variable).part[found.numbers[found.numbers >= 0]]
    parts = np.unique(observed[observed >= 0]).tolist()
    slot_of, sample = {model: i for i, model in enumerate(study.models)}, _MemberSample(found)
    for part in work.track(f"Matching the observed {variable}", parts):
        blocks = study.part(variable, part)
        if about.clock:
            _enter_seasons(blocks, found, accumulates=about.after_end == "keep")
        pieces = list(_observed_steps(blocks, found))
        if not pieces:
            continue
        for block, cells in pieces:
            slots = np.array([slot_of[model] for model in block.models])
            scores = found.crps, found.below, found.equal
            _place(block.values, block.edges, found.observed, cells, slots, *scores)
            sample.enter(block, cells)
        cells = np.concatenate([cells for _, cells in pieces])
        nothing = distributions(study.observations.iloc[:0])
        summary = summarise(CaseBlocks(study.models, [block for block, _ in pieces], nothing))
        found.count[cells], found.mean[cells] = summary.count[:, :-1], summary.mean[:, :-1]
        found.band[cells] = summary.band[:, :-1]
        found.crps[cells] = np.maximum(found.crps[cells] - summary.within[:, :-1] / 2, 0)
    return found


def _unmatched(study: Study, variable: str, errors: ErrorModel) -> Matched:
    """The observations, with empty arrays for the models' values."""
    seen = study.observations_by_label
    seen = seen[seen["variable"] == variable]
    spread = distributions(seen, replace(errors, form="gaussian"))
    cells = spread if errors.form == "replicates" else distributions(seen, errors)
    cases = tuple(natsorted(cells["case"].unique().tolist()))
    case = pd.Index(cases).get_indexer(cells["case"])
    order = np.argsort(case, kind="stable")
    shape = (len(cells), len(study.models))
    blank = functools.partial(np.full, fill_value=np.nan)
    time = cells["time"].to_numpy()[order]
    return Matched(
        study.models,
        cases,
        pd.Index(study.design.labels()).get_indexer(cases),
        members={},
        case=case[order],
        time=time,
        part=season_part(time, blank(len(time)), blank(len(time))),
        final=time == END,
        observed=cells["value"].to_numpy()[order],
        sd=spread["sd"].to_numpy()[order],
        count=np.zeros(shape, np.int64),
        mean=blank(shape),
        band=blank((*shape, 3)),
        crps=blank(shape),
        below=blank(shape),
        equal=blank(shape),
    )


def _enter_seasons(blocks: list[Block], found: Matched, accumulates: bool) -> None:
    """Fill `part` and `final` for the cases of these blocks."""
    blocks = [one for block in blocks for one in block.each_case()]
    own = {number: at for at, number in enumerate(found.numbers.tolist())}
    case = np.array([own.get(int(block.cases[0]), -1) for block in blocks], int)
    starts, stops = np.searchsorted(found.case, [case, case + 1])
    for block, start, stop in zip(blocks, starts, stops, strict=True):
        days, times = block.times[block.times != END], found.time[start:stop]
        if len(days) and len(times):
            found.part[start:stop] = season_part(times, days[0], days[-1])
            if accumulates and times[-1] in days:
                then, last = block.values[np.searchsorted(days, times[-1])], block.values[-1]
                to_come, grown = np.nansum(last - then), np.nansum(last + 0 * then)
                found.final[stop - 1] = abs(to_come) < _FULL_GROWN * abs(grown)


def _observed_steps(blocks: list[Block], found: Matched) -> Iterator[tuple[Block, Ints]]:
    """Each block cut down to its observed steps, with the cells that those are."""
    if not blocks:
        return
    steps = [len(block.times) for block in blocks]
    cases, times = np.hstack([(block.cases, block.times) for block in blocks])
    every = found.cells_of(cases, times)
    for block, cells in zip(blocks, np.split(every, np.cumsum(steps)[:-1]), strict=True):
        if (seen := cells >= 0).any():
            yield block.at(seen), cells[seen]


@kernel
def _place(
    values: Floats,
    edges: Ints,
    observed: Floats,
    cells: Ints,
    slots: Ints,
    gap: Floats,
    below: Floats,
    equal: Floats,
) -> None:
    """Where each observation falls among each model's members, and its mean distance to them."""
    for step, cell in enumerate(cells):
        y = observed[cell]
        for model, slot in enumerate(slots):
            n, under, level, total = 0.0, 0.0, 0.0, 0.0
            for x in values[step, edges[model] : edges[model + 1]]:
                n += x == x
                under += x < y
                level += x == y
                total += abs(x - y) if x == x else 0.0
            gap[cell, slot], below[cell, slot], equal[cell, slot] = total / n, under / n, level / n


class _MemberSample:
    """Fills `Matched.members`, following the ids that a model has where it first has several."""

    def __init__(self, found: Matched) -> None:
        self.found = found
        self.most = max(_FEWEST_KEPT, _MEMBER_VALUES // found.mean.size)
        self.ids: dict[str, pd.Index] = {}
        self.last: Block | None = None
        self.columns: dict[str, tuple[Ints, Ints]] = {}

    def enter(self, block: Block, cells: Ints) -> None:
        if len(block.members) == len(block.models):
            return
        last, self.last = self.last, block
        if not (last and last.has_layout_of(block)):
            several = np.array(block.models)[block.counts > 1].tolist()
            self.columns = {model: self._columns(block, model) for model in several}
        for model, (kept, runs) in self.columns.items():
            self.found.members[model][cells[:, None], kept] = block.values[:, runs]

    def _columns(self, block: Block, model: str) -> tuple[Ints, Ints]:
        """The sample's columns that this block has, and the runs that fill them."""
        runs = block.runs_of(model)
        ids = block.members[runs]
        if model not in self.ids:
            size = min(self.most, len(ids))
            self.ids[model] = pd.Index(ids[np.arange(size) * len(ids) // size], dtype=object)
            self.found.members[model] = np.full((len(self.found.case), size), np.nan)
        column = self.ids[model].get_indexer(ids)
        return column[column >= 0], runs.start + np.flatnonzero(column >= 0)
