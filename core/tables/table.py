"""A table of any size, whatever file it is in: its header, then its rows in pieces."""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END
from stook.core.model.errors import InputError, Remedy

from . import cells
from .cells import CellError, Coded, DateOrder, Decimal, Dialect, UnknownDateOrderError
from .encoding import Doubt
from .header import Row


def place_of(file: str, sheet: str) -> str:
    return f'{file}, sheet "{sheet}"' if sheet else file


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

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def fault(
        self, position: int, column: str | None, cause: str, remedy: Remedy | None = None
    ) -> InputError:
        return self.table.fault(int(self.rows()[position]), column, cause, remedy)

    def without(self, unwanted: Mask) -> "Piece":
        """The piece with these rows left out."""
        kept = pa.array(~unwanted)
        columns = {name: column.filter(kept) for name, column in self.columns.items()}
        return Piece(self.table, columns, lambda: self.rows()[~unwanted], self.share)

    @contextmanager
    def _cells(self, column: str) -> Iterator[pa.Array]:
        try:
            yield self.columns[column]
        except CellError as error:
            raise self.fault(error.position, column, error.cause, error.remedy) from None

    def names(self, column: str) -> Coded:
        if column not in self._names:
            self._names[column] = names = cells.coded(self.columns[column])
            for code, name in enumerate(names.texts):
                if not name.isascii() and (doubt := self.table.doubt(name)):
                    raise self.fault(names.first(code), column, *doubt)
        return self._names[column]

    def numbers(self, column: str, small: bool = False) -> Floats:
        """`small` numbers are known to have no thousands."""
        with self._cells(column) as given:
            plain = cells.without_thousands(given) if small else given
            return cells.numbers(plain, self.table.decimal, not self.table.stores_numbers)

    def dates(self, column: str) -> Ints:
        """Days since 1970; `END` for an empty cell."""
        with self._cells(column) as column_cells:
            try:
                return cells.dates(column_cells)
            except UnknownDateOrderError:
                return cells.dates(column_cells, self.table.date_order(column))


Pieces: TypeAlias = Iterator[Callable[[], Piece]]
"""Pieces in order, each yet to be parsed, so that several threads can share that work."""


class Table:
    """Each kind of file says how to get the pieces."""

    stores_numbers = False
    """Whether a column may mix numbers that are stored as such with ones typed as text."""

    def __init__(
        self,
        file: str,
        sheet: str,
        header: Sequence[str],
        units: Sequence[str],
        sample: Sequence[Row],
        dialect: Dialect,
        title: Row = (),
    ) -> None:
        self.file, self.sheet, self.dialect = file, sheet, dialect
        self.title = title
        """The cells above the header."""
        self.positions = {name: i for i, name in enumerate(header) if name}
        self.header = tuple(self.positions)
        """The columns that have a name."""
        self.units = {name: units[i] for name, i in self.positions.items() if units[i]}
        """From a row of units."""
        self._sample = sample
        self._orders: dict[str, DateOrder | None] = {}

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        """The named columns. Telling which will be read as numbers only makes it faster."""
        raise NotImplementedError

    @property
    def place(self) -> str:
        return place_of(self.file, self.sheet)

    def fault(
        self, row: int, column: str | None, cause: str, remedy: Remedy | None = None
    ) -> InputError:
        return InputError(self.place, cause, row, column, remedy)

    def doubt(self, name: str) -> Doubt | None:
        """A question, if the file's encoding leaves one of its names in doubt."""
        return None

    @functools.cached_property
    def decimal(self) -> Decimal | None:
        shown = cells.decimal_shown(cell for row in self._sample for cell in row)
        return shown or self.dialect.decimal

    def sample(self, column: str) -> list[str]:
        """The first few cells that hold something."""
        at = self.positions[column]
        return [row[at] for row in self._sample if at < len(row) and not cells.is_missing(row[at])]

    def tells_rows_apart(self, column: str) -> bool:
        """Whether each of the first rows has something else in this column."""
        return len(set(self.sample(column))) == self.sampled

    @property
    def sampled(self) -> int:
        """How many rows `sample` looks at."""
        return sum(map(any, self._sample))

    def holds_numbers(self, column: str) -> bool:
        """Whether most of the first cells are numbers, or all are empty."""
        sample = self.sample(column)
        return 2 * sum(map(cells.is_number, sample)) >= len(sample)

    def date_order(self, column: str) -> DateOrder | None:
        """What any of the column's dates shows, or else what the user said."""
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
        """A piece from rows of text."""
        at = self.positions
        arrays = {name: pa.array([row[at[name]] for row in rows], pa.string()) for name in columns}
        return Piece(self, arrays, numbers)
