"""APSIM Next Generation: its database, reports exported from it, and observation workbooks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from stook.core.model.arrays import Floats
from stook.core.readers import known_tables
from stook.core.readers.plain.headings import named_as_observations
from stook.core.readers.sheet import Sheet
from stook.core.readers.wide import Vocabulary, Wide, facts
from stook.core.tables.grid import Grid
from stook.core.tables.header import is_year
from stook.core.tables.source import NothingToImport, Source

from . import database as apsim_database
from .reports import report_sheets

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


def is_database(source: Source) -> bool:
    return source.start.startswith(apsim_database.SIGNATURE)


def is_header(names: known_tables.Names) -> bool:
    keyed = not names.isdisjoint({"simulationname", "simulationid"}) and "model" not in names
    return keyed and any(re.search(r"[a-z]\]?\.[a-z]|^checkpoint", name) for name in names)


def read(source: Source) -> Iterator[Sheet]:
    if is_database(source):
        with apsim_database.opened(source) as database:
            yield from _database(source, database)
        return
    for grid in known_tables.grids(source, is_header):
        if not (grid.table.sheet.startswith("_") or grid.find(r"Predicted\..*")):
            yield from _saved(source, grid)


def _saved(source: Source, grid: Grid) -> Iterator[Sheet]:
    """Yield a saved table. Like APSIM, it passes over observed rows that name no simulation."""
    table, notes = grid.table, tuple[str, ...]()
    name = grid.find("SimulationName")
    simulated = grid.find("Checkpoint(ID|Name)|SimulationID|Zone") or _is_daily(grid)
    model = MODEL if simulated and "obs" not in table.sheet.lower() else None
    named = np.array(grid.text(name or grid.need("SimulationID"))) != ""
    if not model and named.any() and not named.all():
        notes = (f"{(~named).sum()} rows name no simulation, and are left out.",)
        grid = grid.without(~named)
    ids = grid.labels(name or grid.need("SimulationID"))
    cases = ids if name else [f"{source.path.stem} {number}" for number in ids]
    for sheet in _report(source, grid, None, model, cases, table.units, table.sheet):
        yield replace(sheet, notes=(*sheet.notes, *notes))


def _is_daily(grid: Grid) -> bool:
    """Whether a table with no mark of an export runs day by day with no gaps, as reports do."""
    date = grid.find(_DATE)
    if not date or len(grid) < 30 or named_as_observations(str(grid.table.place)):
        return False
    whole = not np.isnan(grid.matrix(*grid.numeric([date]))).any()
    return whole and bool(np.median(np.diff(grid.days(date))) == 1)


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
    """Yield a report's sheets. Only a database gives its `numbers` apart from the grid."""
    date, stage, zone = grid.find(_DATE), grid.find(_STAGE), grid.find("Zone")
    if zone and len(set(zip(cases, grid.text(zone), strict=True))) > len(set(cases)):
        cases = [f"{case} {z}".strip() for case, z in zip(cases, grid.text(zone), strict=True)]
    if numbers is None:
        names = grid.numeric([date, *filter(_KEYS.fullmatch, grid.header)])
        numbers = dict(zip(names, grid.matrix(*names).T, strict=True))
    errors = {
        n: of for n in numbers if (of := re.sub(r"(?i)err(or)?$", "", n)) != n and of in numbers
    }
    names = [n for n in numbers if model or n not in errors]
    values = np.array([numbers[n] for n in names]).reshape(len(names), len(grid)).T
    words = _WORDS_WITH_YIELD if units.get("Yield") else _WORDS
    wide = Wide(source, grid.rows(), words.columns(names, values, units), values)
    wide = wide if model else wide.plus_spread({n: (of, numbers[n]) for n, of in errors.items()})
    days = grid.days(date) if date else np.full(len(grid), np.nan)
    stages = grid.text(stage) if stage else None
    yield from report_sheets(wide, model, cases, days, stages, name, echo)


def _database(source: Source, database: apsim_database.Database) -> Iterator[Sheet]:
    def is_text(name: str) -> bool:
        return bool(re.fullmatch(f"(?i){_DATE}|{_STAGE}|Zone", name))

    def is_number(name: str, declared: bool) -> bool:
        """A factor's levels are declared as text, even if they look like numbers."""
        return (declared and not _KEYS.fullmatch(name)) or bool(_WORDS.known([name]))

    simulations: dict[str, str] = {}  # by case
    failed = tuple(f"{MODEL} {name}" for name in database.failed)
    # Reports overlap. The harvest report speaks for the season, and the others fill in.
    reports = sorted(database.reports, key=lambda name: "harvest" not in name.lower())
    for rank, report in enumerate(reports):
        model, units = None if "obs" in report.lower() else MODEL, database.units(report)
        echo = rank > 0 and model is not None
        for grid, numbers, names in database.batches(report, is_text, is_number):
            of_row = dict(zip(grid.rows(), names, strict=True))
            for sheet in _report(source, grid, numbers, model, names, units, report, echo):
                simulations |= {case: of_row[row] for case, row in _first_rows(sheet).items()}
                yield replace(sheet, failed=failed)
                failed = ()
    if not simulations:
        cause = "its simulations crashed." if failed else "its reports have no rows."
        raise NothingToImport(source.name, cause)
    if factors := database.factors():
        levels = {f: [own.get(s, "") for s in simulations.values()] for f, own in factors.items()}
        seasons = [case.removeprefix(name).strip()[:4] for case, name in simulations.items()]
        levels |= {"year": seasons} if all(map(is_year, seasons)) else {}
        yield facts(source, list(simulations), levels, factors=levels)


def _first_rows(sheet: Sheet) -> dict[str, int]:
    """Return the number of the first row of each case."""
    piece = next(sheet.table.pieces(["case"], []))()
    cases = piece.columns["case"].dictionary_encode()
    first = np.unique(cases.indices, return_index=True)[1]
    return dict(zip(cases.dictionary.to_pylist(), piece.rows()[first], strict=True))
