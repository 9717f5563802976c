"""STICS: daily outputs (mod_s*.sti), reports (mod_rapport.sti) and observations (.obs)."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from stook.core.model.arrays import Floats
from stook.core.tables.days import new_year, year_of
from stook.core.tables.grid import Grid
from stook.core.tables.lines import Line, lines_of, separator_of, split, whole_lines
from stook.core.tables.source import Source

from .related_files import observed
from .sheet import Sheet
from .wide import Keys, Vocabulary, Wide, by_season, last_of_each, pick, series

MODEL = "STICS"
_HEADER = re.compile(r'\s*"?(ian"? *[;,\t] *"?mo"? *[;,\t] *"?jo\b|P_usm *[;,\t])', re.IGNORECASE)
_WORDS = Vocabulary(
    MODEL,
    {
        "mafruit": ("yield", "t/ha"),
        r"masec([(_]n\)?)?": ("biomass", "t/ha"),
        r"lai([(_]n\)?)?": ("lai", "m2/m2"),
        "laimax": ("maximum lai", "m2/m2"),
        "chargefruit": ("grain number", "1/m2"),
        "QNgrain": ("grain nitrogen", "kg/ha"),
        "QNplante": ("crop nitrogen", "kg/ha"),
    },
)
_EVENTS = {"ilevs": "emergence", "iflos": "anthesis", "imats": "maturity", "irecs": "harvest"}
_KEYS = {"ian", "mo", "jo", "jul", "pla", "iplts", *_EVENTS}
_EARLY = re.compile("plt|sem|ger|lev|amf|lax|flo|drp|debdes|sen|lan|date|start")


def recognises(source: Source) -> bool:
    return bool(_HEADER.match(source.head))


def read(source: Source) -> Iterator[Sheet]:
    is_report = source.head.lstrip()[:5].lower() == "p_usm"
    if is_report or not _is_observed(source):
        for grid in _grids(source, whole_lines(source), Grid.of_output):
            yield from _report(source, grid) if is_report else _daily(source, grid)
    else:
        yield from observed(source, _observations(source), lambda: _may_have_run(source))


def _may_have_run(source: Source) -> bool:
    runs = [other for other in source.among if other.path.name.startswith(("mod_s", "mod_rap"))]
    usms = (source.path.stem if "rapport" in run.path.name else _usm(run) for run in runs)
    return not runs or source.path.stem in usms


def _is_observed(source: Source) -> bool:
    """Whether it is of observations: by its name, or else since it is short or has gaps."""
    name = source.path.name.lower()
    if ".obs" in name or ".sti" in name or name.startswith("mod_"):
        return ".obs" in name
    return "-999" in source.head or source.head.count("\n") < 60


def _grids(source: Source, lines: list[Line], parse: Callable[..., Grid]) -> Iterator[Grid]:
    """Yield a table for each header, which in a report changes with the variables asked for."""
    separator = separator_of(lines[0][1])
    first, tables = lines[0][1].lstrip()[:4], dict[str, list[Line]]()
    for line in lines:
        if line[1].lstrip().startswith(first):
            rows = tables.setdefault(line[1].strip(), [])
        elif line[1].strip(f"{separator} "):
            rows.append(line)
    filled = {header: rows for header, rows in tables.items() if rows}
    for header, rows in (filled or tables).items():
        names = split(header.rstrip(f"{separator} "), separator)
        yield parse(source, names, rows, separator)


def _wide(grid: Grid, without: set[str]) -> Wide:
    wide = Wide.of(grid, _WORDS, without)
    wide.values[wide.values <= -999] = np.nan
    return wide


def _dates(grid: Grid) -> Floats:
    return grid.calendar(grid.need("ian"), grid.need("mo"), grid.need("jo"))


def _usm(source: Source) -> str:
    """Return the simulation unit. An intercrop's mod_sp<usm> is <usm>p, as its .obs file is."""
    usm = source.path.stem.removesuffix(".sti").removeprefix("mod_s")
    if other := {"p": "a", "a": "p"}.get(usm[:1]):
        twins = (f"mod_s{other}{usm[1:]}.sti", f"{usm[1:]}{usm[0]}.obs")
        if any(source.path.with_name(twin).exists() for twin in twins):
            return usm[1:] + usm[0]
    return usm


