"""AgMIP-Wheat's published tables: all models' summaries, and the observations that go with them."""

from collections.abc import Iterator

import numpy as np

from stook.core.model.spelling import fold
from stook.core.readers import known_tables
from stook.core.readers.sheet import Sheet
from stook.core.readers.wide import Vocabulary, Wide, facts, pick, traits
from stook.core.tables.days import iso
from stook.core.tables.grid import Grid
from stook.core.tables.source import NothingToImport, Source

_WORDS = Vocabulary(
    "AgMIP-Wheat",
    {
        "Yield|max_yield": ("yield", "t/ha"),
        r"Biom\.ma|max_biom": ("biomass", "t/ha"),
        r"Biom\.an": ("biomass at anthesis", "t/ha"),
        r"MaxLAI|LAI\.max": ("maximum lai", "m2/m2"),
        "GNumber": ("grain number", "1/m2"),
        r"GrainN(\.ma)?": ("grain nitrogen", "kg/ha"),
        r"CroN\.ma": ("crop nitrogen", "kg/ha"),
    },
)
_EVENTS = {"emergence": "Emergence", "anthesis": "Ant(hesis)?", "maturity": "Mat(urity)?"}


def is_header(names: known_tables.Names) -> bool:
    if "treatment_name" in names:
        return "max_yield" in names or "biom_season" in names
    return "model" in names and not names.isdisjoint({"biom.ma", "ant.date", "mat.date"})


def read(source: Source) -> Iterator[Sheet]:
    for grid in known_tables.grids(source, is_header):
        if grid.find("biom_season"):
            cause = "its samples have no dates, only days after emergence, which no model reports."
            raise NothingToImport(source.name, cause)
        yield from (_simulated if grid.find("Model") else _observed)(
            grid, {"HI": "%", **grid.table.units}
        )


def _simulated(grid: Grid, units: dict[str, str]) -> Iterator[Sheet]:
    """Yield the runs, whose model and case are named before the first date or result."""
    model, version, sowing = grid.need("Model"), grid.find("Version"), grid.find(r"Planting\.date")
    models = grid.labels(model)
    if version:  # a version is a model of its own, never a member
        families, versions = models, grid.text(version)
        pairs = zip(families, versions, strict=True)
        models = [
            m if fold(v) in ("", "original") or m[:2] == "e." else f"{m} {v}" for m, v in pairs
        ]
    first = grid.header.index(grid.need(r".*\.date|Yield|Biom\..*"))
    labels = [grid.find("PNO"), grid.find("Trt")]
    if all(labels):  # the observations call the planting 14 and the treatment C "14C"
        names, between = list(filter(None, labels)), ""
    else:
        names, between = [n for n in grid.header[:first] if n not in ("", model, version)], " "
    cases = [between.join(row) for row in zip(*map(grid.labels, names), strict=True)] or None
    events = {name: e for e, word in _EVENTS.items() if (name := grid.find(rf"{word}\.date"))}
    keys = {model, version, sowing, *names, *events}
    wide = Wide.of(grid, _WORDS, keys, units)
    sown = grid.days(sowing) if sowing else None
    wide = wide.plus_events(grid, events, sown)
    yield wide.sheet("simulations", {"model": models, "case": cases})
    if version:
        own = np.array([family[:2] != "e." for family in families], bool)
        told = {"family": pick(families, own), "version": pick(versions, own)}
        yield traits(grid.table.source, pick(models, own), told)
    if cases and sown is not None:
        yield facts(grid.table.source, cases, {"sowing": iso(sown)})


def _observed(grid: Grid, units: dict[str, str]) -> Iterator[Sheet]:
    """Yield the observations, whose events are days of the planting year and on past its end."""
    pairs = {"sd_yield": "max_yield", "sd_biom": "max_biom", "sd_HI": "HI"}
    spreads = {
        grid.need(sd): (grid.need(of), grid.numbers(grid.need(sd)))
        for sd, of in pairs.items()
        if grid.find(sd)
    }
    results = {grid.find(name) for name in pairs.values()}
    wide = Wide.of(grid, _WORDS, set(grid.header) - results, units)
    if (index := wide.variable("HI")) is not None:  # published as a fraction in some rows only
        index[index <= 1] *= 100
    for event, word in _EVENTS.items():
        if (name := grid.find(word)) and (sowing := grid.find("Sowing")):
            wide = wide.plus_event(name, event, grid.numbers(name), grid.numbers(sowing))
    cases = grid.labels(grid.need("Treatment_name"))
    yield wide.plus_spread(spreads).sheet("observations", {"case": cases})
