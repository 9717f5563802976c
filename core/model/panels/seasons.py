"""Growing seasons, which may cross the new year.

A season belongs to the year of its harvest, and is its first and last week. Weeks are that year's
ISO weeks, counted on backwards into the year before: its last week is 0, and its week 48 is -4.
"""

import math
import re
from typing import TypeAlias

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats
from stook.core.model.errors import StookError

from .months import WEEKS, months_in
from .panel import LAST_WEEK, PREVIOUS, name_predictors

Season: TypeAlias = tuple[int, int]
_DAYS = 365


def parse_season(text: str) -> Season:
    """Return the season that a user typed, in weeks or months.

    >>> [parse_season(text) for text in ("18-39", "48-28", "May-Sep", "October to July")]
    [(18, 39), (-4, 28), (18, 39), (-12, 30)]
    """
    ends = re.split(r"\s*[-–]\s*|\s+to\s+", text.strip())
    first, last = map(_weeks_of, ends) if len(ends) == 2 else (None, None)
    if not (first and last and first[0] != last[1]):
        raise StookError(
            f'"{text}" is not a season: give its first and last week or month, such as 18-39, '
            "48-28 or Oct-Jul."
        )
    return _between(first[0], last[1])


def season_text(season: Season) -> str:
    """Return a season as a user would type it: `48-28`."""
    return "-".join(str(week if week > 0 else week + WEEKS) for week in season)


def season_of_calendar(starts: Floats, ends: Floats) -> Season:
    """Return one season for regions that start and end theirs on these days of the year.

    It runs from when half of the regions have started until nine in ten have finished.

    >>> season_of_calendar(np.array([330, 340, 20]), np.array([170, 180, 180]))
    (-3, 26)
    """
    ends_near = _around_their_middle(ends)
    start = float(np.median(ends_near - (ends - starts) % _DAYS))
    last = min(math.ceil(np.quantile(ends_near, 0.9) / 7), WEEKS)
    return max(math.ceil(start / 7), last - WEEKS + 1), last


def season_weeks(dates: pd.Series | pd.DatetimeIndex, season: Season) -> pd.DataFrame:
    """Return the harvest year and week of each date. Dates after a season count toward the next."""
    calendar = pd.DatetimeIndex(dates).isocalendar().astype(int).reset_index(drop=True)
    return in_harvest_years(calendar[["year", "week"]], season)


def in_harvest_years(rows: pd.DataFrame, season: Season) -> pd.DataFrame:
    """Return rows with an ISO year and week, with the harvest year and its week in their place."""
    late = rows["week"] > season[1]
    weeks = {year: pd.Timestamp(year, 12, 28).week for year in rows["year"].unique()}
    return rows.assign(year=rows["year"] + late, week=rows["week"] - late * rows["year"].map(weeks))


def cut_to_season(rows: pd.DataFrame, season: Season, exempt: set[str]) -> pd.DataFrame:
    """Return a table by region and calendar year, with its weekly predictors by harvest year.

    What is known only after the season's end passes to the next harvest, if that has been sown by
    then. All else outside the season is left out. Columns that are `exempt` stay as they are.
    """
    keys, (first, last) = ["region", "year"], season
    named = name_predictors(name for name in rows.columns if name not in exempt)
    outside = [p for p in named if p.first is not None and not first <= p.week <= last]
    late = [p for p in outside if p.week > last]
    sown = {p.name: p.name + PREVIOUS for p in late if min(p.week, WEEKS) - WEEKS >= first}
    begun = {p.variable for p in named if p.week == 1}
    for p in (p for p in late if p.first == LAST_WEEK and p.name in sown):
        del sown[p.name]  # it ends in the new year, and stands for week 1 if nothing else does
        sown |= {} if p.variable in begun else {p.name: f"{p.variable}_w1"}
    passed = rows.assign(year=rows["year"] + 1).set_index(keys)[list(sown)].rename(columns=sown)
    own = rows.drop(columns=[p.name for p in outside]).set_index(keys)
    return (own.combine_first(passed.dropna(how="all")) if sown else own).copy().reset_index()


def _weeks_of(text: str) -> tuple[int, int] | None:
    """The first and last week of a month's name, or a week's number twice."""
    if re.fullmatch(r"\d\d?", text):
        return (int(text), int(text)) if 1 <= int(text) <= WEEKS else None
    month = months_in(text)
    return (month[1], min(month[2], WEEKS)) if month and not month[0] else None


def _between(first: int, last: int) -> Season:
    return first - WEEKS * (first > last), last


def _around_their_middle(days: Floats) -> Floats:
    """Days of the year, moved by a year where that brings them nearer to their circular mean."""
    turn = 2 * np.pi / _DAYS
    middle = np.angle(np.exp(1j * turn * days).mean()) / turn % _DAYS
    return np.asarray(days - _DAYS * np.round((days - middle) / _DAYS))
