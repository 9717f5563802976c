"""The unit in which simulations are stored, read and compared, and its time axis."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Ints, Mask

END = int(np.iinfo(np.int32).max)
"""The time of an end-of-season value. It sorts after every day."""

OBSERVED = "observed"
"""What the observations are called wherever they stand among models."""

Clock = Literal["date", "days"]
"""What a time counts: days since 1970-01-01, or days after sowing."""

AfterEnd = Literal["keep", "zero"]
"""What a member is worth after its run has ended: its last value, or 0."""


@dataclass(frozen=True)
class Variable:
    """A simulated quantity of a study, with its unit and how its times are counted."""

    name: str
    unit: str = ""
    clock: Clock | None = None
    """None for a variable that has end-of-season values only."""
    final: bool = True
    """Whether any model gives an end-of-season value."""
    after_end: AfterEnd | None = None

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


@dataclass(frozen=True)
class Block:
    """One variable in cells that share a layout of runs. A cell is one case at one time.

    A run is one member of one model, and a model's runs are adjacent. A case's cells are adjacent
    and all in one block.
    """

    cases: Ints
    """(cells,), rising: each cell's row in the design's cases."""
    times: Ints
    """(cells,), rising within a case; `END` comes last if it is there."""
    models: tuple[str, ...]
    counts: Ints
    """(models,): how many runs each has."""
    members: NDArray[np.object_]
    """(runs,): member ids as text; "" for a model's only run."""
    values: Floats
    """(cells, runs); NaN is missing."""

    @property
    def edges(self) -> Ints:
        """(models + 1,): model i has the runs `edges[i]:edges[i + 1]`."""
        return np.concatenate([[0], np.cumsum(self.counts)])

    @property
    def starts(self) -> Ints:
        """The first cell of each case."""
        return starts_of(self.cases)

    def runs_of(self, model: str) -> slice:
        """The columns that hold a model's runs."""
        edges, i = self.edges, self.models.index(model)
        return slice(edges[i], edges[i + 1])

    def at(self, cells: Mask | Ints | slice) -> "Block":
        """Only those cells."""
        return replace(
            self, cases=self.cases[cells], times=self.times[cells], values=self.values[cells]
        )

    def between(self, first: int, last: int) -> "Block":
        """Only the cases from `first` to `last`, with no copy."""
        return self.at(slice(*self.cases.searchsorted(np.array([first, last + 1], np.int32))))

    def with_runs(self, runs: Mask) -> "Block":
        """Only those runs, and the models that have any of them."""
        if runs.all():
            return self
        counts = np.add.reduceat(runs, self.edges[:-1], dtype=np.int64)
        models = tuple(itertools.compress(self.models, counts))
        values = self.values.compress(runs, axis=1)
        return Block(self.cases, self.times, models, counts[counts > 0], self.members[runs], values)

    def has_layout_of(self, other: "Block") -> bool:
        return (
            self.models == other.models
            and np.array_equal(self.counts, other.counts)
            and (self.members is other.members or np.array_equal(self.members, other.members))
        )

    def totals(self) -> tuple[Floats, Ints]:
        """(cells, models): the sum of each model's members that have a value, and their number."""
        there = ~np.isnan(self.values)
        values, starts = np.where(there, self.values, 0), self.edges[:-1]
        if len(self.members) == len(self.models):
            return values, there.astype(np.int32)
        return np.add.reduceat(values, starts, 1), np.add.reduceat(there, starts, 1, np.int32)


def joined(blocks: Iterable[Block]) -> list[Block]:
    """The same cells, with neighbours of one layout in one block."""
    alike: list[list[Block]] = []
    for block in blocks:
        last = alike[-1][-1] if alike else None
        if last and last.cases[-1] < block.cases[0] and last.has_layout_of(block):
            alike[-1].append(block)
        else:
            alike.append([block])

    def one(some: list[Block]) -> Block:
        names = "cases", "times", "values"
        cases, times, values = (np.concatenate([getattr(b, n) for b in some]) for n in names)
        return replace(some[0], cases=cases, times=times, values=values)

    return [one(some) if some[1:] else some[0] for some in alike]


def starts_of(codes: Ints) -> Ints:
    """Where each stretch of equal codes begins."""
    return np.flatnonzero(np.concatenate([np.ones(len(codes[:1]), bool), codes[1:] != codes[:-1]]))


def as_index(rows: Ints) -> Ints | slice:
    """Rising row numbers as a slice if they are adjacent, since that copies nothing."""
    adjacent = len(rows) and rows[-1] - rows[0] < len(rows)
    return slice(rows[0], rows[-1] + 1) if adjacent else rows


def stretches(starts: Ints, lengths: Ints) -> Ints:
    """The numbers of several ranges, one range after the other.

    >>> stretches(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def cell_keys(cases: Ints, times: Ints) -> Ints:
    """One number for each cell, which sorts by case and then by time."""
    return np.asarray((cases.astype(np.int64) << 32) + times + 2**31)


def cells_of(keys: Ints) -> tuple[Ints, Ints]:
    """The cases and times that `cell_keys` was given."""
    return (keys >> 32).astype(np.int32), ((keys & (2**32 - 1)) - 2**31).astype(np.int32)


def positions(keys: Ints, among: Ints) -> Ints:
    """Where each key stands `among` some rising ones, or −1."""
    if not len(among):
        return np.full(len(keys), -1)
    at = among.searchsorted(keys).clip(max=len(among) - 1)
    return np.where(among[at] == keys, at, -1)


def time_labels(times: Ints, clock: Clock | None) -> NDArray[np.str_]:
    """Times as they are written out: an ISO date, days after sowing, or nothing at the end.

    >>> time_labels(np.array([18262, END]), "date").tolist()
    ['2020-01-01', '']
    """
    days = times.astype("datetime64[D]") if clock == "date" else times
    return np.where(times == END, "", days.astype(str))


def season_days(times: Ints, clock: Clock | None, first: Ints | None = None) -> Ints:
    """Days after sowing or, on a calendar, since the case's `first` day; `END` stays `END`.

    Cases of different years are compared on the same day of their seasons.
    """
    start = (times[0] if first is None else first) if clock == "date" else 0
    return np.where(times == END, END, times.astype(np.int64) - start)
