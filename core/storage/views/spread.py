"""A study in which the levels of some factors have become members."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stook.core.model.arrays import Ints
from stook.core.model.block import END, Block, Variable, cell_keys, cells_of, starts_of
from stook.core.model.errors import StookError
from stook.core.model.studies.levels import first_rows
from stook.core.model.viewing.spreading import member_ids, spreading
from stook.core.storage.contents import Contents, Outline

PART_VALUES = 2_000_000
MOST_VALUES = 60_000_000
"""Of one variable in one case."""
_ONE_SEASON = 180
"""Cases that start within this many days of each other share a calendar."""
_MOST_LAYOUTS = 500


class Spread(Contents):
    """Cases that differ only in those factors become one, and their observations its replicates.

    Dates stay if the joined cases share a calendar. Otherwise times count days of the season.
    """

    def __init__(self, source: Contents, factors: Sequence[str]) -> None:
        super().__init__()
        self.source, self.notes = source, source.notes
        self.spreading = found = spreading(source.design, factors)
        self.design, self.case = found.design, found.case
        weights = source.design.weights
        if weights is not None and (weights != weights[first_rows(self.case)][self.case]).any():
            by = source.design.weighted_by
            self.notes += (f"As members, the joined cases count alike, and not by {by}.",)
        most = int(np.bincount(self.case).max())
        self.most_members = {model: n * most for model, n in source.most_members.items()}
        self.variables = {name: self._clocked(v) for name, v in source.variables.items()}

    def _reduced(self, reduce: np.ufunc, values: Ints, initial: int) -> Ints:
        """Reduce a value of each of the source's cases to one for each of the new ones."""
        found = np.full(len(self.design.cases), initial, values.dtype)
        reduce.at(found, self.case, values)
        return found

    def _clocked(self, variable: Variable) -> Variable:
        if variable.clock != "date":
            return variable
        first = self.source.outline(variable.name).first_time
        later = first - self._reduced(np.minimum, first, END)[self.case]
        one_calendar = later[first != END].max(initial=0) <= _ONE_SEASON
        return variable if one_calendar else replace(variable, clock="days")

    def _times(self, variable: str, cases: Ints, times: Ints) -> Ints:
        if (before := self.source.variables[variable]) == self.variables[variable]:
            return times
        return self.source.outline(variable).season_days(before, cases, times)

    def _outline(self, variable: str) -> Outline:
        before = self.source.outline(variable)
        first = self._times(variable, np.arange(len(self.case)), before.first_time)
        cells = self._reduced(np.maximum, before.cells, 0)
        if cells.max() * sum(self.most_members.values()) > MOST_VALUES:
            raise StookError(
                f'So spread, one case would have over {MOST_VALUES:,} values of "{variable}". '
                "Filter first, or spread over fewer factors."
            )
        runs = sum(self.source.most_members.values()) * len(self.spreading.levels)
        part = (np.cumsum(cells, dtype=np.int64) - cells) * runs // PART_VALUES
        part = np.where(cells > 0, np.cumsum(np.diff(part, prepend=0) > 0), -1).astype(np.int32)
        return Outline(part, self._reduced(np.minimum, first, END), cells)

    def raw_part(self, variable: str, part: int) -> list[Block]:
        wanted = (self.outline(variable).part == part).take(self.case)
        parts = np.flatnonzero(np.bincount(self.source.outline(variable).part[wanted] + 1)[1:])
        blocks = (block for at in parts.tolist() for block in self.source.raw_part(variable, at))
        pieces = [block.at(cells) for block in blocks if (cells := wanted[block.cases]).any()]
        return _by_layout(self._pivoted(variable, pieces)) if pieces else []

    def _pivoted(self, variable: str, pieces: list[Block]) -> Block:
        """The pieces' values in one block, whose runs go by model, then level, then member."""
        own = [
            cell_keys(self.case[b.cases], self._times(variable, b.cases, b.times)) for b in pieces
        ]
        rows, keys = pd.factorize(np.concatenate(own), sort=True)
        cases = np.concatenate([block.cases for block in pieces])
        level, levels = pd.factorize(self.spreading.level[cases], sort=True)
        members = _members_of(pieces, list(self.most_members))
        sizes = np.array([len(ids) for ids in members.values()])
        first = dict(zip(members, (np.cumsum(sizes) - sizes) * len(levels), strict=True))
        values = np.full((len(keys), sizes.sum() * len(levels)), np.nan)
        edges = itertools.pairwise(np.cumsum([0, *map(len, own)]))
        laid_out: Block | None = None
        for block, (start, stop) in zip(pieces, edges, strict=True):
            if not (laid_out and laid_out.has_layout_of(block)):
                ids = [(m, members[m], block.members[block.runs_of(m)]) for m in block.models]
                column = np.concatenate(
                    [first[m] + every.get_indexer(own) for m, every, own in ids]
                )
                step, laid_out = np.repeat([len(every) for _, every, _ in ids], block.counts), block
            columns = column + level[start:stop, None] * step
            values.reshape(-1)[rows[start:stop, None] * values.shape[1] + columns] = block.values
        names = self.spreading.levels[levels]
        runs = np.concatenate([member_ids(names, ids.to_numpy()) for ids in members.values()])
        return Block(*cells_of(keys), tuple(members), sizes * len(levels), runs, values)

    def _observations_of(self, variable: str) -> pd.DataFrame:
        seen = self.source.observations_of(variable)
        cases, times = seen["case"].to_numpy(), seen["time"].to_numpy()
        if self.variables[variable] != self.source.variables[variable]:
            clock = pd.Categorical.from_codes(np.zeros(len(seen), np.int8), ["days"])
            seen = seen.assign(time=self._times(variable, cases, times), clock=clock)
        return seen.assign(case=self.case[cases])


def _members_of(blocks: list[Block], models: list[str]) -> dict[str, pd.Index]:
    """The ids that each of the models has in any of the blocks."""
    ids: dict[str, list[NDArray[np.object_]]] = {model: [] for model in models}
    for block in blocks:
        for model in block.models:
            ids[model].append(block.members[block.runs_of(model)])
    return {m: pd.Index(np.concatenate(some), object).unique() for m, some in ids.items() if some}


def _by_layout(block: Block) -> list[Block]:
    """Give cases only the runs that they have, unless that takes many blocks."""
    there, starts = ~np.isnan(block.values), block.starts
    if len(starts) < len(there):
        there = np.logical_or.reduceat(there, starts)
    layouts = starts_of(np.cumsum(np.append(0, (there[1:] != there[:-1]).any(axis=1))))
    if len(layouts) > _MOST_LAYOUTS:
        return [block]
    edges = itertools.pairwise([*starts[layouts], len(block.cases)])
    return [
        block.at(slice(*cells)).with_runs(runs)
        for cells, runs in zip(edges, there[layouts], strict=True)
        if runs.any()
    ]
