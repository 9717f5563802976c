"""When in a season forecasts are issued, and what they are called."""

from calendar import month_name
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from stook.core.model.months import MONTH_ENDS
from stook.core.model.panel import LAST_WEEK, Panel

# A month's forecast uses the weeks that ended before it began.
_MONTHLY = dict(zip(MONTH_ENDS, month_name[2:], strict=False))
_FIRST_AFTER = 3
"""Weeks of predictors that pass before the first monthly forecast, unless they come by month."""


@dataclass(frozen=True)
class Calendar:
    """The weeks of one year's season, and the names and dates of forecasts made in them."""

    year: int
    first: int
    """The first week with a predictor, in any year."""
    last: int
    held: int
    """The last week for which this year has data; before any, the week before `first`."""

    @classmethod
    def of(cls, panel: Panel, year: int) -> "Calendar":
        weeks = np.array([p.week for p in panel.predictors], int)
        if not len(weeks):
            return cls(year, LAST_WEEK - 1, LAST_WEEK - 1, LAST_WEEK - 1)
        present = np.isfinite(panel.values[panel.years == year]).any(axis=(0, 1))
        # A running figure such as NDVI_MAX is no sign that the season is over.
        weekly = np.array([p.first is not None for p in panel.predictors])
        held = weeks[present & weekly] if weekly.any() else weeks[present]
        first = int(weeks[weekly].min() if weekly.any() else weeks.min())
        end = int(weeks[weekly].max() if weekly.any() else weeks.max())
        reached = int(held.max()) if len(held) else max(first - 1, 1)
        return cls(year, first, int(weeks.max()), int(weeks.max()) if reached == end else reached)

    @property
    def choices(self) -> range:
        return range(min(self.first, self.held), self.held + 1)

    def issues(self, week: int) -> tuple[int, ...]:
        """The weeks to forecast as of: each month's so far, the latest possible, and `week`."""
        start = self.first if self.first in _MONTHLY else self.first + _FIRST_AFTER
        monthly = [w for w in _MONTHLY if start <= w <= self.held]
        return tuple(sorted({*monthly, self.held, week}))

    def name(self, week: int) -> str:
        """What the forecast as of this week is called.

        >>> [Calendar(2012, 15, 39, 39).name(week) for week in (14, 26, 28, 39)]
        ['Pre-season', 'July', 'Week 28', 'End of season']
        """
        if week >= self.last:
            return "End of season"
        return "Pre-season" if week < self.first else _MONTHLY.get(week, f"Week {week}")

    def day(self, week: int) -> date:
        """The Sunday that ends the week."""
        return date.fromisocalendar(self.year, 1, 7) + timedelta(weeks=week - 1)

    def label(self, week: int) -> str:
        """The week as a menu shows it.

        >>> [Calendar(2012, 15, 39, 39).label(week) for week in (26, 28)]
        ['1 Jul, week 26: July', '15 Jul, week 28']
        """
        day, name = self.day(week), self.name(week)
        return f"{day.day} {day:%b}, week {week}" + f": {name}" * (name != f"Week {week}")

    def as_of(self, week: int) -> str:
        day = self.day(week)
        return f"{day.day} {day:%B %Y}"
