"""Lines of text: splitting them into cells, and the signs that a model's file is damaged.

A full disk or a stopped job leaves a row that ends early, or zero bytes in place of text.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from stook.core.model.errors import InputError, Place

from .source import Source

Line = tuple[int, str]
"""A line of text after its number in the file."""

BLANKS = " "
"""The separator of a table whose cells are parted by any run of spaces or tabs."""
WORD = re.compile(r"\S+")
_ENDING = re.compile(r"\.\d+([eE][-+]\d+)?$")


def separator_of(*lines: str) -> str:
    """Return the separator that gives the most lines one width; for a lone header, the most cells.

    >>> separator_of("site;yield", "a;1,5", "b;2,5"), separator_of("a,b;c,d"), separator_of("a b")
    (';', ',', ' ')
    """
    unquoted = re.sub(r'"[^"]*"', "", "\n".join(lines)).splitlines()
    filled, agreeing = sum(map(bool, map(str.strip, unquoted))), {BLANKS: 0}
    for separator in "\t;|,":
        counts = Counter(n for line in unquoted if (n := line.count(separator)))
        rows = max(counts.values(), default=0)
        if 3 * rows >= filled:
            agreeing[separator] = rows if filled > 1 else max(counts, default=0)
    return max(agreeing, key=agreeing.__getitem__)


def split_rows(
    file: str, lines: Iterable[str], separator: str, before: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's cells after the number of its last line. A quoted cell may span lines."""
    if separator == BLANKS:
        lines = (f"{line.strip()}\n".replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield before + reader.line_num, [cell.strip() for cell in row]
    except csv.Error:
        cause = "a cell runs on and on. Is a closing quotation mark missing above?"
        raise InputError(file, cause, before + reader.line_num) from None


def split(line: str, separator: str) -> list[str]:
    """Return the cells of one line, or the line as one cell if it can't be split."""
    if '"' not in line:
        return line.split() if separator == BLANKS else list(map(str.strip, line.split(separator)))
    try:
        return next(split_rows("", [line], separator))[1]
    except InputError:
        return [line]


def lines_of(file: str, text: str, first: int = 1) -> list[Line]:
    """Return the lines that hold something, numbered from `first`."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_no_zeros(file, text, first)
    lines = enumerate(text.rstrip("\x1a").split("\n"), first)  # old editors end with Ctrl-Z
    return [(number, line) for number, line in lines if line and not line.isspace()]


def check_no_zeros(file: str, text: str, first: int = 1) -> None:
    """Refuse text that has zero bytes in it."""
    if (at := text.find("\0")) >= 0:
        cause = "it has zero bytes in place of text, so the file is damaged. Get a whole copy."
        raise InputError(file, cause, first + text.count("\n", 0, at))


def whole_lines(source: Source) -> list[Line]:
    """The lines of a model's output. If the last has no end, its last cell must look whole."""
    lines = lines_of(source.name, source.text)
    if lines and not ends_a_line(source.text) and not _looks_whole([t for _, t in lines[-3:]]):
        raise cut_short(source.name, lines[-1][0])
    return lines


def _looks_whole(lines: list[str]) -> bool:
    """Whether the last line is as long as the fixed-width ones above it, or ends as they do."""
    if len({len(line.rstrip()) for line in lines}) == 1 and "  " in lines[-1]:
        return True
    *above, last = (_ENDING.search(line[-40:].rstrip()) for line in lines)
    if not last:
        return bool(re.search(r"([,;)\"]|\d{4}-\d\d-\d\d) *$", lines[-1][-40:]))
    if not any(above):  # the only row has just its neighbouring cell to go by
        above = [_ENDING.search(last.string[: last.start()].rstrip("-0123456789").rstrip(",; \t"))]
    return {len(ending[0]) for ending in above if ending} == {len(last[0])}


def ends_a_line(text: str) -> bool:
    return text[-200:].rstrip("\x1a").endswith(("\n", "\r"))


def cut_short(file: str, row: int) -> InputError:
    cause = "the file stops within this line, so it seems cut short. If it is whole, end the line."
    return InputError(file, cause, row)


def short_row(file: str | Place, row: int) -> InputError:
    cause = "this row ends early. A model never writes a short row, so the file is damaged."
    return InputError(file, cause, row)


def word_ends(line: str) -> list[int]:
    return [word.end() for word in WORD.finditer(line)]


def check_last_cells(
    file: str, lines: Sequence[Line], columns: int, separator: str, header: str = ""
) -> None:
    """Refuse a row of a model's output that has all its cells, but only a part of the last.

    That shows where columns have fixed widths, or where a separator closes each row.
    """
    if not lines or (len(lines) > 1 and len({len(text) for _, text in lines}) == 1):
        return
    texts = [text.rstrip() for _, text in lines]
    by_length = sorted(texts, key=len)
    shortest, usual = by_length[0], by_length[len(texts) // 2] if texts[1:] else header.rstrip()
    if len(shortest) < len(usual) and "  " in shortest:
        ends = word_ends(shortest)
        if len(ends) == columns and ends[:-1] == word_ends(usual)[:-1]:
            raise short_row(file, lines[texts.index(shortest)][0])
    closed = [text.endswith(separator) for text in texts]
    if len(texts) / 2 <= sum(closed) < len(texts):
        _, whole = lines[closed.index(True)]
        if whole.count(separator) >= columns:  # or else its last cell is merely empty
            raise short_row(file, lines[closed.index(False)][0])
