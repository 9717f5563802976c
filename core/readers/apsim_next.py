"""APSIM Next Generation: its database, reports exported from it, and observation workbooks."""

import itertools
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from . import saved
from .apsim_reports import report_sheets
from .cells import text_of
from .grid import Grid
from .sheet import NothingToImport, Sheet, Source
from .wide import Vocabulary, Wide, facts

NAME = "APSIM Next Generation"
MODEL = "APSIM NG"
_WORDS = Vocabulary(
    MODEL,
    {
        rf"\[?\w+\]?\.{path}": known
        for path, known in {
            r"Grain\.Wt": ("yield", "g/m2"),
            r"Grain\.Total\.Wt": ("yield", "g/m2"),
            r"Tuber(\.Total|\.Live)?\.Wt": ("yield", "g/m2"),
            r"AboveGround\.Wt": ("biomass", "g/m2"),
            r"Leaf(\.Canopy)?\.LAI": ("lai", "m2/m2"),
            r"LAI": ("lai", "m2/m2"),
            r"Grain\.(Number(Function)?(\.Value\(\))?|GrainNo)": ("grain number", "1/m2"),
            r"Grain\.N": ("grain nitrogen", "g/m2"),
            r"Grain\.Total\.N": ("grain nitrogen", "g/m2"),
            r"AboveGround\.N": ("crop nitrogen", "g/m2"),
            r"(Phenology\.)?Zadok\.Stage": ("zadoks", None),
            r"Phenology\.EmergenceDAS": ("days to emergence", "d"),
            r"Phenology\.FloweringDAS": ("days to anthesis", "d"),
            r"Phenology\.MaturityDAS": ("days to maturity", "d"),
        }.items()
    }
    | {"LAI": ("lai", "m2/m2")},
)
# "Yield" is the user's own formula, in any unit, so it counts only where the unit is stated.
_WORDS_WITH_YIELD = Vocabulary(MODEL, {**_WORDS.common, "Yield": ("yield", "kg/ha")})
_KEYS = re.compile(r"(?i)(Checkpoint|Simulation)(ID|Name)|Zone|Experiment|FolderName")
_DATE, _STAGE = r"\[?Clock\]?\.Today(\.Date)?|Date", r".*CurrentStageName"
_PIECE_CELLS = 2_000_000


def recognises(source: Source) -> bool:
    return source.start.startswith(b"SQLite format 3\0") or saved.holds(source, _is_header)


def _is_header(names: saved.Names) -> bool:
    keyed = "simulationname" in names or "simulationid" in names
    return keyed and any(re.search(r"[a-z]\]?\.[a-z]|^checkpoint", name) for name in names)


def read(source: Source) -> Iterator[Sheet]:
    if source.start.startswith(b"SQLite"):
        try:
            with _opened(source) as database:
                yield from _database(source, database)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            cause = f"this database is damaged or cut short ({error})."
            raise InputError(source.name, cause) from None
        return
    for table in saved.tables(source, _is_header):
        grid = table.grid
        if not (table.sheet.startswith("_") or grid.find(r"Predicted\..*")):
            name = grid.find("SimulationName")
            ids = grid.labels(name or grid.need("SimulationID"))
            cases = ids if name else [f"{source.path.stem} {number}" for number in ids]
            simulated = grid.find("Checkpoint(ID|Name)|SimulationID") or grid.find("Zone")
            model = MODEL if simulated and "obs" not in table.sheet.lower() else None
            yield from _report(source, grid, None, model, cases, table.units, table.sheet)


def _report(
    source: Source,
    grid: Grid,
    numbers: Mapping[str, Floats] | None,
    model: str | None,
    cases: Sequence[str],
    units: Mapping[str, str],
    name: str,
    echo: bool = False,
) -> Iterator[Sheet]:
    """A database's `numbers` come apart from its text."""
    date, stage, zone = grid.find(_DATE), grid.find(_STAGE), grid.find("Zone")
    if zone and len(set(zip(cases, grid.text(zone), strict=True))) > len(set(cases)):
        cases = [f"{case} {z}".strip() for case, z in zip(cases, grid.text(zone), strict=True)]
    if numbers is None:
        names = grid.numeric([date, *filter(_KEYS.fullmatch, grid.names)])
        numbers = dict(zip(names, grid.numbers(*names).T, strict=True))
    errors = {
        n: of for n in numbers if (of := re.sub(r"(?i)err(or)?$", "", n)) != n and of in numbers
    }
    names = [n for n in numbers if model or n not in errors]
    values = np.array([numbers[n] for n in names]).reshape(len(names), len(grid)).T
    words = _WORDS_WITH_YIELD if units.get("Yield") else _WORDS
    wide = Wide(grid.rows, words.columns(names, units), values)
    wide = wide if model else wide.plus_spread({n: (of, numbers[n]) for n, of in errors.items()})
    days = grid.dates(date) if date else np.full(len(grid), np.nan)
    stages = grid.text(stage) if stage else None
    yield from report_sheets(source, wide, model, cases, days, stages, name, echo)


