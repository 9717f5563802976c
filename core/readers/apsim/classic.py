"""APSIM 7 and earlier: .out reports, and observation files in the same layout."""

import re
from collections.abc import Iterator

import numpy as np

from stook.core.model.arrays import Floats
from stook.core.model.errors import InputError
from stook.core.readers.related_files import among, observed
from stook.core.readers.sheet import Sheet
from stook.core.readers.wide import Vocabulary, Wide
from stook.core.tables.days import new_year
from stook.core.tables.grid import Grid
from stook.core.tables.lines import BLANKS, Line, lines_of, split, whole_lines
from stook.core.tables.source import NothingToImport, Source

from .reports import report_sheets

MODEL = "APSIM"
_CROP = r"(\w+\.)*"  # as in paddock.wheat.yield
_WORDS = Vocabulary(
    MODEL,
    {
        _CROP + "yield": ("yield", "kg/ha"),
        _CROP + "grain_?wt": ("yield", "g/m2"),
        _CROP + "biomass": ("biomass", "kg/ha"),
        _CROP + "biomass_wt": ("biomass", "g/m2"),
        _CROP + "lai": ("lai", "m2/m2"),
        "lai_?max|max_?lai": ("maximum lai", "m2/m2"),
        _CROP + "grain_no": ("grain number", "1/m2"),
        _CROP + "grain_?n": ("grain nitrogen", "g/m2"),
        _CROP + "biomass_n": ("crop nitrogen", "g/m2"),
        _CROP + "zadok_stage": ("zadoks", None),
        _CROP + "flowering_das": ("days to anthesis", "d"),
        _CROP + "maturity_das": ("days to maturity", "d"),
    },
)
_EVENTS = {
    "emergence": "emergence",
    "anthesis": "(anthesis|flowering)",
    "maturity": "maturity",
    "harvest": "harvest",
}


def recognises(source: Source) -> bool:
    if re.match(r"(?i)(.*\n){0,3}title *=", source.head[:300].lstrip()) and not _is_output(source):
        return _units_line(lines_of(source.name, source.head)[:40]) > 0
    return _is_output(source)


def _units_line(lines: list[Line]) -> int:
    """Return the index of the line that has the units, or 0."""
    units = (i for i, (_, line) in enumerate(lines) if line.lstrip(' \t"').startswith("("))
    return next(units, 0)


def read(source: Source) -> Iterator[Sheet]:
    if _is_output(source):
        yield from _sheets(source, simulated=True)
    else:
        yield from observed(source, _sheets(source, simulated=False), lambda: _may_have_run(source))


def _is_output(source: Source) -> bool:
    return source.head.lstrip()[:12].lower() == "apsimversion"


def _may_have_run(source: Source) -> bool:
    """Whether the observations name a simulation of the import, or it has none to tell by."""
    titles = {title for run in filter(_is_output, among(source)) for title in _titles(run)}
    return not titles or any(title in source.text for title in titles)


def _titles(source: Source) -> list[str]:
    return re.findall(r"(?im)^\s*title *= *(.*\S)", source.head)


def _sheets(source: Source, simulated: bool) -> Iterator[Sheet]:
    lines = whole_lines(source) if simulated else lines_of(source.name, source.text)
    lines = [(n, line) for n, line in lines if not line.lstrip().startswith("!")]
    if not (at := _units_line(lines)):
        raise NothingToImport(source.name, "it has no row of units, so APSIM reported nothing.")
    pairs = (line.partition("=") for _, line in lines[: at - 1])
    settings = {key.strip().lower(): value.strip(" ,\t") for key, _, value in pairs}
    header = lines[at - 1][1]
    separator = next((s for s in ",;" if f"){s}" in lines[at][1]), BLANKS)
    names = split(header.rstrip(",; "), separator)
    units = re.findall(r"\((.*?)\)(?=[\s,;\"]|$)", lines[at][1])
    if len(units) != len(names):
        cause = f"it has {len(units)} units, but the header has {len(names)} names."
        raise InputError(source.name, cause, lines[at][0])
    parse = Grid.of_output if simulated else Grid.of_lines
    grid = parse(source, names, lines[at + 1 :], separator)
    stated = dict(zip(grid.header, units, strict=True))

    title = grid.find("title" if "title" in settings else "title|SimulationName|FileName")
    plot = grid.find("plot")
    name = settings.get("title", "").removesuffix(" ACMO") or source.path.stem
    cases = grid.labels(title) if title else [name] * len(grid)
    if plot and not title and not simulated:
        cases = [f"{name} plot {number}" for number in grid.labels(plot)]
    date = grid.find(r"date|(clock\.)?today")
    year, day = grid.find("year"), grid.find("day|day_of_year")
    days = _dates(grid, date, stated) if date else None
    if days is None and year and day:
        days = grid.days_of_years(day, grid.numbers(year), grid.numbers(day))
    columns = {event: grid.find(f"{word}_?date") for event, word in _EVENTS.items()}
    events = {e: name for e, name in columns.items() if name and "yy" in stated[name]}
    wide = Wide.of(grid, _WORDS, {title, plot, date, year, day, *events.values()}, stated)
    sowing = grid.find("(sow(ing)?|planting)_?date")
    sown = _dates(grid, sowing, stated) if sowing and "yy" in stated[sowing] else None
    for event, column in events.items():
        wide = wide.plus_event(column, event, _dates(grid, column, stated), sown)
    if days is None and "harvest" in events:
        days = _dates(grid, events["harvest"], stated)
    elif days is None:
        days = new_year(grid.numbers(year)) if year else np.full(len(grid), np.nan)
    stages = grid.text(stage) if (stage := grid.find(_CROP + "stage_?name")) else None
    yield from report_sheets(wide, MODEL if simulated else None, cases, days, stages)


def _dates(grid: Grid, column: str, units: dict[str, str]) -> Floats:
    return grid.days(column, "month-first" if units[column].startswith("mm") else "day-first")
