"""The study's cases: one number, in natural order, for all the mentions of a simulated case."""

import functools
import math
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from natsort import index_natsorted

from stook.core.compute.arrays import filled
from stook.core.compute.kernel import in_slices, on_all_cores
from stook.core.importing.study.names import name_key
from stook.core.importing.study.rows.case_keys import CASE, CaseBook, Mentions
from stook.core.importing.study.rows.keys import Distinct, narrowest
from stook.core.model.arrays import Ints, Mask
from stook.core.model.errors import StookError
from stook.core.model.studies.design import ONLY_CASE
from stook.core.model.studies.levels import combined, first_rows, level_text, natural_order
from stook.core.readers.plain.factors import COORDINATES

MAX_CASES = 100_000_000
MAX_LABELS = 2_000_000
"""Of cases that are told apart by their labels alone."""
_GRID = 10_000
"""So many cases with coordinates need them in their labels."""
_IN_MEMORY = 50_000_000
"""Mentions."""


@dataclass(frozen=True, eq=False)
class Cases:
    """The simulated cases, numbered from 0."""

    book: CaseBook
    tables: list[Mentions]
    count: int
    codes: dict[str, Ints]
    """By part: each case's level in the book."""
    naming: tuple[str, ...]
    """The parts that spell the labels; none if they are `stored`."""
    stored: pa.Array | None
    of_mention: Ints
    """Each mention's case, or −1 where that takes matching."""

    def labels(self, cases: Ints | Sequence[int], folded: bool = False) -> pa.Array:
        cases = np.asarray(cases, np.int64)
        if self.stored is None:
            return self.book.labels({part: self.codes[part][cases] for part in self.naming}, folded)
        labels = self.stored.take(cases)
        return pa.array(map(name_key, labels.to_pylist()), labels.type) if folded else labels

    def label(self, case: int) -> str:
        return str(self.labels([case])[0].as_py())

    def having(self, origin: str) -> Mask:
        """Which cases are simulated in a table with this mark of its `Origin`."""
        marked = np.zeros(self.count + 1, bool)
        tables = [table for table in self.tables if table.simulated.any()]
        if all(getattr(table.origin, origin) for table in tables):
            return ~marked[:-1]
        for table in (table for table in tables if getattr(table.origin, origin)):
            marked[self.of_mention[table.where][table.simulated.ravel()]] = True
        return marked[:-1]

    def factor(self, part: str) -> pd.Categorical:
        """A part's levels in each case: numbers, if they are written just as numbers are."""
        labels, codes = self.book.levels[part].labels, self.codes[part]
        used = Distinct([codes], len(labels), len(labels)).keys
        used = used[used > 0]
        used = used[_order([labels[level] for level in used])]
        texts = [labels[level] for level in used]
        numbers = None if part in (CASE, "site") else _numbers(texts)
        levels = pd.Index(texts, "str") if numbers is None else pd.Index(numbers)
        places = np.full(len(labels), -1, narrowest(len(labels)))
        places[used] = np.arange(len(used))
        return pd.Categorical.from_codes(places.take(codes), levels, validate=False)


def number_cases(book: CaseBook, renamed: Callable[[str], str] | None, scratch: Path) -> Cases:
    """Number the simulated cases. `renamed` gives a label's new one, if the user renamed any.

    Tables with the same parts share a case where their levels agree, and others where their
    labels do: `Ludhiana 2015` is also the site Ludhiana in the year 2015.
    """
    tables = book.tables()
    simulated = [table for table in tables if table.simulated.any()]
    parts = list(dict.fromkeys(part for table in simulated for part in table.codes))
    optional = [p for p in parts if all(p in t.optional for t in simulated if p in t.codes)]
    constant = {part: level for part in optional if (level := _only_level(part, simulated))}
    if not constant.keys() >= {*COORDINATES}:  # a place is named by both, or by neither
        constant = {part: level for part, level in constant.items() if part not in COORDINATES}
    keys = [part for part in parts if part not in constant]
    of_mention = _unset(book.count, scratch)
    alike = all(part in table.codes for table in simulated for part in keys) and not renamed
    fits = math.prod(len(book.levels[part].labels) for part in keys) < 2**62
    stored = None
    if keys and fits and (alike or (book.count > 10 * MAX_LABELS and not renamed)):
        like_them = [t for t in tables if not constant and t.codes.keys() == {*keys}]
        codes = _by_levels(book, [*dict.fromkeys(simulated + like_them)], keys, of_mention)
        count, naming = len(codes[keys[0]]), _naming(codes, optional)
    else:
        codes, stored = _by_labels(book, simulated, keys, renamed, of_mention)
        count, naming = len(stored), ()
    codes |= {part: np.full(count, level, np.int32) for part, level in constant.items()}
    in_order = {part: codes[part] for part in parts}
    return Cases(book, tables, count, in_order, naming, stored, of_mention)


def _unset(size: int, scratch: Path) -> Ints:
    if size <= _IN_MEMORY:
        return filled(size, -1, np.int32)
    with tempfile.TemporaryFile(dir=scratch) as file:
        mapped = np.asarray(np.memmap(file, np.int32, "w+", shape=size))
    mapped[:] = -1
    return mapped


def _only_level(part: str, tables: list[Mentions]) -> int:
    """The one level that all these tables give a part; 0 if they give several."""
    first = None
    for codes in (table.codes[part] for table in tables if part in table.codes):
        first = int(codes.flat[0]) if first is None else first
        if (codes != first).any():
            return 0
    return first or 0


