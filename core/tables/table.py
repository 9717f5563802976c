"""A table of any size, whatever file it is in: its header, then its rows in pieces."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END
from stook.core.model.errors import InputError, Place, Remedy

from . import cells
from .cells import CellError, Coded, DateOrder, Decimal, UnknownDateOrderError
from .header import SAMPLE_ROWS, Row
from .source import Source


@dataclass(frozen=True)
class Piece:
    """Some of a table's rows. A cell that is not what it should be raises `InputError`."""

    table: "Table"
    columns: dict[str, pa.Array]
    rows: Callable[[], Ints]
    """Each row's number in the file; in a large file it takes some counting."""
    share: float = 1
    """How much of the file has been read with this piece."""
    _names: dict[str, Coded] = field(default_factory=dict)
    _wholes: dict[str, Ints | None] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def fault(
        self,
        position: int,
        column: str | None,
        cause: str,
        remedy: Remedy | None = None,
        value: str | None = None,
    ) -> InputError:
        """Return an error that is placed at this piece's row `position`, counted from 0."""
        return self.table.fault(int(self.rows()[position]), column, cause, remedy, value)

    def check(self, wrong: Mask, column: str, what: str) -> None:
        """Refuse the first wrong cell of a column: `"366" is not a day of that year.`"""
        if wrong.any():
            at = int(wrong.argmax())
            text = cells.text_of(self.columns[column][at].as_py())
            raise self.fault(at, column, f"is not {what}.", value=text[:60])

    def without(self, unwanted: Mask) -> Self:
        """Return the piece with these rows left out."""
        kept = pa.array(~unwanted)
        columns = {name: column.filter(kept) for name, column in self.columns.items()}
        rows = self.rows
        return replace(self, columns=columns, rows=lambda: rows()[~unwanted], _names={}, _wholes={})

    @contextmanager
    def _cells(self, column: str) -> Iterator[pa.Array]:
        """Give a column's cells, and place any fault that is found in them."""
        try:
            yield self.columns[column]
        except CellError as e:
            raise self.fault(e.position, column, e.cause, e.remedy, e.value) from None

    def names(self, column: str) -> Coded:
        """Return a column as names, refusing one that the file's encoding leaves in doubt."""
        if column not in self._names:
            self._names[column] = names = cells.coded(self.columns[column])
            for code, name in enumerate(names.texts):
                if not name.isascii() and (doubt := self.table.source.doubt(name)):
                    raise self.fault(names.first(code), column, *doubt)
        return self._names[column]

    def whole_numbers(self, column: str) -> Ints | None:
        """Return a column as integers, if row after row has another: texts would then cost most."""
        if column not in self._wholes:
            given = self.columns[column]
            many = len({text for text in map(str, given[:40].to_pylist()) if text.isdecimal()}) > 20
            self._wholes[column] = cells.whole_numbers(given) if many else None
        return self._wholes[column]

    def numbers(self, column: str, small: bool = False) -> Floats:
        """Return a column as floats, NaN where missing. `small` ones never have thousands."""
        with self._cells(column) as given:
            plain = cells.without_thousands(given) if small else given
            return cells.numbers(plain, self.table.decimal, not self.table.stores_numbers)

    def dates(self, column: str, order: DateOrder | None = None) -> Ints:
        """Return days since 1970, `END` for an empty cell. `order` is the format's own, if any."""
        with self._cells(column) as column_cells:
            try:
                return cells.dates(column_cells, order)
            except UnknownDateOrderError:
                return cells.dates(column_cells, self.table.date_order(column))


Pieces: TypeAlias = Iterator[Callable[[], Piece]]
"""Pieces in order, each yet to be parsed, so that several threads can share that work."""


