"""Spreadsheets: Excel's .xlsx, .xlsb and .xls, and OpenDocument."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from typing import IO
from xml.etree import ElementTree

import numpy as np
import python_calamine

from stook.core.model.errors import InputError

from .cells import Stored, text_of
from .header import SAMPLE_ROWS, Header, Row, find_header
from .source import MAX_WHOLE, NothingToImport, Source, remembered
from .table import Pieces, Table
from .workbook_gaps import TooSparseError, without_gaps

Merged = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell, each as row and column from 0."""
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MAX_CELLS = 30_000_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


def recognises(source: Source) -> bool:
    if not source.start.startswith(b"PK"):
        return source.start.startswith(b"\xd0\xcf\x11\xe0")
    try:
        with zipfile.ZipFile(source.path) as archive:
            names, size = archive.namelist(), sum(i.file_size for i in archive.infolist())
    except _DAMAGE:
        raise InputError(source.name, "this zip or Excel file is damaged or cut short.") from None
    is_workbook = bool({"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.intersection(names))
    if is_workbook and size > MAX_WHOLE:
        raise InputError(source.name, f"it unpacks to over {MAX_WHOLE // 10**9} GB. Save as CSV.")
    return is_workbook


@remembered(1)  # recognising a workbook takes reading it
def sheets(source: Source) -> dict[str, list[Row]]:
    """Each sheet's cells as text; an empty list for an empty row.

    A cell merged over several rows stands in each of them.
    """
    try:
        with _compact(source) or source.path.open("rb") as file:
            book = python_calamine.CalamineWorkbook.from_filelike(file)
            merged = _merged_if_opendocument(file)
        return {name: _cells(book, name, merged) for name in book.sheet_names}
    except TooSparseError:
        cause = f"a sheet spans over {_MAX_CELLS:,} cells. Save it as CSV."
        raise InputError(source.name, cause) from None
    except (python_calamine.CalamineError, SyntaxError, *_DAMAGE) as error:
        raise InputError(source.name, f"this workbook can't be read ({error}).") from None


def _compact(source: Source) -> IO[bytes] | None:
    """Return a copy of the workbook with its long gaps closed, or None if it has none."""
    if not source.start.startswith(b"PK"):
        return None
    with zipfile.ZipFile(source.path) as archive:
        return without_gaps(archive, _MAX_CELLS)


def _merged_if_opendocument(file: IO[bytes]) -> dict[str, list[Merged]] | None:
    """Return an OpenDocument's cells merged over rows, by sheet, which the library doesn't tell."""
    content = zipfile.Path(file, "content.xml") if zipfile.is_zipfile(file) else None
    if not (content and content.exists()):
        return None
    if not re.search(rb'number-rows-spanned="(?!1")', xml := content.read_bytes()):
        return {}
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    return {table.get(f"{_TABLE}name", ""): list(_merged(table)) for table in tables}


def _merged(sheet: ElementTree.Element) -> Iterator[Merged]:
    top = 0
    for row in sheet.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            if (height := _count(cell, "rows-spanned")) > 1:
                yield (top, left), (top + height - 1, left + _count(cell, "columns-spanned") - 1)
            left += _count(cell, "columns-repeated")
        top += _count(row, "rows-repeated")


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _cells(
    book: python_calamine.CalamineWorkbook, name: str, merged: dict[str, list[Merged]] | None
) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merged is None)
    if sheet.total_height * sheet.total_width > _MAX_CELLS:
        raise TooSparseError
    rows = [
        [] if row.count("") == len(row) else [_text(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    ranges = sheet.merged_cell_ranges if merged is None else merged.get(name, [])
    for (top, left), (bottom, _) in ranges:
        for row in filter(None, rows[top + 1 : bottom + 1]):
            row[left : left + 1] = rows[top][left : left + 1] or [""]
    return list(rows)


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return text_of(cell).strip()
    text = text_of(cell)
    # A number must not read as 1.234 does in a table with decimal commas.
    return Stored(f"{text}0") if text[-4:-3] == "." else text


def read(source: Source) -> list[Table]:
    """Return a table for each sheet that has a row of column names."""
    tables: list[Table] = [
        _Worksheet(source, name, header, rows[header.end :])
        for name, rows in sheets(source).items()
        if (header := find_header(rows[:SAMPLE_ROWS])) and sum(map(bool, header.names)) > 1
    ]
    if not tables:
        raise NothingToImport(source.name, "no sheet has a table with a row of column names.")
    return tables


class _Worksheet(Table):
    stores_numbers = True

    def __init__(self, source: Source, sheet: str, header: Header, rows: list[Row]) -> None:
        filled = list(filter(None, rows))
        super().__init__(source, header.names, filled, sheet, header.units, header.title)
        self.numbers = np.flatnonzero(list(map(bool, rows))) + header.end + 1

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        yield lambda: self.piece_of(self.rows, lambda: self.numbers, [*texts, *numbers])
