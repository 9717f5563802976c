"""AgMIP's crop model output (ACMO): a row a run, with the observations beside the results."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from stook.core.readers import known_tables
from stook.core.readers.sheet import Sheet
from stook.core.readers.wide import Keys, Vocabulary, Wide, facts, last_of_each, pick
from stook.core.tables.days import iso
from stook.core.tables.grid import Grid
from stook.core.tables.lines import separator_of, short_row, split
from stook.core.tables.source import Source, remembered

_WORDS = Vocabulary(
    "AgMIP ACMO",
    {
        "HWAH(_S)?": ("yield", "kg/ha"),
        "CWAH(_S)?": ("biomass", "kg/ha"),
        "LAIX_S": ("maximum lai", "m2/m2"),
    },
)
_EVENTS = {"ADAT_S": "anthesis", "MDAT_S": "maturity", "HADAT_S": "harvest"}
_SCENARIO = {"CLIM_ID": "climate", "RAP_ID": "rap", "MAN_ID": "management"}
_TEXTS = {"REG_ID": "region", "WST_ID": "station", "SOIL_ID": "soil", "CUL_NAME": "cultivar"}
_NUMBERS = {
    "FL_LAT": "latitude",
    "FL_LONG": "longitude",
    "FEN_TOT": "nitrogen_kg_ha",
    "IR_TOT": "irrigation_mm",
}


def is_header(names: known_tables.Names) -> bool:
    return {"exname", "crop_model", "hwah_s"} <= names


def read(source: Source) -> Iterator[Sheet]:
    for grid in known_tables.grids(source, is_header, ragged=8, units_above=True):
        models, scenario = grid.labels(grid.need("CROP_MODEL")), _scenario(source, grid)
        trials = grid.labels(grid.need("EXNAME"))
        cases = [
            " ".join(filter(None, row)) for row in zip(trials, *scenario.values(), strict=True)
        ]
        _check_widths(grid, models)
        sown = grid.days("PDATE") if "PDATE" in grid else None
        others = {
            name for name in grid.header if not name.upper().endswith("_S") or name in _EVENTS
        }
        wide = Wide.of(grid, _WORDS, others, grid.table.units).plus_events(grid, _EVENTS, sown)
        ran = wide.filled
        failed = tuple(f"{models[row]} {cases[row]}" for row in np.flatnonzero(~ran))
        replicates = grid.text("CLIM_REP") if "CLIM_REP" in grid else []
        members = pick(replicates, ran) if set(replicates) - {"", "1"} else None
        keys: Keys = {"model": pick(models, ran), "case": pick(cases, ran), "member": members}
        yield wide.where(ran).sheet("simulations", keys, grid.table.sheet, failed=failed)

        seen = Wide.of(grid, _WORDS, set(grid.header) - {"HWAH", "CWAH"}, grid.table.units)
        seen = seen.plus_events(grid, {"HDATE": "harvest"}, sown)
        if seen.filled.any():
            once = last_of_each(cases)
            keys = {"case": pick(cases, once)}
            yield seen.where(once).sheet("observations", keys, "observed", echo=True)
        told = {fact: grid.text(code) for code, fact in _TEXTS.items() if code in grid}
        sizes = {fact: grid.numbers(code) for code, fact in _NUMBERS.items() if code in grid}
        factors = {"experiment": trials, **scenario} if scenario else {}
        dates = {} if sown is None else {"sowing": iso(sown)}
        yield facts(source, cases, {**factors, **told, **sizes, **dates}, factors)


def _check_widths(grid: Grid, models: list[str]) -> None:
    """Refuse a lone short row: a model that leaves out the last columns does so in all its rows."""
    rows = list(zip(models, map(len, grid.table.rows), strict=True))
    counts, widest = Counter(rows), dict(sorted(rows))
    yields = grid.text(grid.need("HWAH_S"))
    for at, (model, width) in enumerate(rows):
        if (
            yields[at]
            and width < min(widest[model], len(grid.header))
            and counts[model, width] == 1
        ):
            raise short_row(grid.table.place, int(grid.rows()[at]))


def _scenario(source: Source, grid: Grid) -> dict[str, list[str]]:
    """By factor, the ids that tell apart the scenarios that any one model ran."""
    runs = [run for other in source.among if (run := _first_run(other))]
    columns = {code: grid.text(code) for code in ("CROP_MODEL", *_SCENARIO) if code in grid}
    runs += [
        dict(zip(columns, row, strict=True)) for row in set(zip(*columns.values(), strict=True))
    ]
    levels = defaultdict(set)
    for run in runs:
        for code in _SCENARIO:
            levels[code, run.get("CROP_MODEL")].add(run.get(code, ""))
    varied = {code for (code, _), found in levels.items() if len(found) > 1}
    return {name: columns[code] for code, name in _SCENARIO.items() if code in varied & {*columns}}


@remembered(2**16)
def _first_run(source: Source) -> dict[str, str] | None:
    """Return the first row of an ACMO text file by column, or None for any other file."""
    lines = source.head.split("\n", 12)[:12]
    at = next(
        (i for i, line in enumerate(lines[:-1]) if "CROP_MODEL" in line and "EXNAME" in line), None
    )
    if at is None or not lines[at + 1].strip():
        return None
    separator = separator_of(lines[at])
    return dict(zip(*(split(line.strip(), separator) for line in lines[at : at + 2]), strict=False))
