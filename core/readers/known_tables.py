"""Finding a known table in a file that a person saved, with any separator or as a workbook."""

import functools
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from stook.core.tables import cells, workbook
from stook.core.tables.formats import grids
from stook.core.tables.grid import Grid
from stook.core.tables.header import SAMPLE_ROWS, Row, bare_unit
from stook.core.tables.lines import check_no_zeros
from stook.core.tables.source import Source
from stook.core.tables.table import place_of

Names = frozenset[str]
"""The cells of a row, in lower case."""
_BETWEEN = re.compile(r'[\s,;|"]+')
_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d")


@dataclass(frozen=True)
class Saved:
    sheet: str
    grid: Grid
    units: dict[str, str]
    """From a row below the header."""
    above: dict[str, str]
    """The row above the header, where AgMIP puts the units."""
    widths: list[int]
    """How many cells each row has in the file."""


def holds(source: Source, is_header: Callable[[Names], bool]) -> bool:
    return any(map(is_header, _top(source)))


@functools.lru_cache(1)  # each reader in turn asks about the same file
def _starts(head: str) -> list[Names]:
    lines = head[:20_000].lower().splitlines()[:12]
    return [frozenset(_BETWEEN.split(line)) for line in lines]


def _top(source: Source) -> list[Names]:
    if not workbook.recognises(source):
        return _starts(source.head)
    return [_names(row) for rows in grids(source).values() for row in rows[:12]]


def _names(row: Row) -> Names:
    return frozenset(_BETWEEN.split(" ".join(row).lower()))


def tables(source: Source, is_header: Callable[[Names], bool], ragged: int = 0) -> Iterator[Saved]:
    """Each sheet that has such a header. Rows may lack up to `ragged` cells at their end."""
    if not workbook.recognises(source):
        check_no_zeros(source.name, source.text)
    for sheet, rows in grids(source).items():
        if (at := _header_row(rows, is_header)) is not None:
            yield _table(source, sheet, rows, at, ragged)


def other_sheets(source: Source, is_header: Callable[[Names], bool]) -> list[str]:
    """Those of a workbook that hold something, but no such header."""
    book = grids(source) if workbook.recognises(source) else {}
    return [name for name, rows in book.items() if rows and _header_row(rows, is_header) is None]


def _header_row(rows: Sequence[Row], is_header: Callable[[Names], bool]) -> int | None:
    return next((i for i, row in enumerate(rows[:SAMPLE_ROWS]) if is_header(_names(row))), None)


def _table(source: Source, sheet: str, rows: Sequence[Row], at: int, ragged: int) -> Saved:
    names = list(rows[at])
    body = [
        (number, row)
        for number, row in enumerate(rows[at + 1 :], at + 2)
        if any(row) and row != rows[at] and not row[0].startswith(("# ", "```"))
    ]
    if body and all(len(row) == len(names) + 1 and row[-1] for _, row in body):
        names = ["", *names]  # R gives its row names no heading
    ragged += len(list(itertools.takewhile(operator.not_, reversed(names))))
    below = body.pop(0)[1] if len(body) > 1 and not any(map(_is_figure, body[0][1])) else ()
    widths = [len(row) for _, row in body]
    body = [(n, [*row, *[""] * min(ragged, len(names) - len(row))]) for n, row in body]
    above = next(filter(any, reversed(rows[:at])), ())
    # One date that shows the order of day and month settles all the columns.
    dated = {i for _, row in body[:10] for i, cell in enumerate(row) if _DATE.match(cell)}
    order = cells.order_shown(row[i] for i in dated for _, row in body if i < len(row))
    dialect = replace(source.dialect, dates=order or source.dialect.dates)
    grid = Grid.of_rows(place_of(source.name, sheet), names, body, dialect)
    return Saved(sheet, grid, _by_name(grid, below), _by_name(grid, above), widths)


def _by_name(grid: Grid, row: Row) -> dict[str, str]:
    pairs = zip(grid.names, row, strict=False)
    return {name: unit for name, cell in pairs if (unit := bare_unit(cell))}


def _is_figure(cell: str) -> bool:
    return cells.is_number(cell) or cells.is_date(cell)
