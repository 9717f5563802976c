"""AgMIP's output templates, such as AMEI's, whose columns are ICASA codes."""

from collections.abc import Iterator

import numpy as np

from stook.core.readers import known_tables
from stook.core.readers.dssat.codes import vocabulary
from stook.core.readers.sheet import Sheet
from stook.core.readers.wide import Keys, Vocabulary, Wide, pick
from stook.core.tables.cells import is_missing
from stook.core.tables.source import NothingToImport, Source

_WORDS = Vocabulary("AgMIP template", vocabulary("").common)  # ICASA took its codes from DSSAT
_EVENTS = {"PLDAE": "emergence", "ADAT": "anthesis", "MDAT": "maturity", "HADAT": "harvest"}


def is_header(names: known_tables.Names) -> bool:
    return {"model_id", "treat_id"} <= names


def read(source: Source) -> Iterator[Sheet]:
    for grid in known_tables.grids(source, is_header, units_above=True):
        parts = [name for name in (grid.find("FRAMEWORK_ID"), grid.need("MODEL_ID")) if name]
        treatment, date = grid.need("TREAT_ID"), grid.find("DATE")
        wide = Wide.of(grid, _WORDS, {*parts, treatment, date, "PDATE", *_EVENTS}, grid.table.units)
        sown = grid.days("PDATE") if "PDATE" in grid else None
        wide = wide.plus_events(grid, _EVENTS, sown)
        filled = wide.filled
        if not filled.any():
            raise NothingToImport(grid.table.place, "this template has not been filled in.")
        cases = grid.text(treatment)
        grid.check(filled & np.array(list(map(is_missing, cases))), treatment, "a treatment")
        rows = zip(*map(grid.text, parts), strict=True)
        models = pick(
            [" ".join(dict.fromkeys(p for p in r if not is_missing(p))) for r in rows], filled
        )
        keys: Keys = {"model": models if all(models) else None, "case": pick(cases, filled)}
        if date:
            keys["date"] = grid.days(date)[filled]
        yield wide.where(filled).sheet("simulations", keys, grid.table.sheet)
