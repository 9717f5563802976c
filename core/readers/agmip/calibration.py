"""The tables of AgMIP's calibration exercises, in which a numbered situation is a case."""

import re
from collections.abc import Iterator

import numpy as np

from stook.core.readers import known_tables
from stook.core.readers.plain.headings import named_as_observations
from stook.core.readers.sheet import Kind, Sheet
from stook.core.readers.wide import Vocabulary, Wide, facts
from stook.core.tables.days import iso
from stook.core.tables.grid import Grid
from stook.core.tables.source import NothingToImport, Source

_WORDS = Vocabulary(
    "AgMIP calibration",
    {
        "Grain_Yield": ("yield", "g/m2"),
        "Biomass": ("biomass", "g/m2"),
        "Grain_Number": ("grain number", "1/m2"),
    },
)
_STAGE = re.compile(
    r"(?i)(?:simulated_|observed_)?date_(?:observee_)?(BBCH\d\d|Zadok\d+|emergence|Epi_1cm|Epiaison).*"
)
_EVENTS = {"bbch10": "emergence", "bbch90": "maturity", "epi_1cm": "BBCH30", "epiaison": "BBCH55"}
_FACTS = {
    "site": "Site|Libelle",
    "variety": "Variet[ye]",
    "year": "HarvestYear|Annee_Recolte",
    "use": "useCat",
}


def is_legend(source: Source) -> bool:
    return bool(re.match(r"Column name.Definition.Unit", source.head))


def is_header(names: known_tables.Names) -> bool:
    return not names.isdisjoint({"number", "n"}) and any(map(_STAGE.fullmatch, names))


def read(source: Source) -> Iterator[Sheet]:
    if is_legend(source):
        raise NothingToImport(source.name, "it only explains the columns of another file.")
    for grid in known_tables.grids(source, is_header):
        yield from _table(source, grid)


def _table(source: Source, grid: Grid) -> Iterator[Sheet]:
    observed = grid.find("HarvestDate|.*observ.*") or named_as_observations(source.path.name)
    kind: Kind = "observations" if observed and not grid.find("simulated.*") else "simulations"
    cases = grid.labels(grid.need("Number|n"))
    sowing = grid.find("SowingDate|date_sowing|Date_Semis")
    sown = grid.days(sowing, "day-first") if sowing else None
    stages = Wide.empty(grid)
    for match in filter(None, map(_STAGE.fullmatch, grid.header)):
        event = _EVENTS.get(match[1].lower(), match[1])
        stages = stages.plus_event(match[0], event, grid.days(match[0], "day-first"), sown)
    # A situation's stages stand on any one of its rows, or on all of them.
    first: dict[str, int] = {}
    for row, case in enumerate(cases):
        kept = stages.values[first.setdefault(case, row)]
        np.copyto(kept, stages.values[row], where=np.isnan(kept))
    sheets = [stages.where(np.array([*first.values()])).sheet(kind, {"case": [*first]}, "stages")]
    filled = stages.filled.any()

    told = {fact: name for fact, words in _FACTS.items() if (name := grid.find(words))}
    if date := grid.find("Date"):
        keys = {grid.need("Number|n"), date, "HarvestDate", sowing, *told.values()}
        wide = Wide.of(grid, _WORDS, keys | set(filter(_STAGE.fullmatch, grid.header)))
        if (protein := wide.variable("ProteinContentGrain")) is not None:
            protein[protein == 0] = np.nan
        days = grid.days(date, "day-first")
        # Modellers report the harvest on 31 December, since each model harvests on its own day.
        harvest = np.array([day.endswith("-12-31") for day in iso(days)])
        if "HarvestDate" in grid:
            harvest = days == grid.days("HarvestDate", "day-first")
        sheets.append(wide.sheet(kind, {"case": cases, "date": np.where(harvest, np.nan, days)}))
        filled = filled or wide.filled.any()
    if not filled:
        raise NothingToImport(grid.table.place, "this template has not been filled in.")
    yield from sheets
    dates = {} if sown is None else {"sowing": iso(sown)}
    yield facts(source, cases, {**{fact: grid.text(name) for fact, name in told.items()}, **dates})
