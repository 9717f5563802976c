"""The SQLite database in which APSIM Next Generation keeps its reports."""

import itertools
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from stook.core.model.arrays import Floats
from stook.core.model.errors import InputError
from stook.core.tables.cells import text_of
from stook.core.tables.grid import Grid
from stook.core.tables.source import NothingToImport, Source

SIGNATURE = b"SQLite format 3\0"
PIECE_CELLS = 2_000_000

Batch = tuple[Grid, dict[str, Floats], list[str]]
"""Some rows of a report: their text, their numbers and their simulations."""


@contextmanager
def opened(source: Source) -> Iterator["Database"]:
    """Open the database with any write-ahead log, never writing beside the user's file."""
    log = source.path.with_name(f"{source.path.name}-wal")
    try:
        with ExitStack() as stack:
            path, options = source.path.resolve(), "?immutable=1"
            if log.is_file() and log.stat().st_size:
                path, options = Path(stack.enter_context(tempfile.TemporaryDirectory()), "db"), ""
                shutil.copyfile(source.path, path)
                shutil.copyfile(log, path.with_name("db-wal"))
            elif source.path.stat().st_size % 512:
                raise sqlite3.DatabaseError("it ends within a page")
            address = f"file:{quote(bytes(path))}{options}"  # SQLite refuses a network drive's URI
            connection = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
            yield Database(source, connection)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        cause = f"this database is damaged or cut short ({error})."
        raise InputError(source.name, cause) from None


class Database:
    def __init__(self, source: Source, connection: sqlite3.Connection) -> None:
        self._source, self._execute, file = source, connection.execute, source.name
        listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        self._tables = [str(name) for (name,) in self._execute(listing)]
        self.reports = [table for table in self._tables if not table.startswith("_")]
        if not self._tables:
            cause = "this database has no tables. Close APSIM first, or give its -wal file as well."
            raise NothingToImport(file, cause)
        if "_Simulations" not in self._tables or not self.reports:
            raise NothingToImport(file, "this database has no reports of APSIM's simulations.")
        self._names = {id_: text_of(name) for id_, name in self._rows("_Simulations", "ID, Name")}
        current = self._rows("_Checkpoints", "ID", "Name = 'Current' AND ID > 0")
        self._checkpoint = text_of(current[0][0]) if current else "1"
        # The numbering of MessageType differs by version, but a crash always leaves its trace.
        crashes = self._rows("_Messages", "SimulationID", "Message LIKE '%Exception% at Models.%'")
        self.failed = sorted({self._names[id_] for (id_,) in crashes if id_ in self._names})

    def _rows(self, table: str, columns: str, where: str = "1") -> list[Any]:
        query = f"SELECT {columns} FROM {table} WHERE {where}"
        return self._execute(query).fetchall() if table in self._tables else []

    def units(self, report: str) -> dict[str, str]:
        rows = self._rows("_Units", "TableName, ColumnHeading, Units")
        return {column: text_of(unit) for table, column, unit in rows if table == report}

    def factors(self) -> dict[str, dict[str, str]]:
        """Each factor's level, by simulation."""
        factors: dict[str, dict[str, str]] = {}
        for id_, factor, level in self._rows("_Factors", "SimulationID, FactorName, FactorValue"):
            factors.setdefault(text_of(factor), {})[self._names.get(id_, "")] = text_of(level)
        return factors

    def batches(
        self, report: str, is_text: Callable[[str], bool], is_number: Callable[[str, bool], bool]
    ) -> Iterator[Batch]:
        """Yield a report's current checkpoint, whole simulations at a time.

        `is_number` takes a column's name, and whether its declared type is a number.
        """
        quoted = '"' + report.replace('"', '""') + '"'
        place = Source(self._source.path, f'{self._source.name}, table "{report}"')
        types = {row[1]: row[2].lower() for row in self._execute(f"PRAGMA table_info({quoted})")}
        if "SimulationID" not in types or any(name.startswith("Predicted.") for name in types):
            return  # statistics, or APSIM's own pairing of other tables
        texts = ["", *filter(is_text, types)]
        numeric = re.compile("real|float|double|int").search
        figures = [name for name, kind in types.items() if is_number(name, bool(numeric(kind)))]

        def batch(rows: list[Any]) -> Batch:
            columns = dict(zip(["", *types], zip(*rows, strict=True), strict=True))
            cells = zip(*(map(text_of, columns[name]) for name in texts), strict=True)
            grid = Grid.of_rows(place, texts, list(zip(columns[""], cells, strict=True)))
            numbers = {name: _floats(grid, name, columns[name]) for name in figures}
            return grid, numbers, [self._names[id_] for id_ in columns["SimulationID"]]

        live = "CheckpointID = ?" if "CheckpointID" in types else "? IS NOT NULL"
        query = f"SELECT rowid, * FROM {quoted} WHERE {live} ORDER BY SimulationID, 1"
        rows, at = self._execute(query, [self._checkpoint]), 1 + list(types).index("SimulationID")
        held, failed = list[Any](), set(self.failed)
        for id_, simulation in itertools.groupby(rows, lambda row: row[at]):
            if id_ in self._names and self._names[id_] not in failed:
                held += simulation
            if len(held) * len(types) > PIECE_CELLS:
                yield batch(held)
                held = []
        if held:
            yield batch(held)


def _floats(grid: Grid, name: str, cells: Sequence[object]) -> Floats:
    """Return a column of numbers, in which SQLite also allows text."""
    try:
        values = np.array(cells, float)
    except ValueError:
        return grid.plus({name: list(map(text_of, cells))}).numbers(name)
    return np.where(np.isinf(values), np.nan, values)
