"""Spreadsheets: Excel's .xlsx, .xlsb and .xls, and OpenDocument."""

import zipfile
from collections.abc import Collection, Iterator

import numpy as np
import python_calamine

from ..errors import InputError
from .cells import Dialect, text_of
from .header import SAMPLE_ROWS, Header, Row, find_header
from .others import remembered
from .sheet import MAX_WHOLE, NothingToImport, Source
from .table import Pieces, Table

_MAX_CELLS = 30_000_000


def recognises(source: Source) -> bool:
    if not source.start.startswith(b"PK"):
        return source.start.startswith(b"\xd0\xcf\x11\xe0")
    try:
        with zipfile.ZipFile(source.path) as archive:
            names, size = archive.namelist(), sum(i.file_size for i in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise InputError(source.name, "this zip or Excel file is damaged or cut short.") from None
    is_workbook = bool({"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.intersection(names))
    if is_workbook and size > MAX_WHOLE:
        raise InputError(source.name, f"it unpacks to over {MAX_WHOLE // 10**9} GB. Save as CSV.")
    return is_workbook


@remembered(1)  # recognising a workbook takes reading it
def grids(source: Source) -> dict[str, list[Row]]:
    """Each sheet's cells as text. A cell merged over several rows stands in each of them."""
    try:
        with source.path.open("rb") as file:
            book = python_calamine.CalamineWorkbook.from_filelike(file)
        return {name: _cells(source, book, name) for name in book.sheet_names}
    except python_calamine.CalamineError as error:
        raise InputError(source.name, f"this workbook can't be read ({error}).") from None


def _cells(source: Source, book: python_calamine.CalamineWorkbook, name: str) -> list[Row]:
    is_excel = b"opendocument" not in source.start[:100]
    sheet = book.get_sheet_by_name(name, load_merged_cells=is_excel)
    if sheet.total_height * sheet.total_width > _MAX_CELLS:
        cause = f'the sheet "{name}" spans over {_MAX_CELLS:,} cells. Save it as CSV.'
        raise InputError(source.name, cause)
    rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return list(rows)


def _text(cell: object) -> str:
    text = text_of(cell).strip()
    # A number must not read as 1.234 does in a table with decimal commas.
    return f"{text}0" if isinstance(cell, float) and text[-4:-3] == "." else text


def read(source: Source, dialect: Dialect) -> Iterator[Table]:
    sheets = {
        name: (header, rows)
        for name, rows in grids(source).items()
        if (header := find_header(rows[:SAMPLE_ROWS])) and sum(map(bool, header.names)) > 1
    }
    if not sheets:
        raise NothingToImport(source.name, "no sheet has a table with a row of column names.")
    for name, (header, rows) in sheets.items():
        yield _Worksheet(source.name, name, header, rows[header.end :], dialect)


class _Worksheet(Table):
    def __init__(
        self, file: str, sheet: str, header: Header, rows: list[Row], dialect: Dialect
    ) -> None:
        super().__init__(file, sheet, header.names, header.units, rows[:SAMPLE_ROWS], dialect)
        self.rows, self.numbers = rows, np.arange(len(rows)) + header.end + 1

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        yield lambda: self.piece_of(self.rows, lambda: self.numbers, [*texts, *numbers])