def _by_levels(
    book: CaseBook, tables: list[Mentions], parts: list[str], of_mention: Ints
) -> dict[str, Ints]:
    """Fill in `of_mention`, and give each case's levels. A case's key has a digit for each part."""
    orders = {part: _order(book.levels[part].labels) for part in parts}
    span = math.prod(map(len, orders.values()))
    worth, step = {}, span
    for part, order in orders.items():
        step //= len(order)
        worth[part] = (np.argsort(order) * step).astype(np.promote_types(narrowest(span), "i4"))

    def keys(table: Mentions) -> Ints:
        digits = (worth[part].take(table.codes[part]) for part in parts if part in table.codes)
        return np.broadcast_to(functools.reduce(np.add, digits), table.simulated.shape).ravel()

    def fill(numbers: Callable[[Mentions], Ints]) -> None:
        on_all_cores(lambda t: of_mention.__setitem__(t.where, numbers(t)), tables, book.count)

    if waiting := span <= np.iinfo(of_mention.dtype).max:  # the keys wait there to be numbered
        fill(keys)
    keys_of = (lambda table: of_mention[table.where]) if waiting else keys
    used = (keys_of(t) if t.simulated.all() else keys_of(t)[t.simulated.ravel()] for t in tables)
    distinct = Distinct(used, span, book.count)
    _check_count(len(distinct.keys), MAX_CASES)
    fill(lambda table: distinct.index(keys_of(table)))
    return _digits(distinct.keys, orders)


def _digits(keys: Ints, orders: dict[str, Ints]) -> dict[str, Ints]:
    """Each key's level of every part, whose `orders` give the level that a digit stands for."""
    codes = {part: np.empty(len(keys), narrowest(len(order))) for part, order in orders.items()}

    def fill(some: slice) -> None:
        rest = keys[some]
        for part, order in reversed(orders.items()):
            higher = rest // len(order)
            codes[part][some], rest = order.take(rest - higher * len(order)), higher

    in_slices(fill, len(keys), len(orders))
    return codes


def _naming(codes: dict[str, Ints], optional: Iterable[str]) -> tuple[str, ...]:
    """The parts that labels need: all but the optional ones that the others imply."""
    naming, count = list(codes), len(next(iter(codes.values())))
    spare = [{part} for part in optional if part not in COORDINATES]
    if count <= _GRID and {*COORDINATES} <= {*optional}:
        spare.insert(0, {*COORDINATES})
    for parts in reversed(spare):
        others = [part for part in naming if part not in parts]
        if (
            0 < len(others) < len(naming)
            and combined(map(codes.__getitem__, others), count).max() + 1 == count
        ):
            naming = others
    return tuple(naming)


def _by_labels(
    book: CaseBook,
    tables: list[Mentions],
    parts: list[str],
    renamed: Callable[[str], str] | None,
    of_mention: Ints,
) -> tuple[dict[str, Ints], pa.Array]:
    """Fill in `of_mention`, and give each case's levels and its label as it was first spelt."""
    tables = [table.at(np.flatnonzero(table.simulated)) for table in tables]
    spelt = [spellings(book, table, parts, renamed) for table in tables]
    nothing = [pa.array([], pa.large_string())]
    labels, keys = (pa.concat_arrays([both[at] for both in spelt] + nothing) for at in (0, 1))
    found = keys.dictionary_encode().indices.to_numpy()
    first = first_rows(found)
    _check_count(len(first), MAX_LABELS)
    order = np.array(index_natsorted(labels.take(first).to_pylist()), np.int64)
    cases = np.argsort(order).take(found)
    codes: dict[str, Ints] = {part: np.zeros(len(first), np.int32) for part in parts}
    done = len(cases)
    for table in reversed(tables):
        its, done = cases[done - len(table.numbers) : done], done - len(table.numbers)
        of_mention[table.where] = its
        for part in (part for part in parts if part in table.codes):
            codes[part][its[::-1]] = table.codes[part][::-1]
    return codes, labels.take(first[order])


def spellings(
    book: CaseBook, table: Mentions, parts: Iterable[str], renamed: Callable[[str], str] | None
) -> tuple[pa.Array, pa.Array]:
    """The labels that these parts give a flat table's mentions, and the same folded."""
    codes = {part: levels for part, levels in table.codes.items() if part in parts}
    if not codes:
        only = pa.repeat(pa.scalar(ONLY_CASE, pa.large_string()), len(table.numbers))
        return only, only
    if not renamed or table.origin.saved:
        return book.labels(codes), book.labels(codes, folded=True)
    coded = book.labels(codes).dictionary_encode()
    new = [renamed(label) for label in coded.dictionary.to_pylist()]
    labels, keys = (pa.array(texts, pa.large_string()) for texts in (new, map(name_key, new)))
    return labels.take(coded.indices), keys.take(coded.indices)


def _check_count(count: int, limit: int) -> None:
    if count > limit:
        raise StookError(
            f"A study can have {limit:,} cases, and these files name {count:,}. "
            "Check which columns name them, or import a part."
        )


def _numbers(texts: list[str]) -> np.ndarray | None:
    """The texts as numbers, if each would be written just so: 7 and 7.5, but not 007."""
    try:
        numbers = np.array(texts, float)
    except ValueError:
        return None
    if not np.isfinite(numbers).all() or list(map(level_text, numbers.tolist())) != texts:
        return None
    return numbers if (numbers % 1).any() or (abs(numbers) > 1e11).any() else numbers.astype(int)


def _order(texts: list[str]) -> Ints:
    """The order of levels: a blank first, and then by value or in natural order."""
    blank = int(texts[:1] == [""])
    numbers = _numbers(texts[blank:])
    order = natural_order(texts[blank:]) if numbers is None else np.argsort(numbers)
    return np.concatenate([np.zeros(blank), np.add(order, blank)]).astype(np.int64)
