"""Finding a known table in a file that a person saved, with any separator or as a workbook."""

import functools
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from stook.core.tables import cells, delimited, workbook
from stook.core.tables.grid import Grid
from stook.core.tables.header import SAMPLE_ROWS, Row, bare_unit
from stook.core.tables.lines import check_no_zeros
from stook.core.tables.source import Source

Names = frozenset[str]
"""The cells of a row, in lower case."""
IsHeader = Callable[[Names], bool]
_BETWEEN = re.compile(r'[\s,;|"]+')
_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d")


def holds(source: Source, is_header: IsHeader) -> bool:
    """Whether such a header stands near the top of the file, or of one of its sheets."""
    if not workbook.recognises(source):
        return any(map(is_header, _starts(source.head)))
    tops = (rows[:12] for rows in workbook.sheets(source).values())
    return any(_header_row(rows, is_header) is not None for rows in tops)


@functools.lru_cache(1)  # each reader in turn asks about the same file
def _starts(head: str) -> list[Names]:
    lines = head[:20_000].lower().splitlines()[:12]
    return [frozenset(_BETWEEN.split(line)) for line in lines]


def grids(
    source: Source, is_header: IsHeader, ragged: int = 0, units_above: bool = False
) -> Iterator[Grid]:
    """Yield the table of each sheet that has such a header.

    Rows may lack up to `ragged` cells at their end. Units stand below the header, or above it.
    """
    if workbook.recognises(source):
        sheets, separator = workbook.sheets(source), ""
    else:
        check_no_zeros(source.name, source.text)
        rows, separator = delimited.all_rows(source)
        sheets = {"": rows}
    for sheet, rows in sheets.items():
        if (at := _header_row(rows, is_header)) is None:
            continue
        names, below, body = _parts(rows, at)
        units = next(filter(any, reversed(rows[:at])), ()) if units_above else below
        lacking = ragged + len(list(itertools.takewhile(operator.not_, reversed(names))))
        yield Grid.of_rows(
            _with_date_order(source, [row for _, row in body]),
            names,
            [(n, [*row, *[""] * min(lacking, len(names) - len(row))]) for n, row in body],
            rows=[row for _, row in body],
            sheet=sheet,
            units=list(map(bare_unit, units)),
            separator=separator,
        )


def other_sheets(source: Source, is_header: IsHeader) -> list[str]:
    """Return the names of a workbook's sheets that hold something, but no such header."""
    book = workbook.sheets(source) if workbook.recognises(source) else {}
    return [name for name, rows in book.items() if rows and _header_row(rows, is_header) is None]


def _header_row(rows: Sequence[Row], is_header: IsHeader) -> int | None:
    words = (frozenset(_BETWEEN.split(" ".join(row).lower())) for row in rows[:SAMPLE_ROWS])
    return next((at for at, names in enumerate(words) if is_header(names)), None)


def _parts(rows: Sequence[Row], at: int) -> tuple[Row, Row, list[tuple[int, Row]]]:
    """Return the names in the row `at`, any row of units below it, and the numbered data."""
    names = list(rows[at])
    body = [
        (number, row)
        for number, row in enumerate(rows[at + 1 :], at + 2)
        if any(row) and row != rows[at] and not row[0].startswith(("# ", "```"))
    ]
    if body and all(len(row) == len(names) + 1 and row[-1] for _, row in body):
        names = ["", *names]  # R gives its row names no heading
    below = body.pop(0)[1] if len(body) > 1 and not any(map(_is_figure, body[0][1])) else ()
    return names, below, body


def _with_date_order(source: Source, rows: Sequence[Row]) -> Source:
    """Return the source with the order of day and month that a date in any column shows."""
    dated = {i for row in rows[:10] for i, cell in enumerate(row) if _DATE.match(cell)}
    order = cells.order_shown(row[i] for i in dated for row in rows if i < len(row))
    return replace(source, dialect=replace(source.dialect, dates=order)) if order else source


def _is_figure(cell: str) -> bool:
    return cells.is_number(cell) or cells.is_date(cell)
