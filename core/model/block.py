"""The unit in which simulations are stored, read and compared, and its time axis."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Ints

END = int(np.iinfo(np.int32).max)
"""The time of an end-of-season value. It sorts after every day."""

OBSERVED = "observed"
"""What the observations are called wherever they stand among models."""

Clock = Literal["date", "days"]
"""What a time counts: days since 1970-01-01, or days after sowing."""

AfterEnd = Literal["keep", "zero"]
"""What a member is worth after its run has ended: its last value, or 0."""

# How many days after the last run's end an observation still belongs to that season.
_REACH = 90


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
    """One variable in one case. A run is one member of one model; a model's runs are adjacent."""

    case: str
    times: Ints
    """(steps,), rising; `END` comes last if it is there."""
    models: tuple[str, ...]
    counts: Ints
    """(models,): how many runs each has."""
    members: NDArray[np.object_]
    """(runs,): member ids as text; "" for a model's only run."""
    values: Floats
    """(steps, runs); NaN is missing."""

    @property
    def edges(self) -> Ints:
        """(models + 1,): model i has the runs `edges[i]:edges[i + 1]`."""
        return np.concatenate([[0], np.cumsum(self.counts)])

    def runs_of(self, model: str) -> slice:
        """The columns that hold a model's runs."""
        edges, i = self.edges, self.models.index(model)
        return slice(edges[i], edges[i + 1])

    def extended(self, rule: AfterEnd | None, observed: Iterable[int] = ()) -> "Block":
        """Carry each run past its last day, so that bands don't drift toward the late members.

        The block grows to reach times that were `observed` soon after every run had ended. What
        accumulates also stands in for a missing end-of-season value.
        """
        if rule is None or self.times[0] == END:
            return self
        times, values = self.times, self.values
        last_day = int(times[times != END][-1])
        later = {t for t in observed if 0 < t - last_day <= _REACH or (t, rule) == (END, "keep")}
        if later - set(times.tolist()):
            times = np.union1d(times, list(later)).astype(np.int32)
            values = np.full((len(times), values.shape[1]), np.nan)
            values[np.searchsorted(times, self.times)] = self.values
        days = int(np.searchsorted(times, END))
        if not np.isnan(values[days - 1 :]).any():
            return self
        last = days - 1 - np.argmax(~np.isnan(values[days - 1 :: -1]), axis=0)
        at_last = values[last, np.arange(len(last))]  # NaN for a run with no daily values
        ended = np.arange(len(times))[:, None] > last
        if rule == "zero":  # a weekly run has not ended on the day after its last report
            ended[:days] &= times[:days, None] >= _next_report(times, values, last)
            ended[days:] = False
        fill = at_last if rule == "keep" else np.abs(at_last) * 0
        return replace(self, times=times, values=np.where(ended & np.isnan(values), fill, values))


def _next_report(times: Ints, values: Floats, last: Ints) -> Ints:
    """When each run would have reported again, going by the gap before its `last` step."""
    before = np.maximum(last - 1, 0)
    for run in np.flatnonzero(np.isnan(values[before, np.arange(len(last))])):
        before[run] = np.append(last[run], np.flatnonzero(~np.isnan(values[: last[run], run])))[-1]
    return 2 * times[last].astype(np.int64) - times[before]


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
