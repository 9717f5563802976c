"""Values by day, dekad, eight days or month, as predictors that are known from some week.

A composite is dated by its first day, as MODIS and CY-Bench date theirs, but it is known only once
its last day has passed.
"""

import math
import re
from calendar import month_abbr

import pandas as pd

from stook.core.model.panels.months import WEEKS
from stook.core.model.panels.periods import DEKAD, MONTH, Period

from .agroclimate import FEWEST_DAYS

RAIN = re.compile("rain|prec|prcp|pcp|ppt|snow", re.IGNORECASE)
_LEAP_YEAR = 2000


def as_predictors(rows: pd.DataFrame, variable: str, period: Period) -> pd.DataFrame:
    """Return a series with a row a crop, region and calendar year, and a column a week or month.

    `rows` has crop, region, date and value. Days give their week's mean or, of rain, its sum.
    """
    dates = rows["date"].dt
    if period == MONTH:
        rows = rows.assign(year=dates.year, week=dates.month)
    elif period.is_fixed:
        rows = rows.assign(**_fixed_weeks(rows["date"], period))
    else:
        rows = _running_weeks(rows, period)
    groups = rows.groupby(["crop", "region", "year", "week"])["value"]
    values = groups.mean()
    if period.kind == "day":
        values = values[groups.count() >= FEWEST_DAYS] * (7 if RAIN.search(variable) else 1)
    wide = values.unstack("week").sort_index(axis=1)
    names = (month_abbr[n] if period == MONTH else f"w{n}" for n in wide.columns)
    return wide.set_axis([f"{variable}_{name}" for name in names], axis=1)


def dekad_week(dekad: pd.Series) -> pd.Series:
    """Return the week by whose end a dekad of the year (1 to 36) is over, in any year."""
    month, third = divmod(dekad - 1, 3)
    first = pd.to_datetime({"year": _LEAP_YEAR, "month": month + 1, "day": 1}).dt
    length = (10 * third + 10).where(third < 2, first.days_in_month)
    return _week_after(first.day_of_year - 1 + length)


def _week_after(day_of_year: pd.Series) -> pd.Series:
    """ISO week 1 may end as early as 4 January, so week W by day 7W - 3."""
    return (day_of_year + 3 + 6) // 7


def _fixed_weeks(dates: pd.Series, period: Period) -> dict[str, pd.Series]:
    """The year and week in which each period is known: the same week in every year."""
    day = dates.dt
    if period == DEKAD:
        week = dekad_week(3 * (day.month - 1) + ((day.day - 1) // 10).clip(upper=2) + 1)
    else:
        week = _week_after(day.day_of_year + period.days - 1)
    return {"year": day.year + (week > WEEKS), "week": week - WEEKS * (week > WEEKS)}


def _running_weeks(rows: pd.DataFrame, period: Period) -> pd.DataFrame:
    """The rows with the ISO year and week in which each ends. A long span also fills the weeks
    until the next one ends, and days count only once their week is over."""
    weekday = rows["date"].dt.day_of_week
    ends_week = period.days == 7 and (weekday == 6).all()  # a week that is dated by its Sunday
    end = rows["date"] + pd.Timedelta(days=0 if ends_week else period.days - 1)
    rows = rows.assign(sunday=end + pd.to_timedelta(6 - end.dt.day_of_week, "D"))
    last = rows["date"].max() if period.kind == "day" else rows["sunday"].max()
    later = [
        rows.assign(sunday=rows["sunday"] + pd.Timedelta(weeks=weeks), age=weeks)
        for weeks in range(math.ceil(period.days / 7))
    ]
    rows = pd.concat(later, ignore_index=True)
    newest = rows.groupby(["crop", "region", "sunday"])["age"].transform("min")
    rows = rows[(rows["age"] == newest) & (rows["sunday"] <= last)]
    return rows.join(rows["sunday"].dt.isocalendar()[["year", "week"]].astype(int))