class Table:
    """A header, and rows that each kind of file gives in its own way, through `pieces`.

    Args:
        source: The file.
        header: A name for every column, "" where it has none.
        rows: The first rows as text, or all of them if they are at hand.
        sheet: What tells it from the file's other tables.
        units: The cells of a row of units.
        title: The cells above the header.
        separator: What parts the cells, in a text file.
    """

    stores_numbers = False
    """Whether a column may mix numbers that are stored as such with ones typed as text."""

    def __init__(
        self,
        source: Source,
        header: Sequence[str],
        rows: Sequence[Row] = (),
        sheet: str = "",
        units: Row = (),
        title: Row = (),
        separator: str = "",
    ) -> None:
        self.source, self.file, self.dialect = source, source.name, source.dialect
        self.rows, self.sheet, self.title, self.separator = rows, sheet, title, separator
        self.positions = {name: i for i, name in enumerate(header) if name}
        self.header = tuple(self.positions)
        """The columns that have a name."""
        self.units = {n: unit for n, unit in zip(header, units, strict=False) if n and unit}
        self._orders: dict[str, DateOrder | None] = {}

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        """Yield the named columns. Telling which will be read as numbers only makes it faster."""
        raise NotImplementedError

    def arrays(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        """As `pieces`, but an array's columns keep its dimensions, and broadcast."""
        return self.pieces(texts, numbers)

    @property
    def place(self) -> Place:
        return Place(self.file, self.sheet)

    def fault(
        self,
        row: int,
        column: str | None,
        cause: str,
        remedy: Remedy | None = None,
        value: str | None = None,
    ) -> InputError:
        """Return an error that is placed at the row with this number in the file."""
        return InputError(self.place, cause, row, column, remedy, value)

    @functools.cached_property
    def decimal(self) -> Decimal | None:
        """The decimal mark that the cells of any column show, or else what the user said.

        Failing both, semicolons are what spreadsheets save where the comma is the decimal mark.
        """
        mark = cells.decimal_shown(self._texts()) or self.dialect.decimal
        if mark or self.separator != ";":
            return mark
        return "comma" if any("," in t and cells.is_number(t) for t in self._texts()) else None

    def _texts(self) -> Iterable[str]:
        return (cell for row in self.rows for cell in row)

    def sample(self, column: str) -> list[str]:
        """Return the column's first few cells that hold something."""
        at, rows = self.positions[column], self.rows[:SAMPLE_ROWS]
        return [row[at] for row in rows if at < len(row) and not cells.is_missing(row[at])]

    def tells_rows_apart(self, column: str) -> bool:
        """Whether each of the first rows has something else in this column."""
        return len(set(self.sample(column))) == self.sampled

    @property
    def sampled(self) -> int:
        """How many rows `sample` looks at."""
        return sum(map(any, self.rows[:SAMPLE_ROWS]))

    def holds_numbers(self, column: str) -> bool:
        """Whether most of the first cells are numbers, or all are empty."""
        sample = self.sample(column)
        return 2 * sum(map(cells.is_number, sample)) >= len(sample)

    def holds_names_later(self, column: str) -> bool:
        """Whether a column that is empty in the first rows goes on with words, and no numbers."""
        if self.sample(column):
            return False
        try:
            first = [piece() for piece in itertools.islice(self.pieces([column], []), 1)]
        except InputError:  # prose, such as a README; a real table's fault is told when it is read
            return False
        texts = [t for piece in first for t in piece.names(column).texts if not cells.is_missing(t)]
        return bool(texts) and not any(map(cells.is_number, texts))

    def date_order(self, column: str) -> DateOrder | None:
        """Return the order that any of the column's dates shows, or else what the user said."""
        if column not in self._orders:
            shown = (cells.order_shown(p().names(column).texts) for p in self.pieces([column], []))
            self._orders[column] = next(filter(None, shown), self.dialect.dates)
        return self._orders[column]

    def frame(
        self,
        numbers: Collection[str] = (),
        dates: Collection[str] = (),
        texts: Collection[str] | None = None,
    ) -> pd.DataFrame:
        """All rows, indexed by their number in the file. By default all other columns are text.

        Missing numbers are NaN, missing dates NaT, and empty text is "".
        """
        if texts is None:
            texts = [name for name in self.header if name not in numbers and name not in dates]
        wanted = {*texts, *numbers, *dates}
        frames = []
        for parse in self.pieces([*texts, *dates], numbers):
            piece, blank = parse(), np.array(True)
            columns: dict[str, object] = {}
            for name in (name for name in self.header if name in wanted):
                if name in numbers:
                    columns[name] = values = piece.numbers(name)
                    blank = blank & np.isnan(values)
                elif name in dates:
                    days = piece.dates(name)
                    stamps = days.astype("datetime64[D]").astype("datetime64[s]")
                    columns[name] = np.where(days == END, np.datetime64("NaT", "s"), stamps)
                    blank = blank & (days == END)
                else:
                    names = piece.names(name)
                    columns[name] = pd.array(names.texts, "str").take(names.codes)
                    blank = blank & np.array([not text for text in names.texts], bool)[names.codes]
            frames.append(pd.DataFrame(columns, pd.Index(piece.rows(), name="row"))[~blank])
        if not sum(map(len, frames)):
            raise InputError(self.place, "it has column names but no rows.")
        return pd.concat(frames)

    def piece_of(
        self, rows: Sequence[Row], numbers: Callable[[], Ints], columns: Collection[str]
    ) -> Piece:
        """Return a piece with these columns of rows of text, whose row numbers are `numbers`."""
        at = self.positions
        arrays = {name: pa.array([row[at[name]] for row in rows], pa.string()) for name in columns}
        return Piece(self, arrays, numbers)


class ArrowTable(Table):
    """A table that is whole in memory, as a reader of a model's format builds it.

    `arrays` are its columns, and `numbers` gives each row's number in the file.
    """

    def __init__(
        self,
        source: Source,
        header: Sequence[str],
        arrays: Iterable[pa.Array],
        numbers: Callable[[], Ints],
        **rest: Any,
    ) -> None:
        super().__init__(source, header, **rest)
        self.columns, self.numbers = dict(zip(header, arrays, strict=True)), numbers

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        columns = {name: self.columns[name] for name in (*texts, *numbers)}
        yield lambda: Piece(self, columns, self.numbers)

    def sample(self, column: str) -> list[str]:
        given = self.columns[column]
        filled = np.flatnonzero(~np.asarray(given.is_null(nan_is_null=True)))
        return list(map(cells.text_of, given.take(filled[:5]).to_pylist()))

    def holds_numbers(self, column: str) -> bool:
        kind = self.columns[column].type
        return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))

    def _texts(self) -> Iterable[str]:
        if self.rows:  # they alone tell which of a workbook's cells were stored as numbers
            return super()._texts()
        columns = (column for column in self.columns.values() if column.type == pa.string())
        return (text for column in columns for text in column.unique().to_pylist())
