"""The cells of a table that a model wrote, parsed all at once so that small files read fast."""

import csv
import functools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.block import END
from stook.core.model.errors import InputError

from . import cells
from .cells import CellError, DateOrder, Dialect
from .formats import UNSTATED
from .header import distinct, wrong_width
from .lines import Line, check_last_cells
from .source import NothingToImport, Source

# Fortran prints stars for a number too wide for its field; C runtimes spell NaN in many ways.
_NO_NUMBER = r"(?i)^(\*+|[-+]?(nan(\(\w+\))?|inf(inity)?|1\.#.*))$"
_MISSING = pa.array(cells.MISSING_SPELLINGS)
_FILLER = re.compile(r"(0|-9{2,5})(\.[09]*)?")
_QUOTED_OR_WORD = re.compile(r'"[^"]*"(?!\S)|\S+')


@dataclass(frozen=True)
class Grid:
    file: str
    names: tuple[str, ...]
    rows: Ints
    """Each row's number in the file."""
    cells: pa.Array
    """Text, row after row."""
    dialect: Dialect = UNSTATED
    """For what the cells don't show themselves."""

    @classmethod
    def of_rows(
        cls,
        file: str,
        names: Sequence[str],
        rows: Sequence[tuple[int, Sequence[str]]],
        dialect: Dialect = UNSTATED,
    ) -> "Grid":
        width, flat = len(names), list[str]()
        if not rows:
            raise NothingToImport(file, "it has column names but no rows.")
        for number, row in rows:
            if len(row) < width or any(row[width:]):
                raise InputError(file, wrong_width(row, width), number)
            flat += row[:width]
        numbers = np.array([number for number, _ in rows])
        return cls(file, _distinct(tuple(names)), numbers, pa.array(flat, pa.string()), dialect)

    @classmethod
    def of_lines(
        cls,
        source: Source,
        names: Sequence[str],
        lines: Sequence[Line],
        separator: str | None = None,
    ) -> "Grid":
        """Split at a separator, or else at blanks."""
        if grid := cls.if_regular(source.name, names, lines, separator):
            return replace(grid, dialect=source.dialect)
        rows = [(number, split(line, separator)) for number, line in lines]
        return cls.of_rows(source.name, names, rows, source.dialect)

    @classmethod
    def of_output(
        cls,
        source: Source,
        names: Sequence[str],
        lines: Sequence[Line],
        separator: str | None = None,
    ) -> "Grid":
        """As `of_lines`, for rows that a model wrote, and that therefore end alike."""
        check_last_cells(source.name, lines, len(names), separator)
        return cls.of_lines(source, names, lines, separator)

    @classmethod
    def if_regular(
        cls, file: str, names: Sequence[str], lines: Sequence[Line], separator: str | None = None
    ) -> "Grid | None":
        """Quickly, if every line has one cell a name and no quotation marks."""
        texts = [line.strip() if separator is None else line for _, line in lines]
        if not texts or any('"' in text for text in texts):
            return None
        if separator and all(text.rstrip().endswith(separator) for text in texts):
            ends_empty = texts[0].count(separator) < len(names)
            texts = texts if ends_empty else [text.rstrip()[:-1] for text in texts]
        array = pa.array(texts, pa.string())
        parts = (
            pc.split_pattern(array, separator) if separator else pc.ascii_split_whitespace(array)
        )
        if (np.diff(parts.offsets.to_numpy()) != len(names)).any():
            return None
        flat = pc.ascii_trim_whitespace(parts.values) if separator else parts.values
        return cls(file, _distinct(tuple(names)), np.array([n for n, _ in lines]), flat)

    def plus(self, columns: Mapping[str, str | Sequence[str]]) -> "Grid":
        """With those of these columns that it lacks. A single text stands in every row."""
        new = {name: texts for name, texts in columns.items() if name not in self}
        added = [[t] * len(self) if isinstance(t, str) else t for t in new.values()]
        flat = pa.array([text for row in zip(*added, strict=True) for text in row], pa.string())
        old = np.arange(len(self.cells)).reshape(len(self), -1)
        at = np.hstack([old, np.arange(len(flat)).reshape(len(self), len(new)) + old.size])
        joined = pa.concat_arrays([self.cells, flat]).take(at.ravel())
        return replace(self, names=(*self.names, *new), cells=joined)

    def where(self, rows: Mask) -> "Grid":
        kept = self.cells.filter(np.repeat(rows, len(self.names)))
        return replace(self, rows=self.rows[rows], cells=kept)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, pattern: str) -> str | None:
        """The first column that has such a name, in any letter case."""
        return next(filter(re.compile(pattern, re.IGNORECASE).fullmatch, self.names), None)

    def need(self, pattern: str, what: str = "") -> str:
        if name := self.find(pattern):
            return name
        raise InputError(self.file, f"it has no column {what or pattern}.")

    def fault(self, position: int, column: str | None, cause: str) -> InputError:
        return InputError(self.file, cause, int(self.rows[position]), column)

    def check(self, wrong: Mask, column: str, what: str) -> None:
        """Refuse the first wrong cell: `"366" is not a day of 2001.`"""
        if wrong.any():
            at = int(wrong.argmax())
            raise self.fault(at, column, f'"{self.text(column)[at][:60]}" is not {what}.')

    def _cells(self, *names: str) -> pa.Array:
        if names == self.names:
            return self.cells
        at = np.array([self.names.index(name) for name in names], int)
        return self.cells.take((np.arange(len(self))[:, None] * len(self.names) + at).ravel())

    @contextmanager
    def _placed(self, names: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            row, column = divmod(error.position, len(names))
            place = int(self.rows[row]), names[column]
            raise InputError(self.file, error.cause, *place, error.remedy) from None

    def text(self, name: str) -> list[str]:
        return list(self._cells(name).to_pylist())

    def labels(self, name: str) -> list[str]:
        """Text that names the row, and so may not be empty."""
        texts = self.text(name)
        if "" in texts:
            raise self.fault(texts.index(""), name, "the cell is empty.")
        return [
            text[:-2] if text[-2:] == ".0" and text[:-2].isdecimal() else text for text in texts
        ]

    def numeric(self, without: Collection[str | None] = ()) -> list[str]:
        """The columns that aren't all words or dates."""
        first = self.cells[: len(self.names)].to_pylist()
        named = (pair for pair in zip(self.names, first, strict=True) if pair[0] not in without)
        return [n for n, cell in named if n and (cells.is_number(cell) or self._holds_numbers(n))]

    def _holds_numbers(self, name: str) -> bool:
        texts = [text for text in self._cells(name).unique().to_pylist() if not _is_absent(text)]
        return not texts or any(map(cells.is_number, texts))

    def holds_words(self, name: str) -> bool:
        """Whether its only numbers stand for "no text", as DSSAT's -99 and APSIM's 0.000 do."""
        texts = set(self.text(name))
        words = {text for text in texts if not cells.is_number(text)}
        fillers = set(filter(_FILLER.fullmatch, texts))
        return texts == words | fillers and any(text[:1].isalpha() for text in words)

    def numbers(self, *names: str) -> Floats:
        """(rows, names), with NaN for what is missing."""
        texts = self._cells(*names)
        texts = pc.if_else(pc.is_in(texts, _MISSING), None, texts)
        try:
            values = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
            parsed = pa.array(np.where(np.isinf(values), np.nan, values))
        except pa.ArrowInvalid:
            parsed = pc.if_else(pc.match_substring_regex(texts, _NO_NUMBER), None, texts)
        with self._placed(names):
            values = cells.numbers(parsed, self.dialect.decimal)
        return np.array(values).reshape(len(self), len(names))

    def number(self, name: str) -> Floats:
        return self.numbers(name)[:, 0]

    def dates(self, name: str, order: DateOrder | None = None) -> Floats:
        """Days since 1970, with NaN for an empty cell."""
        texts = self._cells(name)
        with self._placed([name]):
            days = cells.dates(texts, order or self.dialect.dates)
        return np.where(days == END, np.nan, days)

    def calendar(self, year: str, month: str, day: str, years: Floats | None = None) -> Floats:
        """Days since 1970, from three columns. `years` stands in for what the first says."""
        written, months, days = self.numbers(year, month, day).T
        years = written if years is None else years
        self.check(~((years >= 1) & (years <= 9999)), year, "a year")
        self.check(~((months >= 1) & (months <= 12)), month, "a month")
        periods = ((years - 1970) * 12 + months - 1).astype(int).astype("datetime64[M]")
        bounds = periods, periods + np.timedelta64(1, "M")
        first, after = (bound.astype("datetime64[D]").astype(int) for bound in bounds)
        self.check(~((days >= 1) & (first + days <= after)), day, "a day of that month")
        return np.floor(first + days - 1)  # type: ignore[no-any-return]


def separator_of(header: str) -> str:
    return max(",;\t", key=header.count)


def split(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return line.split() if separator is None else list(map(str.strip, line.split(separator)))
    if separator is None:
        return [word.strip('"') for word in _QUOTED_OR_WORD.findall(line)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
    except csv.Error:
        return [line]


@functools.lru_cache(64)
def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    return distinct([cells.tidy(name) for name in names])


def _is_absent(text: str) -> bool:
    return cells.is_missing(text) or bool(re.match(_NO_NUMBER, text))
