"""The cases that tables mention, each as the levels of its parts, with no text made for a case."""

import functools
import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stook.core.importing.study.names import MAX_LEVELS, Numbering, name_key
from stook.core.model.arrays import Ints, Mask
from stook.core.model.studies.levels import combined, first_rows, level_text
from stook.core.readers.plain.factors import meaning
from stook.core.readers.plain.headings import key
from stook.core.tables.cells import Coded, is_missing

from .keys import narrowest

CASE = "case"
"""The part that is a case's own name."""
BASE_CASE = "base case"
"""What a study calls that part, where several of its cases share one such name."""
_SMALL = 1000
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,11})?\.\d+(e[-+]?\d\d?)?|[-+]?(0|[1-9]\d{0,11})")


class Part(NamedTuple):
    """A part of what names a case: its site, its year, a factor, or a name of its own."""

    name: str
    optional: bool = False
    """Whether the labels leave it out if they can."""


@dataclass(frozen=True)
class CaseKeys:
    """The cases in a piece of a table. A case may be listed more than once."""

    parts: dict[Part, Coded]
    """In the order of the label. The codes broadcast against each other, to a code a case."""
    of_row: Ints
    """Each row's place in the flattened list."""

    @classmethod
    def of(cls, parts: dict[Part, Coded]) -> "CaseKeys":
        """The keys of rows with these parts. Repeats are merged where that pays."""
        parts = {
            part: Coded(names.texts, names.codes.ravel()[:1]) if len(names.texts) == 1 else names
            for part, names in parts.items()
        }
        shape = np.broadcast_shapes(*(names.codes.shape for names in parts.values()))
        varied = {part: names for part, names in parts.items() if len(names.texts) > 1}
        size = math.prod(shape)
        if len(varied) == 1:
            [(part, names)] = varied.items()
            listed = Coded(names.texts, np.arange(len(names.texts)))
            return cls(parts | {part: listed}, names.codes)
        if not varied or len(shape) > 1 or not _repeats(list(varied.values()), size):
            return cls(parts, np.arange(size, dtype=np.int32).reshape(shape))
        of_row = combined((names.codes for names in varied.values()), size)
        rows = first_rows(of_row)
        return cls(parts | {p: Coded(n.texts, n.codes[rows]) for p, n in varied.items()}, of_row)

    def codes(self) -> Ints:
        """A number for each row, which the rows of one case share, and no others."""
        parts = np.broadcast_arrays(*(names.codes for names in self.parts.values()))
        return combined((codes.ravel() for codes in parts), parts[0].size).take(self.of_row)

    def blank(self) -> Mask:
        """Which of the listed cases have no name at all."""
        parts = self.parts.values()
        each = (np.array([not text for text in p.texts], bool)[p.codes] for p in parts)
        return np.ravel(functools.reduce(np.logical_and, each))

    def label(self, case: int) -> str:
        codes = np.broadcast_arrays(*(names.codes for names in self.parts.values()))
        pairs = zip(self.parts.values(), codes, strict=True)
        return " ".join(filter(None, (names.texts[code.flat[case]] for names, code in pairs)))


def _repeats(parts: list[Coded], rows: int) -> bool:
    """Whether many rows share a case, as days and members do, and as a grid's cells don't."""
    neighbours = np.logical_and.reduce([np.diff(names.codes[:1000]) == 0 for names in parts])
    return 2 * math.prod(len(n.texts) for n in parts) <= rows or 4 * neighbours.sum() > len(
        neighbours
    )


@dataclass(frozen=True)
class Origin:
    """How a table's cases are to be taken."""

    saved: bool = False
    """They are a saved study's, and are not renamed."""
    loose: bool = False
    """Each is only a file's path, to be matched to a simulated case."""
    typed: bool = False
    """A plain table has them, where a date may be mistyped."""
    by_year: bool = False
    """A plain table's column gives their year, which may be the calendar's."""


