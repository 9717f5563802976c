"""How long the values of a dated series last: a day, a dekad, eight days, a month."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

_LONGEST = 100
"""Dates further apart than this many days are single observations."""
_REGULAR = 0.8
"""So are those of which a smaller share follow one another by about the same step."""


@dataclass(frozen=True)
class Period:
    """How long each value of a series lasts."""

    kind: Literal["day", "dekad", "month", "composite", "span"]
    """A composite starts on the same days of every year; a span may start on any."""
    days: int

    @classmethod
    def of(cls, dates: pd.Series) -> "Period":
        """Return the period that a series' dates show.

        >>> dates = pd.Series(pd.to_datetime(["2020-01-11", "2020-01-21", "2020-02-01"]))
        >>> Period.of(dates).kind
        'dekad'
        """
        days = pd.DatetimeIndex(dates.unique()).sort_values()
        gaps = np.diff(days).astype("timedelta64[D]").astype(int)
        usual = int(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else _LONGEST + 1
        if usual == 1:
            return cls("day", 1)
        if usual < 7 or usual > _LONGEST:
            return cls("span", 1)
        if 28 <= usual <= 31:
            return MONTH
        if usual in (10, 11) and len(set(days.day) - {28, 29, 30, 31}) <= 3:
            return DEKAD
        if usual > 7 and len(set(days.day_of_year % usual)) == 1:
            return cls("composite", usual)
        regular = gaps[np.abs(gaps - usual) <= usual / 5]
        return cls("span", int(regular.max()) if len(regular) >= _REGULAR * len(gaps) else 1)

    @property
    def is_fixed(self) -> bool:
        """Whether it lasts over a week, and covers the same days of every year."""
        return self.kind in ("dekad", "month", "composite")

    def __str__(self) -> str:
        if self.kind in ("day", "dekad", "month"):
            return f"by {self.kind}"
        return f"by {self.days} days" if self.days > 1 else "by date"


MONTH, DEKAD = Period("month", 30), Period("dekad", 10)
