"""When a row's value holds: a date, however its columns spell it, or days after sowing."""

import numpy as np
import pyarrow as pa

from stook.core.importing.study.layout.table_layout import TableLayout
from stook.core.model.arrays import Floats, Ints
from stook.core.model.block import END
from stook.core.readers.sheet import Role
from stook.core.tables import cells
from stook.core.tables.cells import CellError, Coded, is_date
from stook.core.tables.days import from_parts
from stook.core.tables.table import Piece


def dates_of(layout: TableLayout, piece: Piece) -> Ints | None:
    """Each row's date in days since 1970, or `END`; None if the table has no dates."""
    if layout.named("date"):
        return piece.dates(layout.named("date")[0])
    if not layout.named("doy", "month"):
        return _dates_in_headings(layout)
    years = _whole(layout, piece, "year", 1000, 9999)
    if layout.named("doy"):
        months, days = None, _whole(layout, piece, "doy", 1, 366)
    else:
        months, days = _whole(layout, piece, "month", 1, 12), _whole(layout, piece, "day", 1, 31)
    dates = from_parts(years, days, months)
    empty = np.isnan(years + days if months is None else years + months + days)
    if (wrong := np.isnan(dates) & ~empty).any():
        at = int(wrong.argmax())
        period = f"{years[at]:.0f}" + ("" if months is None else f"-{months[at]:02.0f}")
        raise piece.fault(at, layout.named("doy", "day")[0], f"{period} has no day {days[at]:.0f}.")
    return _as_times(dates)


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
    return _as_times(_whole(layout, piece, "days", -9999, 99999)) if layout.named("days") else None


def time_of(dates: Ints | None, days: Ints | None) -> tuple[Ints, Coded]:
    """Each row's time, and its clock: its date if it has one."""
    throughout = np.zeros(1, np.int32)
    if days is None:
        return throughout + END if dates is None else dates, Coded(["date"], throughout)
    if dates is None:
        return days, Coded(["days"], throughout)
    undated = dates == END
    return np.where(undated, days, dates), Coded(["date", "days"], undated.astype(np.int32))


def _whole(layout: TableLayout, piece: Piece, role: Role, low: int, high: int) -> Floats:
    """A role's whole numbers, which must lie within limits; NaN for an empty cell."""
    column = layout.named(role)[0]
    values = piece.numbers(column)
    if (wrong := (values < low) | (values >= high + 1)).any():
        cause = f"{values[wrong][0]:g} is not between {low} and {high}."
        raise piece.fault(int(wrong.argmax()), column, cause)
    return np.floor(values)


def _as_times(days: Floats) -> Ints:
    return np.where(np.isnan(days), END, days).astype(np.int32)
