"""Thousands of small files, one a run, read many at a time as if they were one table."""

import bisect
import functools
import itertools
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from stook.core.importing.sources import InputFile
from stook.core.model.errors import InputError, Remedy
from stook.core.readers.sheet import Column, Role
from stook.core.tables.delimited import Delimited, line_ends
from stook.core.tables.table import Piece, Pieces

from .paths import PathReader
from .planner import LayoutPlanner
from .table_layout import TableLayout

_SMALL = 2**19
_BATCH = 2**21


def in_batches(
    files: Sequence[InputFile], planner: LayoutPlanner
) -> Iterator[tuple[Iterable[TableLayout], int]]:
    """The layouts of a file, or one layout for a batch of files; and their size in bytes."""
    families: dict[object, deque[InputFile]] = defaultdict(deque)
    for file in files:
        name = file.source.name
        rules = tuple(rule.covers(name, rule.header, rule.sheet) for rule in planner.mapping.tables)
        levels = tuple(planner.paths.factors(name).values())
        families[re.sub(r"\d+", "0", name), file.kind, rules, levels].append(file)
    for waiting in families.values():
        while waiting:
            file = waiting.popleft()
            layouts = planner.layouts(file)
            first = next(layouts, None)
            yield itertools.chain(filter(None, [first]), layouts), file.size
            if first and first.kind == "simulations" and isinstance(first.table, Delimited):
                while batch := list(_alike(waiting, first, first.table, planner.paths)):
                    paths, told, bodies = zip(*batch, strict=True)
                    planner.report.recognised_alike(paths)
                    yield [_joined(first, first.table, paths, told, bodies)], sum(map(len, bodies))


def _alike(
    waiting: deque[InputFile], layout: TableLayout, table: Delimited, reader: PathReader
) -> Iterator[tuple[str, dict[Role, str], bytes]]:
    """Take the next files that begin as the table's did, with their paths' names and their rows."""
    preamble, size = table.preamble(table.source.start), 0
    if not preamble.endswith(b"\n"):
        return
    if layout.by_row or (layout.constants and not layout.pattern):  # names may be the file's own
        return
    own = reader.told(table.file, layout.pattern, layout.guessed)
    while waiting and waiting[0].size < _SMALL and size < _BATCH:
        source = waiting[0].source
        data = source.path.read_bytes()
        if not data.startswith(preamble) or not data[len(preamble) :].strip():
            return
        if not (data.isascii() or source.encoding == table.source.encoding == "utf_8"):
            return
        told = reader.told(source.name, layout.pattern, layout.guessed)
        if not (own and told) or told[1] != own[1]:
            return
        waiting.popleft()
        size += len(data)
        yield source.name, told[0], data[len(preamble) :] + b"\n" * (not data.endswith(b"\n"))


def _joined(
    layout: TableLayout,
    table: Delimited,
    paths: Sequence[str],
    told: Sequence[dict[Role, str]],
    bodies: Sequence[bytes],
) -> TableLayout:
    """One layout for a batch of files, in which what each path tells is a column."""
    roles = [role for role in told[0] if any(names[role] != told[0][role] for names in told)]
    extra = {f"{{{role}}}": [names[role] for names in told] for role in roles}
    columns = [replace(c, role="ignore") if c.role in roles else c for c in layout.columns]
    return replace(
        layout,
        table=_Joined(table, paths, bodies, extra),
        columns=(*columns, *map(Column, extra, roles)),
        constants={r: name for r, name in (layout.constants | told[0]).items() if r not in roles},
    )


class _Joined(Delimited):
    """The rows of several files as one table, whose errors name the right file and row."""

    def __init__(
        self,
        first: Delimited,
        paths: Sequence[str],
        bodies: Sequence[bytes],
        extra: dict[str, list[str]],
    ) -> None:
        vars(self).update(vars(first), file=paths[0], _orders={})
        self.paths, self.data, self.extra = paths, b"".join(bodies), extra
        self.ends = list(itertools.accumulate(map(line_ends, bodies), initial=self.skip))
        """The number of the line before each file's rows, counting on through the batch."""

    def fault(
        self,
        row: int,
        column: str | None,
        cause: str,
        remedy: Remedy | None = None,
        value: str | None = None,
    ) -> InputError:
        at = bisect.bisect_left(self.ends, row) - 1
        row += self.skip - self.ends[at]
        return InputError(self.paths[at], cause, row, column, remedy, value)

    def pieces(self, texts: Collection[str], numbers: Collection[str]) -> Pieces:
        own = [name for name in texts if name not in self.extra]
        yield functools.partial(self._with_names, own, numbers)

    def _with_names(self, texts: Collection[str], numbers: Collection[str]) -> Piece:
        piece = self._parse(self.data, 0, 1, texts, numbers)
        files = np.repeat(np.arange(len(self.paths)), np.diff(self.ends))
        files = files[piece.rows() - self.skip - 1]
        for column, names in self.extra.items():
            piece.columns[column] = pa.array(names).dictionary_encode().take(files)
        return piece