@dataclass(frozen=True, eq=False)
class Mentions:
    """Cases as some tables list them. Each mention has a number of its own in the import."""

    codes: dict[str, Ints]
    """By part: each mention's level. They broadcast against `simulated`."""
    optional: frozenset[str]
    origin: Origin
    simulated: Mask
    """Which of them have a simulated value."""
    numbers: range | Ints

    @property
    def where(self) -> slice | Ints:
        """Their numbers, as an index."""
        numbers = self.numbers
        return slice(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers

    def numbers_at(self, rows: Ints) -> Ints:
        numbers = self.numbers
        return rows + numbers.start if isinstance(numbers, range) else numbers[rows]

    def flat(self, part: str) -> Ints:
        return np.broadcast_to(self.codes[part], self.simulated.shape).ravel()

    def at(self, rows: Ints) -> "Mentions":
        """Only those at these places in the flattened list."""
        codes = {part: self.flat(part)[rows] for part in self.codes}
        simulated = self.simulated.ravel()[rows]
        return replace(self, codes=codes, simulated=simulated, numbers=self.numbers_at(rows))


class CaseBook:
    """Every mention of a case so far, with one numbering of each part's levels."""

    def __init__(self) -> None:
        self.levels: dict[str, Numbering] = {}
        """By part. Level 0 is the blank."""
        self.headings: dict[str, str] = {}
        """By part, its name as it was first spelt."""
        self.optional: set[str] = set()
        """The parts that some table has as optional."""
        self.count = 0
        self._mentions: list[Mentions] = []
        self._arrays: dict[object, Mentions] = {}

    def add(self, keys: CaseKeys, origin: Origin) -> Mentions:
        """Number the keys. An array's keep their numbers if they come again, for another model."""
        mentions = self.listed(keys, origin)
        if mentions.simulated.ndim > 1:
            content = hashlib.sha1(usedforsecurity=False)
            for codes in mentions.codes.values():
                content.update(np.ascontiguousarray(codes).data)
            shapes = ((part, codes.shape) for part, codes in mentions.codes.items())
            sort = (content.digest(), origin, mentions.optional, *shapes)
            if self._arrays.setdefault(sort, mentions) is not mentions:
                return self._arrays[sort]
        self._mentions.append(mentions)
        self.optional |= mentions.optional
        self.count += mentions.simulated.size
        return mentions

    def listed(self, keys: CaseKeys, origin: Origin) -> Mentions:
        """The keys under the book's levels, numbered as the next to be added."""
        codes, optional = {}, set()
        for part, names in keys.parts.items():
            name = meaning(part.name)
            name = key(part.name) if name in codes else name  # an SSP beside an RCP
            levels = self.levels_of(name, part.name)
            texts = list(map(plain_level, names.texts)) if part.optional else names.texts
            known, numbers = len(levels.labels), levels.numbers(texts)
            if name == "longitude":
                _alias_western(levels, known)
            codes[name] = numbers.astype(narrowest(len(levels.labels))).take(names.codes)
            optional.update([name] * part.optional)
        simulated = np.zeros(np.broadcast_shapes(*(c.shape for c in codes.values())), bool)
        numbers_ = range(self.count, self.count + simulated.size)
        return Mentions(codes, frozenset(optional), origin, simulated, numbers_)

    def levels_of(self, part: str, heading: str) -> Numbering:
        if part not in self.levels:
            plural = "cases" if part == CASE else f'levels of "{heading}"'
            self.levels[part], self.headings[part] = Numbering(plural, MAX_LEVELS), heading
            self.levels[part].number_as_is("")
        return self.levels[part]

    def tables(self) -> list[Mentions]:
        """All mentions, a saved study's first. Small tables that are alike become one."""
        alike: dict[object, list[Mentions]] = defaultdict(list)
        for table in sorted(self._mentions, key=lambda table: not table.origin.saved):
            sort = (tuple(table.codes), table.optional, table.origin)
            alike[sort if table.simulated.size < _SMALL else table].append(table)
        return [_merged(tables) for tables in alike.values()]

    def labels(self, codes: dict[str, Ints], folded: bool = False) -> pa.Array:
        """The labels that these flat levels spell; if `folded`, as spellings are compared."""
        words = []
        for part, numbers in codes.items():
            texts = self.levels[part].labels
            if len(numbers) < len(texts):
                texts, numbers = [texts[n] for n in numbers.tolist()], np.arange(len(numbers))
            spelt = [text and f"{name_key(text) if folded else text} " for text in texts]
            words.append(pa.array(spelt, pa.large_string()).take(numbers))
        joined = pc.binary_join_element_wise(*words, pa.scalar("", pa.large_string()))
        return pc.ascii_rtrim_whitespace(joined)

    def first_labels(self, most: int) -> Iterator[str]:
        """The labels of the first cases that the files mention."""
        for table in (table for table in self.tables() if not table.origin.saved):
            if most > 0:
                first = table.at(np.arange(min(most, table.simulated.size)))
                most -= len(first.simulated)
                fixed = {part for part in first.optional if len(self.levels[part].labels) <= 2}
                named = {part: codes for part, codes in first.codes.items() if part not in fixed}
                yield from self.labels(named).to_pylist() if named else ()


def _alias_western(longitudes: Numbering, first: int) -> None:
    """Let 270 stand for -90, or the reverse, since files count to 360 or from -180."""
    for number, label in enumerate(longitudes.labels[first:], first):
        if _NUMBER.fullmatch(label) and (east := float(label)) % 360 > 180:
            longitudes.alias(level_text(round(east + (360 if east < 0 else -360), 9)), number)


def _merged(tables: Sequence[Mentions]) -> Mentions:
    if len(tables) == 1:
        return tables[0]
    return replace(
        tables[0],
        codes={part: np.concatenate([t.flat(part) for t in tables]) for part in tables[0].codes},
        simulated=np.concatenate([table.simulated.ravel() for table in tables]),
        numbers=np.array([number for table in tables for number in table.numbers], np.int64),
    )


@functools.lru_cache(2**14)
def plain_level(text: str) -> str:
    """A factor's level in one spelling.

    >>> [plain_level(text) for text in ("100.0", "49.099998474121094", "007", "NA")]
    ['100', '49.1', '007', 'NA']
    """
    if not _NUMBER.fullmatch(text):
        return "" if is_missing(text) and not text.isalpha() else text
    number = float(text) + 0
    single = np.float32(number)
    return level_text(float(str(single)) if len(text) > 12 and float(single) == number else number)