@contextmanager
def _opened(source: Source) -> Iterator[sqlite3.Connection]:
    """Never writes beside the user's file. Results may still be in its write-ahead log."""
    log = source.path.with_name(f"{source.path.name}-wal")
    with ExitStack() as stack:
        address = f"{source.path.resolve().as_uri()}?immutable=1"
        if log.is_file() and log.stat().st_size:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "copy.db"
            shutil.copyfile(source.path, copy)
            shutil.copyfile(log, copy.with_name("copy.db-wal"))
            address = copy.as_uri()
        elif source.path.stat().st_size % 512:
            raise sqlite3.DatabaseError("it ends within a page")
        yield stack.enter_context(closing(sqlite3.connect(address, uri=True)))


def _database(source: Source, database: sqlite3.Connection) -> Iterator[Sheet]:
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
    tables = [str(name) for (name,) in database.execute(listing)]
    if not tables:
        cause = "this database has no tables. Close APSIM first, or give its -wal file as well."
        raise NothingToImport(source.name, cause)
    if "_Simulations" not in tables:
        raise NothingToImport(source.name, "this database is not APSIM's: it has no simulations.")

    def rows(table: str, columns: str) -> list[Any]:
        query = f"SELECT {columns} FROM {table}"
        return database.execute(query).fetchall() if table in tables else []

    names = {id_: text_of(name) for id_, name in rows("_Simulations", "ID, Name")}
    current = next((id_ for id_, name in rows("_Checkpoints", "ID, Name") if name == "Current"), 1)
    units = rows("_Units", "TableName, ColumnHeading, Units")
    reports = [table for table in tables if not table.startswith("_")]
    if not reports:
        raise NothingToImport(source.name, "this database has no reports.")
    ids_of_cases: dict[str, float] = {}
    # Reports overlap. The harvest report speaks for the season, and the others fill in.
    for rank, table in enumerate(sorted(reports, key=lambda name: "harvest" not in name.lower())):
        stated = {column: text_of(unit) for of, column, unit in units if of == table}
        model = None if "obs" in table.lower() else MODEL
        for grid, numbers in _pieces(source, database, table, current):
            ids = numbers.pop("SimulationID")
            if unknown := set(ids) - names.keys():
                cause = f"the table _Simulations lacks the simulation {unknown.pop():g}."
                raise InputError(grid.file, cause)
            cases = [names[id_] for id_ in ids]
            echo = rank > 0 and model is not None
            id_of_row = dict(zip(grid.rows, ids, strict=True))
            for sheet in _report(source, grid, numbers, model, cases, stated, table, echo):
                first = sheet.frame["case"].drop_duplicates()
                ids_of_cases |= {case: id_of_row[row] for row, case in first.items()}
                yield sheet
    factors: dict[str, dict[float, str]] = {}
    for id_, factor, level in rows("_Factors", "SimulationID, FactorName, FactorValue"):
        factors.setdefault(text_of(factor), {})[id_] = text_of(level)
    if factors:
        levels = {
            factor: [own.get(id_, "") for id_ in ids_of_cases.values()]
            for factor, own in factors.items()
        }
        yield facts(list(ids_of_cases), levels)


def _pieces(
    source: Source, database: sqlite3.Connection, table: str, checkpoint: int
) -> Iterator[tuple[Grid, dict[str, Floats]]]:
    """Whole simulations at a time. A factor's levels are text, even if they look like numbers."""
    quoted = '"' + table.replace('"', '""') + '"'
    types = {row[1]: row[2].lower() for row in database.execute(f"PRAGMA table_info({quoted})")}
    if "SimulationID" not in types or any(name.startswith("Predicted.") for name in types):
        return  # APSIM's own pairing of other tables, or statistics
    live = f"AND CheckpointID = {int(checkpoint)}" if "CheckpointID" in types else ""
    query = f"SELECT rowid, * FROM {quoted} WHERE SimulationID > 0 {live} ORDER BY SimulationID, 1"
    at, place = 1 + list(types).index("SimulationID"), f'{source.name}, table "{table}"'
    texts = [name for name in types if re.fullmatch(f"(?i){_DATE}|{_STAGE}|Zone", name)]
    figures = [
        name
        for name, kind in types.items()
        if name == "SimulationID"
        or (re.search("real|float|double|int", kind) and not _KEYS.fullmatch(name))
    ]

    def piece(rows: list[Any]) -> tuple[Grid, dict[str, Floats]]:
        columns = dict(zip(["", *types], zip(*rows, strict=True), strict=True))
        cells = zip(*(map(text_of, columns[name]) for name in ["", *texts]), strict=True)
        grid = Grid.of_rows(place, ["", *texts], list(zip(columns[""], cells, strict=True)))
        return grid, {name: _floats(grid, name, columns[name]) for name in figures}

    held: list[Any] = []
    for _, simulation in itertools.groupby(database.execute(query), lambda row: row[at]):
        held += simulation
        if len(held) * len(types) > _PIECE_CELLS:
            yield piece(held)
            held = []
    if held:
        yield piece(held)


def _floats(grid: Grid, name: str, cells: Sequence[object]) -> Floats:
    """SQLite lets a column of numbers hold text."""
    try:
        values = np.array(cells, float)
    except ValueError:
        return grid.plus({name: list(map(text_of, cells))}).number(name)
    return np.where(np.isinf(values), np.nan, values)
