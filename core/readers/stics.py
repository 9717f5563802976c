"""STICS: daily outputs (mod_s*.sti), reports (mod_rapport.sti) and observations (.obs)."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from stook.core.model.arrays import Floats
from stook.core.tables.grid import Grid, separator_of, split
from stook.core.tables.lines import Line, lines_of, whole_lines
from stook.core.tables.source import Source

from .related_files import observed
from .sheet import Sheet
from .wide import Keys, Vocabulary, Wide, by_season, last_of_each, new_year, pick, series, year_of

NAME = "STICS"
_HEADER = re.compile(r'\s*"?(ian"? *[;,\t] *"?mo"? *[;,\t] *"?jo\b|P_usm *[;,\t])', re.IGNORECASE)
_WORDS = Vocabulary(
    NAME,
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
    """Both have one layout. If the name doesn't tell, a simulation is long and has no gaps."""
    name = source.path.name.lower()
    if ".obs" in name or ".sti" in name or name.startswith("mod_"):
        return ".obs" in name
    return "-999" in source.head or source.head.count("\n") < 60


def _grids(source: Source, lines: list[Line], parse: Callable[..., Grid]) -> Iterator[Grid]:
    """A report repeats its header, which changes when other variables are asked for."""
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
    """An intercrop's plants are mod_sp<usm> and mod_sa<usm>, but <usm>p.obs and <usm>a.obs."""
    usm = source.path.stem.removesuffix(".sti").removeprefix("mod_s")
    if other := {"p": "a", "a": "p"}.get(usm[:1]):
        twins = (f"mod_s{other}{usm[1:]}.sti", f"{usm[1:]}{usm[0]}.obs")
        if any(source.path.with_name(twin).exists() for twin in twins):
            return usm[1:] + usm[0]
    return usm


def _daily(source: Source, grid: Grid) -> Iterator[Sheet]:
    days, usm = _dates(grid), _usm(source)
    yield from series(source, _wide(grid, _KEYS), days, NAME, usm)
    if events := _events_in_series(grid, days):
        yield events.sheet("simulations", {"model": NAME, "case": usm}, "stages", echo=True)


def _observations(source: Source) -> Iterator[Sheet]:
    for grid in _grids(source, lines_of(source.name, source.text), Grid.of_lines):
        days, usm = _dates(grid), source.path.stem
        sds = (name for name in grid.names if name[-3:] == "_sd" and name[:-3] in grid)
        spreads = {name: (name[:-3], grid.number(name)) for name in sds}
        wide = _wide(grid, {*_KEYS, *spreads}).plus_spread(spreads)
        yield wide.sheet("observations", {"case": usm, "date": days})
        if events := _events_in_series(grid, days):
            yield events.sheet("observations", {"case": usm}, "stages")


def _events_in_series(grid: Grid, days: Floats) -> Wide | None:
    """A stage's number counts days from the first year's start, and shows from that day on."""

    def day(code: str) -> Floats:
        numbers = grid.number(code)
        rows = np.flatnonzero(numbers > 0)[:1]
        near, number = (days[rows], numbers[rows]) if len(rows) else (np.full(1, np.nan),) * 2
        return new_year(year_of(near - number + 183)) + number - 1

    events = {code: day(code) for code in ("iplts", *_EVENTS) if code in grid}
    return _plus_events(Wide.empty(grid.rows[-1:]), events) if events.keys() - {"iplts"} else None


def _plus_events(wide: Wide, days: dict[str, Floats]) -> Wide:
    """As dates too, since observation files seldom give the sowing."""
    sown = days.get("iplts", np.full(1, np.nan))
    for code in (code for code in _EVENTS if code in days):
        wide = wide.plus_event(code, _EVENTS[code], days[code], None)
        if not np.isnan(sown).all():
            wide = wide.plus_event(code, _EVENTS[code], days[code], sown)
    return wide


def _report(source: Source, grid: Grid) -> Iterator[Sheet]:
    """A row for each stage that was asked for. A stage not yet reached has the day 0."""
    plant = re.search(r"rapport([PA])\b", source.path.name)
    usms = [usm + (plant[1].lower() if plant else "") for usm in grid.labels(grid.need("P_usm"))]
    start = new_year(grid.number(grid.need("ansemis")))
    end = grid.number(grid.need("ifin"))
    days = new_year(grid.number(grid.need("ancours"))) + end - 1
    grid.check(np.isnan(start + days) | (abs(end) > 999), grid.need("ifin"), "a day of a year")
    stages = grid.text(grid.need("stade"))
    heading = grid.names[: grid.names.index(grid.find("nomversion") or grid.need("stade")) + 1]
    wide = _wide(grid, {*heading, *_KEYS})

    rows = last_of_each(usms, days)  # a report grows with each run, repeated ones too
    keys: Keys = {"model": NAME, "case": pick(usms, rows), "date": days[rows]}
    yield wide.where(rows).sheet("simulations", keys, "stages", echo=True)

    numbers = {code: grid.number(code) for code in ("iplts", *_EVENTS) if code in grid}
    wide = _plus_events(
        wide, {c: np.where(n > 0, start + n - 1, np.nan) for c, n in numbers.items()}
    )
    last = last_of_each(usms, start)
    last = last[[not _EARLY.fullmatch(stages[row]) for row in last]]
    cases = by_season(pick(usms, last), start[last])
    yield wide.where(last).sheet("simulations", {"model": NAME, "case": cases}, "harvests")
