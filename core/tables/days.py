"""Arithmetic on dates, which are held as days since 1970, with NaN for no date."""

import datetime as dt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stook.core.model.arrays import Floats


def as_dates(days: Any) -> NDArray[np.datetime64]:
    """Return NumPy's dates, with NaT for NaN and for what no calendar holds."""
    return np.asarray(np.floor(np.where(np.abs(days) < 4e6, days, np.nan)), "datetime64[D]")


def iso(days: Any) -> list[str]:
    """Return the dates as texts such as 2020-04-23, with "" for NaN."""
    return [text.replace("NaT", "") for text in np.datetime_as_string(as_dates(days)).tolist()]


def from_iso(text: str) -> float:
    """Return the day of a date as `iso` writes it, or NaN for anything else."""
    try:
        return (dt.date.fromisoformat(str(text)) - dt.date(1970, 1, 1)).days
    except ValueError:
        return np.nan


def year_of(days: Any) -> Floats:
    """Return the year in which each day falls."""
    return _as_numbers(as_dates(days).astype("datetime64[Y]")) + 1970


def new_year(years: Any) -> Floats:
    """Return the day on which each year begins, or NaN for what is no year."""
    return _as_numbers(_years(years).astype("datetime64[D]"))


def from_parts(years: Floats, days: Floats, months: Floats | None = None) -> Floats:
    """Return the dates given by years and days of the year, or by years, days and months (1-12).

    A date is NaN if a part is missing, or if its year or month has no such day.

    >>> iso(from_parts(np.array([2020, 2021]), np.array([366, 366])))
    ['2020-12-31', '']
    >>> iso(from_parts(np.array([2020, 2021]), np.array([29, 29]), months=np.array([2, 2])))
    ['2020-02-29', '']
    """
    periods = _years(years)
    if months is not None:
        periods = periods + (np.floor(months) - 1).astype("timedelta64[M]")
    step = np.timedelta64(1, "Y" if months is None else "M")
    first, after = (_as_numbers(p.astype("datetime64[D]")) for p in (periods, periods + step))
    dates = first + np.floor(days) - 1
    return np.where((days >= 1) & (dates < after), dates, np.nan)


def _years(years: Any) -> NDArray[np.datetime64]:
    since = np.where(np.abs(years) < 10_000, np.floor(years) - 1970, np.nan)
    return np.asarray(since, "datetime64[Y]")


def _as_numbers(times: NDArray[np.datetime64]) -> Floats:
    return np.where(np.isnat(times), np.nan, times.astype(float))
