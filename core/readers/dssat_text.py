"""The layout of DSSAT's text files: `*` sections, `@` headers and rows of fixed widths."""

import bisect
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..errors import InputError
from .grid import Grid, Line, cut_short, ends_a_line, lines_of
from .sheet import Source, decoded

CHUNK = 2**22
_WORD = re.compile(r"\S+")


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
    found = list(_WORD.finditer(header.partition("!")[0].replace("@", " ", 1)))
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
    for chunk, _ in source.chunks(CHUNK):
        if held and (end := held.rfind(b"\n") + 1):
            yield lines_of(decoded(held[:end], source.encoding), first), False
            held, first = held[end:], first + held.count(b"\n")
        held += chunk
    text = decoded(held, source.encoding)
    yield lines_of(text, first), not ends_a_line(text)


def _check_end(file: str, section: Section) -> None:
    """A last line with no end must line up with the one above it, or with the header."""
    number, last = section.lines[-1]
    ends = words(last)[2]
    for above in (section.header, *(line for _, line in section.lines[-2:-1])):
        usual = words(above)[2]
        if set(ends[-2:]) <= set(usual) and (section.typed or ends[-1] == usual[-1]):
            return
    raise cut_short(file, number)


def grid_of(file: str, header: str, lines: Sequence[Line]) -> Grid:
    """Blanks part the cells, unless some are empty or run together: then their places do."""
    names, _, ends = words(header)
    if grid := Grid.if_regular(file, names, lines):
        return grid
    rows = []
    for number, line in lines:
        row = line.split()
        rows.append((number, row if len(row) == len(names) else _placed(file, number, line, ends)))
    return Grid.of_rows(file, names, rows)


def _placed(file: str, number: int, line: str, ends: Sequence[int]) -> list[str]:
    """Each number ends where its name does, give or take a little in a typed file."""
    row = [""] * len(ends)
    for word in _WORD.finditer(line.expandtabs()):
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
