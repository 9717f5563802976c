"""A NetCDF time axis, "days since 2020-01-01" and its kin, as dates or as years."""

import re
from calendar import isleap

import numpy as np
from numpy.typing import NDArray

from stook.core.model.arrays import Floats, Ints

_SINCE = re.compile(r"(?i)\s*(.+?)s? +since +(\d+)(?:-(\d+)(?:-(\d+))?)?")
_YEARLY = ("year", "common_year", "growing season")
_ISIMIP_EPOCHS = (1601, 1661)


def is_time(units: str) -> bool:
    return bool(_SINCE.match(units))


def years_of(values: Floats, units: str, file: str) -> Ints | None:
    """The year of each step, or None if the axis doesn't go by years.

    ISIMIP counts growing seasons from 0, and GGCMI from 1. Both name a file with its
    first and last year, which settles it; failing that, an axis that starts at 1 is GGCMI's.

    >>> years_of(np.array([1, 2]), "growing seasons since 1980-01-01", "yield.nc").tolist()
    [1980, 1981]
    """
    step, epoch, *_ = _parts(units)
    if step not in _YEARLY or not np.isfinite(values).all() or not len(values):
        return None
    years = epoch + np.floor(values).astype(int)
    if len(np.unique(years)) < len(years):
        return None
    named = re.search(r"_(\d{4})_(\d{4})(?!\d)", file)
    first, last = map(int, named.groups()) if named else (0, 0)
    if (late := years.min() - first) in (0, 1) and years.max() - last == late:
        return np.asarray(years - late)
    from_one = step == "growing season" and values.min() == 1 and epoch not in _ISIMIP_EPOCHS
    return np.asarray(years - int(from_one))


def dates_of(values: Floats, units: str, calendar: str) -> NDArray[np.datetime64]:
    """Return the date of each step, or raise ValueError for what is no date."""
    import cftime

    if not np.isfinite(values).all():
        raise ValueError("a time is missing")
    step, *epoch = _parts(units)
    if step == "month" or step in _YEARLY:
        return _months_after(np.asarray(values, float) * (1 if step == "month" else 12), *epoch)
    times = cftime.num2date(values, units, calendar)
    if calendar == "360_day" and any(time.month == 2 and time.day > 28 for time in times):
        # No real year has these days, so each year's 360 are spread over its 365 or 366.
        years = np.array([time.year - 1970 for time in times], "M8[Y]")
        days = [round((time.dayofyr - 1) * (365 + isleap(time.year)) / 360) for time in times]
        return np.asarray(years + np.array(days, "m8[D]"), "M8[D]")
    return np.array([f"{time.year:04}-{time.month:02}-{time.day:02}" for time in times], "M8[D]")


def _parts(units: str) -> tuple[str, int, int, int]:
    """The step, and the year, month and day that it counts from."""
    match = _SINCE.match(units)
    assert match
    return match[1].lower(), int(match[2]), int(match[3] or 1), int(match[4] or 1)


def _months_after(months: Floats, year: int, month: int, day: int) -> NDArray[np.datetime64]:
    """Whole months of the calendar, as CDO counts them; a fraction is of that month's days."""
    whole = np.floor(months + 1e-4)  # twelfths of a year are stored rounded
    start = (whole + (year - 1970) * 12 + month - 1).astype(np.int64).astype("M8[M]")
    length = ((start + np.timedelta64(1, "M")).astype("M8[D]") - start).astype(int)
    days = np.minimum(day, length) - 1 + np.maximum(months - whole, 0) * length
    return np.asarray(start + days.astype(int).astype("m8[D]"), "M8[D]")
