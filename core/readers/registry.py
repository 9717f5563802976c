"""Which reader takes a file: a model's own format if one knows it, else the plain table."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from types import ModuleType

import pyarrow as pa

from stook.core.model.words import quoted
from stook.core.tables.cells import text_of
from stook.core.tables.encoding import Doubt
from stook.core.tables.formats import read_tables
from stook.core.tables.source import Source
from stook.core.tables.table import Piece, Pieces, Table

from . import known_tables, native
from .sheet import Sheet

PLAIN = "Table"


@dataclass(frozen=True)
class Found:
    format: str
    table: Table
    sheet: Sheet | None = None
    """What a model's own format says about the table."""
    several: bool = False
    """Whether it is one of a workbook's several sheets, whose names may be those of models."""


def read(source: Source) -> Iterator[Found]:
    for reader in native.READERS if source.frame is None else ():
        if reader.recognises(source):
            for sheet in _sheets(reader, source):
                yield Found(reader.NAME, _Held(source, sheet), sheet)
            return
    tables = read_tables(source, source.dialect)
    yield from (Found(PLAIN, table, several=len(tables) > 1) for table in tables)


def _sheets(reader: ModuleType, source: Source) -> Iterator[Sheet]:
    """With a note on the parts of a workbook that are in another format."""
    others = (
        known_tables.other_sheets(source, reader.is_header) if hasattr(reader, "is_header") else []
    )
    note = (
        f"left out the sheets {quoted(others)}, which are not in the format of {reader.NAME}. "
        "To import them, save them as a file of their own."
    )
    for sheet in reader.read(source):
        yield replace(sheet, notes=(*sheet.notes, note)) if others else sheet


class _Held(Table):
    """A sheet, seen as any other table."""

    def __init__(self, source: Source, sheet: Sheet) -> None:
        header = [column.name for column in sheet.columns]
        super().__init__(source.name, sheet.name, header, [""] * len(header), [], source.dialect)
        self.source, self.held = source, sheet.frame

    def doubt(self, name: str) -> Doubt | None:
        return self.source.doubt(name)

    def sample(self, column: str) -> list[str]:
        return [text_of(cell) for cell in self.held[column].dropna().head(5)]

    def holds_numbers(self, column: str) -> bool:
        return self.held[column].dtype.kind in "fiu"

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        arrays = {name: pa.chunked_array([self.held[name]]) for name in texts}
        columns = {name: array.combine_chunks() for name, array in arrays.items()}
        columns |= {name: pa.array(self.held[name].to_numpy()) for name in numbers}
        yield lambda: Piece(self, columns, self.held.index.to_numpy)
