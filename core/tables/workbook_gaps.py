"""Closing the empty space before a workbook's stray cells.

The library holds a sheet as one rectangle, so a cell at XFD1048576 would take 500 GB.
"""

import functools
import io
import re
import string
import zipfile
from collections.abc import Iterable

_ROW_GAP, _COLUMN_GAP = 1000, 100
"""What is left of a longer run of empty rows or columns."""
_SPARSE = 1_000_000
"""A sheet is left as it is unless it spans this many more cells than it fills."""
_WORKSHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_PLACE = re.compile(rb'(<(?:\w+:)?(?:c|row) (?:[^>]*? )?r=")([A-Z]*)(\d+)')
_EMPTY_CELL = rb"<table:table-cell(?![^>]*value)[^>]*/>"
_EMPTY_ROWS = re.compile(
    rb'(?<=number-rows-repeated=")\d{4,}(?="[^>]*>(?:\s*'
    + _EMPTY_CELL
    + rb")*\s*</table:table-row)"
)
_EMPTY_COLUMNS = re.compile(
    rb'(<table:table-cell(?![^>]*value)[^>]*number-columns-repeated=")\d{3,}(?="[^>]*/>)'
)


class TooSparseError(ValueError):
    """Cells are strewn over more of a sheet than can be held."""


def without_gaps(book: zipfile.ZipFile, most_cells: int) -> io.BytesIO | None:
    """A copy of an .xlsx or .ods file with its gaps shortened; None if it has none."""
    changed = {}
    for name in book.namelist():
        if name == "content.xml" or _WORKSHEET.fullmatch(name):
            xml = book.read(name)
            closed = _closed_ods(xml) if name == "content.xml" else _closed_xlsx(xml, most_cells)
            changed.update({name: closed} if closed != xml else {})
    if not changed:
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
        for name in dict.fromkeys(book.namelist()):
            archive.writestr(name, changed.get(name) or book.read(name))
    copy.seek(0)
    return copy


def _closed_ods(xml: bytes) -> bytes:
    """OpenDocument writes a gap as one empty row or cell, and how often it repeats."""
    xml = _EMPTY_ROWS.sub(b"%d" % _ROW_GAP, xml)
    return _EMPTY_COLUMNS.sub(rb"\g<1>%d" % _COLUMN_GAP, xml)


def _closed_xlsx(xml: bytes, most_cells: int) -> bytes:
    """Excel writes each cell with its place."""
    if _span_at_most(xml) < _SPARSE + len(xml) / 10:  # a cell takes some 30 bytes
        return xml
    letters, digits, filled = set[bytes](), set[bytes](), 0
    for cell in _FILLED.finditer(xml):
        letters.add(cell[1])
        digits.add(cell[2])
        filled += 1
    columns, rows = set(map(_column_number, letters)), set(map(int, digits))
    if max(columns, default=0) * max(rows, default=0) < filled + _SPARSE:
        return xml
    new_columns, new_rows = _closed(columns, _COLUMN_GAP), _closed(rows, _ROW_GAP)
    if max(new_columns.values()) * max(new_rows.values()) > most_cells:
        raise TooSparseError

    def moved(place: re.Match[bytes]) -> bytes:
        column, row = _column_number(place[2]), int(place[3])
        name = _column_name(new_columns.get(column, column))
        return b"%s%s%d" % (place[1], name, new_rows.get(row, row))

    return _PLACE.sub(moved, xml)


def _span_at_most(xml: bytes) -> int:
    """Quickly, from the last cell's row and the longest name of a column."""
    last = re.search(rb"\d+", xml[max(xml.rfind(b' r="'), 0) :][:20])
    letters = max(map(len, re.findall(rb' r="([A-Z]{2,3})', xml)), default=1)
    return int(last[0] if last else 0) * _column_number(b"Z" * letters)


def _closed(numbers: Iterable[int], gap: int) -> dict[int, int]:
    """
    >>> _closed([1, 2, 900, 901], gap=10)
    {1: 1, 2: 2, 900: 12, 901: 13}
    """
    moved, old, new = {}, 0, 0
    for number in sorted(numbers):
        old, new = number, new + min(number - old, gap)
        moved[old] = new
    return moved


def _column_number(name: bytes) -> int:
    return functools.reduce(lambda number, letter: 26 * number + letter - ord("@"), name, 0)


def _column_name(number: int) -> bytes:
    """
    >>> _column_name(_column_number(b"XFD")), _column_name(26), _column_name(0)
    (b'XFD', b'Z', b'')
    """
    if not number:
        return b""
    before, last = divmod(number - 1, 26)
    return _column_name(before) + string.ascii_uppercase[last].encode()