def _daily(source: Source, grid: Grid) -> Iterator[Sheet]:
    days, usm = _dates(grid), _usm(source)
    yield from series(_wide(grid, _KEYS), days, MODEL, usm)
    if events := _events_in_series(grid, days):
        yield events.sheet("simulations", {"model": MODEL, "case": usm}, "stages", echo=True)


def _observations(source: Source) -> Iterator[Sheet]:
    for grid in _grids(source, lines_of(source.name, source.text), Grid.of_lines):
        days, usm = _dates(grid), source.path.stem
        sds = (name for name in grid.header if name[-3:] == "_sd" and name[:-3] in grid)
        spreads = {name: (name[:-3], grid.numbers(name)) for name in sds}
        wide = _wide(grid, {*_KEYS, *spreads}).plus_spread(spreads)
        yield wide.sheet("observations", {"case": usm, "date": days})
        if events := _events_in_series(grid, days):
            yield events.sheet("observations", {"case": usm}, "stages")


def _events_in_series(grid: Grid, days: Floats) -> Wide | None:
    """Return the stages' dates, each counted from the first year's start and shown from then."""

    def day(code: str) -> Floats:
        numbers = grid.numbers(code)
        rows = np.flatnonzero(numbers > 0)[:1]
        near, number = (days[rows], numbers[rows]) if len(rows) else (np.full(1, np.nan),) * 2
        return new_year(year_of(near - number + 183)) + number - 1

    events = {code: day(code) for code in ("iplts", *_EVENTS) if code in grid}
    last = Wide.empty(grid).where(np.array([-1]))
    return _plus_events(last, events) if events.keys() - {"iplts"} else None


def _plus_events(wide: Wide, days: dict[str, Floats]) -> Wide:
    """Add the stages as days after sowing and as dates, as observations seldom give a sowing."""
    sown = days.get("iplts", np.full(1, np.nan))
    for code in (code for code in _EVENTS if code in days):
        wide = wide.plus_event(code, _EVENTS[code], days[code], None)
        if not np.isnan(sown).all():
            wide = wide.plus_event(code, _EVENTS[code], days[code], sown)
    return wide


def _report(source: Source, grid: Grid) -> Iterator[Sheet]:
    """Yield a report, which has a row a stage. A stage not yet reached has the day 0."""
    plant = re.search(r"rapport([PA])\b", source.path.name)
    usms = [usm + (plant[1].lower() if plant else "") for usm in grid.labels(grid.need("P_usm"))]
    start = new_year(grid.numbers(grid.need("ansemis")))
    end = grid.numbers(grid.need("ifin"))
    days = new_year(grid.numbers(grid.need("ancours"))) + end - 1
    grid.check(np.isnan(start + days) | (abs(end) > 999), grid.need("ifin"), "a day of a year")
    stages = grid.text(grid.need("stade"))
    heading = grid.header[: grid.header.index(grid.find("nomversion") or grid.need("stade")) + 1]
    wide = _wide(grid, {*heading, *_KEYS})

    rows = last_of_each(usms, days)  # a report grows with each run, repeated ones too
    keys: Keys = {"model": MODEL, "case": pick(usms, rows), "date": days[rows]}
    yield wide.where(rows).sheet("simulations", keys, "stages", echo=True)

    numbers = {code: grid.numbers(code) for code in ("iplts", *_EVENTS) if code in grid}
    wide = _plus_events(
        wide, {c: np.where(n > 0, start + n - 1, np.nan) for c, n in numbers.items()}
    )
    last = last_of_each(usms, start)
    last = last[[not _EARLY.fullmatch(stages[row]) for row in last]]
    cases = by_season(pick(usms, last), start[last])
    yield wide.where(last).sheet("simulations", {"model": MODEL, "case": cases}, "harvests")
