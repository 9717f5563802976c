"""When in a season forecasts are made, and what they are called."""

from calendar import month_name
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from stook.core.model.panels.months import FIRST_WEEK, month_ends, month_of
from stook.core.model.panels.panel import LAST_WEEK, Panel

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
    news: tuple[int, ...] = ()
    """The weeks in which some of this year's data became known, in order."""

    @classmethod
    def of(cls, panel: Panel, year: int) -> "Calendar":
        weeks = np.array([p.week for p in panel.predictors], int)
        if not len(weeks):
            return cls(year, LAST_WEEK - 1, LAST_WEEK - 1, LAST_WEEK - 1)
        present = np.isfinite(panel.values[panel.years == year]).any(axis=(0, 1))
        # A running figure such as NDVI_MAX is no sign that the season is over.
        weekly = np.array([p.first is not None for p in panel.predictors])
        dated = weekly if weekly.any() else ~weekly
        news = tuple(np.unique(weeks[present & dated]).tolist())
        first, end, last = int(weeks[dated].min()), int(weeks[dated].max()), int(weeks.max())
        reached = news[-1] if news else max(first - 1, FIRST_WEEK)
        return cls(year, first, last, last if reached == end else reached, news)

    @property
    def choices(self) -> range:
        return range(min(self.first, self.held), self.held + 1)

    def monthly(self, week: int) -> tuple[int, ...]:
        """The weeks of the monthly forecasts before this week, and then the week itself."""
        by_month = bool(month_ends(self.first, self.first))
        start = self.first if by_month else self.first + _FIRST_AFTER
        return (*month_ends(start, week - 1), week)

    def before(self, week: int) -> int | None:
        """The last week that knew less of the season than this one: as a rule, the week before."""
        known = [news for news in self.news if news <= week]
        return known[-2] if len(known) > 1 else None

    def so_far(self, week: int) -> tuple[int, ...]:
        """The weeks to forecast as of, to brief on this one: the `monthly` and the one `before`."""
        before = self.before(week)
        return tuple(sorted({*self.monthly(week), week if before is None else before}))

    def name(self, week: int) -> str:
        """What the forecast as of this week is called. A month's uses the weeks before it began.

        >>> [Calendar(2012, 15, 39, 39).name(week) for week in (14, 26, 28, 39)]
        ['Pre-season', 'July', '15 July', 'End of season']
        """
        if week >= self.last:
            return "End of season"
        if week < self.first:
            return "Pre-season"
        if month_ends(week, week):
            return month_name[list(month_name).index(month_of(week)) % 12 + 1]
        return f"{self.day(week).day} {self.day(week):%B}"

    def day(self, week: int) -> date:
        """The Sunday that ends the week."""
        return date.fromisocalendar(self.year, 1, 7) + timedelta(weeks=week - 1)

    def label(self, week: int) -> str:
        """The week as a menu shows it.

        >>> [Calendar(2012, 15, 39, 39).label(week) for week in (26, 28, 39)]
        ['July forecast (data to 1 Jul)', 'Data to 15 Jul', 'End of season (data to 30 Sep)']
        """
        day, name = self.day(week), self.name(week)
        short = f"{day.day} {day:%b}" + f" {day.year}" * (day.year != self.year)
        if name[0].isdigit():
            return f"Data to {short}"
        if week < self.first or self.first == self.last:
            return name
        return f"{name}{' forecast' * name.isalpha()} (data to {short})"

    def as_of(self, week: int) -> str:
        day = self.day(week)
        return f"{day.day} {day:%B %Y}"
