"""The layout of DSSAT's text files: `*` sections, `@` headers and rows of fixed widths."""

import bisect
import functools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from stook.core.model.errors import InputError
from stook.core.tables.grid import Grid
from stook.core.tables.header import wrong_width
from stook.core.tables.lines import (
    BLANKS,
    WORD,
    Line,
    check_last_cells,
    cut_short,
    ends_a_line,
    lines_of,
    short_row,
    word_ends,
)
from stook.core.tables.source import Source

CHUNK = 2**22
_TRNO_WIDTH = 6
"""DSSAT reads the treatment from so many places, though `@TRNO` fills only five."""


@dataclass(frozen=True)
class Section:
    preamble: str
    """The titles and `MODEL : ...` lines since the section before."""
    header: str
    lines: list[Line] = field(default_factory=list)

    @property
    def names(self) -> tuple[str, ...]:
        return words(self.header)[0]

    @functools.cached_property
    def typed(self) -> bool:
        """Whether it is a table of observations, which people write."""
        return self.names[:1] == ("TRNO",)


@functools.lru_cache(256)
def words(header: str) -> tuple[tuple[str, ...], tuple[int, ...], tuple[int, ...]]:
    """A header's names, without their padding of dots, and where each starts and ends."""
    found = list(WORD.finditer(header.partition("!")[0].replace("@", " ", 1).expandtabs()))
    names = tuple(word[0].strip(".").upper() for word in found)
    return names, tuple(word.start() for word in found), tuple(word.end() for word in found)


def sections(source: Source) -> Iterator[Section]:
    """Each header with its rows. A large file is never held whole."""
    section, titles, is_open = None, list[str](), False
    for lines, is_open in _pieces(source):  # noqa: B007
        for number, line in lines:
            mark = line[0]
            if mark in "@*$" and not line.startswith("**"):  # a number too wide begins with stars
                if section and section.lines:
                    yield section
                section = None
            if mark == "@":
                section, titles = Section("\n".join(titles), line), []
            elif line.lstrip().startswith("!"):
                continue
            elif section:  # people also comment at the end of a row
                section.lines.append((number, line.partition("!")[0] if section.typed else line))
            else:
                titles.append(line)
    if section and section.lines:
        if is_open and section.lines[-1] == lines[-1]:
            _check_end(source.name, section)
        yield section


def _pieces(source: Source) -> Iterator[tuple[list[Line], bool]]:
    """Lines, and whether the last of them has no end."""
    held, first = b"", 1
    for chunk, *_ in source.utf8_chunks(CHUNK):
        if held and (end := held.rfind(b"\n") + 1):
            yield lines_of(source.name, held[:end].decode(), first), False
            held, first = held[end:], first + held.count(b"\n")
        held += chunk
    text = held.decode()
    yield lines_of(source.name, text, first), not ends_a_line(text)


def _check_end(file: str, section: Section) -> None:
    """Refuse a last line with no end, unless it lines up with the one above or the header."""
    number, last = section.lines[-1]
    ends = words(last)[2]
    for above in (section.header, *(line for _, line in section.lines[-2:-1])):
        usual = words(above)[2]
        if set(ends[-2:]) <= set(usual) and (section.typed or ends[-1] == usual[-1]):
            return
    raise cut_short(file, number)


def grid_of(source: Source, header: str, lines: Sequence[Line]) -> Grid:
    """A table that DSSAT wrote. Blanks part the cells, unless some are empty or run together."""
    names, _, ends = words(header)
    file = source.name
    check_last_cells(file, lines, len(names), BLANKS, header.replace("@", " "))
    if grid := Grid.if_regular(source, names, lines):
        return grid
    widths = [len(line.rstrip()) for _, line in lines]
    shorter = statistics.median_low(widths)
    usual = {len(header.rstrip()), *([statistics.median_high(widths)] if widths[1:] else [])}
    rows = []
    for (number, line), width in zip(lines, widths, strict=True):
        if len(row := line.split()) != len(names):
            if width not in usual and len(line) < max(usual):
                raise short_row(file, number)
            if width > max(len(header.rstrip()), shorter):  # two rows have run together
                raise InputError(file, wrong_width(row, len(names)), number)
            row = _placed(file, number, line, ends)
        rows.append((number, row))
    return Grid.of_rows(source, names, rows, separator=BLANKS)


def typed_grid(source: Source, section: Section) -> Grid:
    """A table of observations. As in DSSAT, a row may end early or go on past the last name."""
    names, _, ends = words(section.header)
    ends, rows = (max(ends[0], _TRNO_WIDTH), *ends[1:]), []
    for number, line in section.lines:
        row = line.split()
        lines_up = {end for end in word_ends(line) if end <= ends[-1]} <= set(ends)
        by_place = len(row) != len(names) or (lines_up and len(line.rstrip()) > ends[-1] + 1)
        rows.append((number, _placed(source.name, number, line, ends) if by_place else row))
    return Grid.of_rows(source, names, rows, separator=BLANKS)


def _placed(file: str, number: int, line: str, ends: Sequence[int]) -> list[str]:
    """Split a line by places: each number ends where its name does, or nearly if typed."""
    row = [""] * len(ends)
    for word in WORD.finditer(line.expandtabs()):
        start, end = word.span()
        if not ends or start >= ends[-1]:
            break
        first, after = bisect.bisect_right(ends, start), bisect.bisect_right(ends, end)
        if after - first > 1:
            edges = [0, *(edge - start for edge in ends[first : after - 1]), None]
            found = {first + i: word[0][edges[i] : edges[i + 1]] for i in range(after - first)}
        else:
            found = {first: word[0]}
        for column, text in found.items():
            if row[column]:
                cause = f'"{row[column]}" and "{text}" stand under one name. Line up the columns.'
                raise InputError(file, cause, number)
            row[column] = text
    return row
