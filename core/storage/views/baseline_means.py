"""The means of a baseline's cases, by the key that pairs them with others and by day."""

from dataclasses import dataclass

import numpy as np

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END, AfterEnd, positions, starts_of, stretches


@dataclass(frozen=True)
class Totals:
    """The sums and numbers of values in some cells, each (cells, columns)."""

    cases: Ints
    days: Ints
    """Of the season."""
    columns: Ints
    sums: Floats
    counts: Ints


class BaselineMeans:
    """Running totals by key, day and column. The key `size` takes what nothing will ask for.

    After the `days` come a slot for every later day, and one for `END`. A case whose season is
    over goes on counting by the variable's `rule`.
    """

    def __init__(
        self, keys: Ints, size: int, days: Ints, columns: int, rule: AfterEnd | None
    ) -> None:
        self.keys, self.size, self.days, self.rule = keys, size, days[days != END], rule
        self.slots = len(self.days) + 1 + bool(len(self.days))
        self.sums = np.zeros((size + 1, self.slots, columns))
        self.counts = np.zeros(self.sums.shape, np.int32)
        self.last_day = np.full(size + 1, -1, np.int32)

    def add(self, totals: Totals) -> None:
        keys = self.keys[totals.cases]
        self._add(keys, self._slots(totals.days), totals.columns, totals.sums, totals.counts)
        if not (self.rule and len(daily := np.flatnonzero(totals.days != END))):
            return
        starts = starts_of(totals.cases[daily])
        last = daily[np.append(starts[1:], len(daily)) - 1]
        np.maximum.at(self.last_day, keys[last], totals.days[last])
        self.last_day[self.size] = -1
        # What accumulates also stands in for an end-of-season value that the case lacks.
        ends = np.isin(totals.cases[last], totals.cases[totals.days == END]) | (self.rule == "zero")
        after = self._slots(totals.days[last]) + 1
        lengths = self.slots - ends - after
        cells = np.repeat(last, lengths)
        sums, counts = totals.sums[cells], totals.counts[cells]
        if self.rule == "zero":
            most = np.maximum.reduceat(totals.counts[daily], starts)
            sums, counts = sums * 0, np.repeat(most, lengths, axis=0)
        self._add(keys[cells], stretches(after, lengths), totals.columns, sums, counts)

    def _add(self, keys: Ints, slots: Ints, columns: Ints, sums: Floats, counts: Ints) -> None:
        if self.size:
            rows = (keys.astype(np.int64) * self.slots + slots) * self.sums.shape[2]
            at = (rows[:, None] + columns).ravel()
            np.add.at(self.sums.reshape(-1), at, sums.ravel())
            np.add.at(self.counts.reshape(-1), at, counts.astype(np.int32, copy=False).ravel())
            self.counts[self.size] = 0

    def _slots(self, days: Ints) -> Ints:
        """−1 for a day that lies between the baseline's, or before them."""
        if not len(self.days):
            return np.where(days == END, 0, -1)
        daily = np.where(days > self.days[-1], len(self.days), positions(days, self.days))
        return np.where(days == END, self.slots - 1, daily)

    def finish(self) -> None:
        """Turn the sums into means, NaN where there is none."""
        with np.errstate(invalid="ignore", divide="ignore"):
            self.sums /= self.counts
        self.sums[self.size] = np.nan
        self.has: Mask = np.asarray(self.counts.any(axis=1))
        """(keys, columns): whether the key has a value on any day."""

    def at(self, keys: Ints, days: Ints, counts: bool = False) -> Floats:
        """(cells, columns): the finished means, or how many values each is of."""
        slots, table = self._slots(days), self.counts if counts else self.sums
        rows = np.where(slots < 0, self.size, keys).astype(np.int64) * self.slots + slots.clip(0)
        return np.asarray(table.reshape(-1, table.shape[2]).take(rows, 0), float)
