"""Where each observation falls among each model's members."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from stook.core.compute.kernel import in_slices, kernel
from stook.core.energy.summary import BAND
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import Block

# Members are also scored one by one. Past this many values, an even sample of them is.
_MEMBER_VALUES = 1_000_000
_FEWEST_KEPT = 20


@dataclass(frozen=True)
class Members:
    """Arrays by observed cell and then by model; NaN where a model has no value."""

    each: dict[str, Floats]
    """(cells, members) for each model that has several; a column is one member id throughout."""
    count: Ints
    band: Floats
    """(cells, models, 3): the members' 5%, 50% and 95% quantiles."""
    crps: Floats
    below: Floats
    """The share of members below the observation."""
    equal: Floats

    def _arrays(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)[1:]]

    def select(self, cells: Mask | Ints | slice) -> "Members":
        each = {model: values[cells] for model, values in self.each.items()}
        return Members(each, *(array[cells] for array in self._arrays()))

    def of_models(self, slots: Ints, models: tuple[str, ...]) -> "Members | None":
        """Those of the models at `slots`; None if each of them has one run."""
        each = {model: self.each[model] for model in models if model in self.each}
        return Members(each, *(array[:, slots] for array in self._arrays())) if each else None


class MemberScorer:
    """Fills the models' `mean` by block, and their `Members` once a model has several."""

    def __init__(self, observed: Floats, mean: Floats) -> None:
        self.observed, self.mean = np.require(observed, float, ["C", "W"]), mean
        self.found: Members | None = None
        self.most = max(_FEWEST_KEPT, _MEMBER_VALUES // max(mean.size, 1))
        self.ids: dict[str, pd.Index] = {}
        self.last: Block | None = None
        self.columns: dict[str, tuple[Ints, Ints]] = {}

    def enter(self, block: Block, cells: Ints, slots: Ints) -> None:
        """Add a block of the observed `cells`, whose models are at `slots`."""
        if len(block.members) > len(block.models):
            self.found = self.found or self._of_single_runs()
        if found := self.found:
            self._enter_members(found, block, cells, slots)
            self._enter_each(found, block, cells)
        elif cells[-1] - cells[0] < len(cells) and np.array_equal(slots, range(self.mean.shape[1])):
            self.mean[cells[0] : cells[-1] + 1] = block.values
        else:
            self.mean[cells[:, None], slots] = block.values

    def _of_single_runs(self) -> Members:
        """The `Members` of what has been entered so far, which is one run a model."""
        error = self.mean - self.observed[:, None]
        below, equal = (np.where(np.isnan(error), np.nan, x) for x in (error < 0, error == 0))
        band = self.mean[:, :, None].repeat(len(BAND), axis=2)
        return Members({}, 1 - np.isnan(error), band, np.abs(error), below, equal)

    def _enter_members(self, found: Members, block: Block, cells: Ints, slots: Ints) -> None:
        def enter(some: slice) -> None:
            for model, slot in zip(block.models, slots.tolist(), strict=True):
                ordered = np.sort(block.values[some, block.runs_of(model)])
                _place(ordered, self.observed, cells[some], slot, self.mean, *found._arrays())

        in_slices(enter, len(cells), block.values.shape[1] // len(slots))

    def _enter_each(self, found: Members, block: Block, cells: Ints) -> None:
        """Follow the ids that a model has where it first has several."""
        last, self.last = self.last, block
        if not (last and last.has_layout_of(block)):
            several = np.array(block.models)[block.counts > 1].tolist()
            self.columns = {model: self._columns(found, block, model) for model in several}
        for model, (kept, runs) in self.columns.items():
            found.each[model][cells[:, None], kept] = block.values[:, runs]

    def _columns(self, found: Members, block: Block, model: str) -> tuple[Ints, Ints]:
        """The sample's columns that this block has, and the runs that fill them."""
        runs = block.runs_of(model)
        ids = block.members[runs]
        if model not in self.ids:
            size = min(self.most, len(ids))
            self.ids[model] = pd.Index(ids[np.arange(size) * len(ids) // size], dtype=object)
            found.each[model] = np.full((len(self.observed), size), np.nan)
        column = self.ids[model].get_indexer(ids)
        return column[column >= 0], runs.start + np.flatnonzero(column >= 0)


@kernel
def _place(
    ordered: Floats,
    observed: Floats,
    cells: Ints,
    slot: int,
    mean: Floats,
    count: Ints,
    band: Floats,
    crps: Floats,
    below: Floats,
    equal: Floats,
) -> None:
    """Fill one model's entries from its sorted members, which end with any NaN."""
    for step, cell in enumerate(cells):
        y, n = observed[cell], ordered.shape[1]
        while n and np.isnan(ordered[step, n - 1]):
            n -= 1
        if n == 0:
            continue
        total, under, level, loss = 0.0, 0.0, 0.0, 0.0
        for rank, x in enumerate(ordered[step, :n]):
            total += x
            under += x < y
            level += x == y
            loss += (x - y) * ((x > y) - (rank + 0.5) / n)  # the CRPS is twice the quantile loss
        count[cell, slot], mean[cell, slot], crps[cell, slot] = n, total / n, 2 * loss / n
        below[cell, slot], equal[cell, slot] = under / n, level / n
        for k, share in enumerate(BAND):
            place = share * (n - 1)
            low, high = ordered[step, int(place)], ordered[step, min(int(place) + 1, n - 1)]
            band[cell, slot, k] = low + (high - low) * (place - int(place))
