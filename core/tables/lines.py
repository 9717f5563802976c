"""The lines of a model's text file, and the signs that it has been damaged.

A full disk or a stopped job leaves a row that ends early, or zero bytes in place of text.
"""

import re
from collections.abc import Sequence

from stook.core.model.errors import InputError

from .source import Source

Line = tuple[int, str]
"""A line of text after its number in the file."""

WORD = re.compile(r"\S+")
_ENDING = re.compile(r"\.\d+([eE][-+]\d+)?$")


def lines_of(file: str, text: str, first: int = 1) -> list[Line]:
    """The lines that hold something."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_no_zeros(file, text, first)
    lines = enumerate(text.rstrip("\x1a").split("\n"), first)  # old editors end with Ctrl-Z
    return [(number, line) for number, line in lines if line and not line.isspace()]


def check_no_zeros(file: str, text: str, first: int = 1) -> None:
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
    """It is as long as the lines of a fixed width above it, or ends in the way that they do."""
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


def short_row(file: str, row: int) -> InputError:
    cause = "this row ends early. A model never writes a short row, so the file is damaged."
    return InputError(file, cause, row)


def word_ends(line: str) -> list[int]:
    return [word.end() for word in WORD.finditer(line)]


def check_last_cells(
    file: str, lines: Sequence[Line], columns: int, separator: str | None, header: str = ""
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
    closed = [text.endswith(separator) for text in texts] if separator else []
    if separator and len(texts) / 2 <= sum(closed) < len(texts):
        _, whole = lines[closed.index(True)]
        if whole.count(separator) >= columns:  # or else its last cell is merely empty
            raise short_row(file, lines[closed.index(False)][0])
