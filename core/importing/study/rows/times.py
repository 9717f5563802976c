"""When a row's value holds: a date, however its columns spell it, or days after sowing."""

import numpy as np
import pyarrow as pa

from stook.core.importing.study.layout.planner import TableLayout
from stook.core.model.arrays import Ints
from stook.core.model.block import END
from stook.core.readers.sheet import Role
from stook.core.tables import cells
from stook.core.tables.cells import CellError, Coded, is_date
from stook.core.tables.table import Piece


def dates_of(layout: TableLayout, piece: Piece) -> Ints | None:
    """Each row's date in days since 1970, or `END`; None if the table has no dates."""
    if layout.named("date"):
        return piece.dates(layout.named("date")[0])
    if not layout.named("doy", "month"):
        return _dates_in_headings(layout)
    years = _whole(layout, piece, "year", 1000, 9999)
    if layout.named("doy"):
        period = (years - 1970).astype("datetime64[Y]")
        days = _whole(layout, piece, "doy", 1, 366)
    else:
        months = _whole(layout, piece, "month", 1, 12)
        period = ((years - 1970) * 12 + months - 1).astype("datetime64[M]")
        days = np.where(months == END, END, _whole(layout, piece, "day", 1, 31))
    empty = (years == END) | (days == END)
    dates = period.astype("datetime64[D]") + (days - 1).astype("timedelta64[D]")
    if (wrong := (dates.astype(period.dtype) != period) & ~empty).any():
        at = int(wrong.argmax())
        raise piece.fault(at, layout.named("doy", "day")[0], f"{period[at]} has no day {days[at]}.")
    return np.where(empty, END, dates.astype(np.int64)).astype(np.int32)


def _dates_in_headings(layout: TableLayout) -> Ints | None:
    """The date of each column of values, if the table is wide by date."""
    headings = layout.named("value")
    if layout.named("days") or not all(map(is_date, headings)):
        return None
    try:
        return cells.dates(pa.array(headings), layout.table.dialect.dates)[:, None]
    except CellError as error:
        raise error.at(layout.table.place) from None


def days_of(layout: TableLayout, piece: Piece) -> Ints | None:
    """Each row's days after sowing, or `END`; None if the table has no such column."""
    return _whole(layout, piece, "days", -9999, 99999) if layout.named("days") else None


def time_of(dates: Ints | None, days: Ints | None) -> tuple[Ints, Coded]:
    """Each row's time, and its clock: its date if it has one."""
    throughout = np.zeros(1, np.int32)
    if days is None:
        return throughout + END if dates is None else dates, Coded(["date"], throughout)
    if dates is None:
        return days, Coded(["days"], throughout)
    undated = dates == END
    return np.where(undated, days, dates), Coded(["date", "days"], undated.astype(np.int32))


def _whole(layout: TableLayout, piece: Piece, role: Role, low: int, high: int) -> Ints:
    """A role's whole numbers, which must lie within limits; `END` for an empty cell."""
    column = layout.named(role)[0]
    values = piece.numbers(column)
    if (wrong := (values < low) | (values >= high + 1)).any():
        cause = f"{values[wrong][0]:g} is not between {low} and {high}."
        raise piece.fault(int(wrong.argmax()), column, cause)
    return np.where(np.isnan(values), END, np.floor(values)).astype(np.int32)
