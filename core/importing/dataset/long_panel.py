"""Panels with a row a week, dekad or month, turned to a column for each."""

from calendar import month_abbr

import pandas as pd

from stook.core.agronomy.periods import dekad_week
from stook.core.model.panels.months import MONTH_ENDS
from stook.core.model.panels.panel import LAST_WEEK, PREVIOUS

from .predictor_names import before_new_year


def by_period(
    predictors: pd.DataFrame, keys: pd.DataFrame, period: str, numbers: pd.Series
) -> pd.DataFrame:
    """Return the predictors with a column a period. `numbers` count each row's in its year.

    Where the rows of each year run on through a new year (October, November, December, January),
    the year is the harvest's, and the first of them are of the year before.
    """
    if period == "month":
        weeks = numbers.map(dict(enumerate(MONTH_ENDS, 1)))
        endings = numbers.map(dict(enumerate(month_abbr)))
    else:
        weeks = dekad_week(numbers) if period == "dekad" else numbers
        endings = "w" + weeks.astype(str)
    endings = endings.mask(weeks.isin(_autumn(weeks, keys)), endings + PREVIOUS)
    if period == "dekad":  # the year's last is over only in the next year's first week
        endings = endings.replace(f"w{LAST_WEEK}{PREVIOUS}", "w1")
    order = endings[weeks.sort_values().index].unique()
    wide = predictors.set_index(pd.CategoricalIndex(endings, order), append=True).unstack()
    wide = wide.dropna(axis=1, how="all")
    return wide.set_axis([f"{name}_{ending}" for name, ending in wide.columns], axis=1)


def _autumn(weeks: pd.Series, keys: pd.DataFrame) -> set[int]:
    """The weeks that come before a new year in most region-years; none if the years are whole."""
    runs = weeks.groupby([keys[key] for key in keys]).agg(tuple).value_counts()
    turning = {run: run[:count] for run in runs.index if (count := before_new_year(run))}
    if 2 * sum(count for run, count in runs.items() if run in turning) <= runs.sum():
        return set()
    return {week for autumn in turning.values() for week in autumn}
