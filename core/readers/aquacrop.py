"""AquaCrop: daily and seasonal outputs, its evaluations, and field data (.OBS)."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stook.core.model.arrays import Floats
from stook.core.model.errors import InputError
from stook.core.tables.days import new_year
from stook.core.tables.grid import Grid
from stook.core.tables.lines import BLANKS, Line, lines_of, whole_lines
from stook.core.tables.source import NothingToImport, Source

from .related_files import beside, observed
from .sheet import Sheet
from .wide import Keys, Vocabulary, Wide, by_season, series

MODEL = "AquaCrop"
_WORDS = Vocabulary(
    MODEL,
    {
        r"Y\(dry\)|Yield(Part)?": ("yield", "t/ha"),
        "Biomass": ("biomass", "t/ha"),
        "CC": ("canopy cover", "%"),
    },
)
_MEASURED = {"CANOPY COVER": "CC", "BIOMASS PRODUCTION": "Biomass", "SOIL WATER CONTENT": "SWC"}
_NAME = re.compile(r"(?:WC|ECe) \d\b|\S+")
_KEYS = re.compile(r"(Day|Month|Year)[1N]?|DAP|RunNr|Period|.* #\d+")
_TEMPERATURES = ("Tmin", "Tavg", "Tmax")
_NO_YEAR = 1901
"""AquaCrop's own year for a climate that is linked to none, and that of such field data."""
_DAY_ROW = re.compile(r"^ *\d+ +\d+ +(\d+) ", re.MULTILINE)


def recognises(source: Source) -> bool:
    return bool(re.match(r"\s*AquaCrop \d.*Output created|.*\n.*: *AquaCrop Version", source.head))


def read(source: Source) -> Iterator[Sheet]:
    project = _project(source)
    if "first day of observations" in source.head:
        yield from observed(source, _field_data(source), lambda: _may_have_run(source))
    elif "Evaluation of simulation results" in source.head:
        yield from _evaluation(source, project)
    elif re.search(r"^ *(RunNr|Period) +Day1", source.head, re.MULTILINE):
        yield _seasons(source, project)
    elif re.search(r"^ *Day +Month +Year +DAP", source.head, re.MULTILINE):
        yield from _daily(source, project)
    else:
        raise NothingToImport(source.name, "this AquaCrop file has no results by day or season.")


def _project(source: Source) -> str:
    stem = source.path.stem
    return re.sub(r"(?i)(PR[OM])?(day|season|crop|\d*evaluation)?$", "", stem, count=1) or stem


def _may_have_run(source: Source) -> bool:
    projects = {_project(other) for other in source.among if other.path.suffix.upper() == ".OUT"}
    return not projects or source.path.stem in projects


def _table(source: Source, header: str, units: str, lines: list[Line]) -> tuple[Grid, Wide]:
    """Return a table's cells and values. Groups of outputs repeat names; the first counts."""
    words = list(_NAME.finditer(header))
    names = [word[0] for word in words]
    grid = Grid.of_output(source, names, lines)
    stated = {}
    for unit in re.finditer(r"[^\s\d.]\S*", units):  # under WC 2 stands a depth, which is no unit
        middle = sum(unit.span())
        stated[min(words, key=lambda word: abs(sum(word.span()) - middle))[0]] = unit[0]
    wide = Wide.of(grid, _WORDS, [name for name in grid.header if _KEYS.fullmatch(name)], stated)
    coded = np.array([column.name not in _TEMPERATURES for column in wide.columns], bool)
    wide.values[np.isin(wide.values, (-9, -9.9)) & coded] = np.nan
    return grid, wide


def _parts(source: Source, first_name: str) -> tuple[str, str, list[Line]]:
    """The header, its units, and what follows them up to any legend."""
    lines = whole_lines(source)
    at = next(i for i, (_, line) in enumerate(lines) if re.match(rf" *({first_name}) ", line))
    rows = list(itertools.takewhile(lambda line: line[1].strip(" :") != "Legend", lines[at + 2 :]))
    if not rows:
        raise NothingToImport(source.name, "it has column names but no rows.")
    return lines[at][1], lines[at + 1][1], rows


def _daily(source: Source, project: str) -> Iterator[Sheet]:
    """Runs that follow each other in time are one case; runs side by side are a case each."""
    header, units, lines = _parts(source, "Day +Month")
    rows, runs, run = [], [], 1
    for number, line in lines:
        if re.match(r" *Day +Month", line):
            run += 1
            if line != header:
                raise InputError(source.name, "this run has other columns than the first.", number)
        elif _DAY_ROW.match(line):
            rows.append((number, line))
            runs.append(run)
        elif not re.match(r"[ *]*Run| {20}", line):
            raise InputError(source.name, "this line does not begin with a date.", number)
    grid, wide = _table(source, header, units, rows)
    years = grid.numbers("Year")  # without a year they count from 1
    days = grid.calendar("Year", "Month", "Day", years + (years < _NO_YEAR) * (_NO_YEAR - 1))
    cases = [f"{project} run {run}" for run in runs] if len(set(days)) < len(days) else project
    yield from series(wide, days, MODEL, cases)


def _seasons(source: Source, project: str) -> Sheet:
    header, units, lines = _parts(source, "RunNr|Period")
    if any(line.lstrip().startswith("Tot") for _, line in lines):  # among days, decades or months
        lines = [(number, line) for number, line in lines if line.lstrip().startswith("Tot")]
    else:
        lines = [line for line in lines if not re.match(" *(Day|10Day|Month)", line[1])]
    header = re.sub(r"(?<=YearN).*", "", header)  # the project's name follows, blanks and all
    width = len(_NAME.findall(header))
    lines = [(number, " ".join(line.split()[:width])) for number, line in lines]
    grid, wide = _table(source, header, units, lines)
    years = grid.numbers(grid.need("YearN"))  # without a year they are all 9999
    grid.check(~(years >= _NO_YEAR) | (years > 9999), "YearN", "a year")
    cases = by_season([project] * len(grid), new_year(years))
    if len(set(years)) < len(grid):
        cases = [f"{project} run {run}" for run in range(1, len(grid) + 1)]
    return wide.sheet("simulations", {"model": MODEL, "case": cases})


def _observed(grid: Grid, names: list[str]) -> Wide:
    """Return the named variables' means with their standard deviations."""
    wide = Wide.of(grid, _WORDS, set(grid.header) - set(names), {"SWC": "mm"})
    wide = wide.plus_spread({f"{n} sd": (n, grid.numbers(f"{n} sd")) for n in names})
    wide.values[wide.values <= -9] = np.nan
    return wide


def _field_data(source: Source) -> Iterator[Sheet]:
    lines, first = lines_of(source.name, source.text), []
    for part in ("year", "month", "day"):
        if not (match := re.search(rf"^\s*(\d+)\s*: *first {part} of obs", source.text, re.M)):
            raise InputError(source.name, f"it lacks the first {part} of observations.")
        first.append(match[1])
    start = Grid.of_rows(source, ["year", "month", "day"], [(4, first)])
    rule = next((i for i, (_, line) in enumerate(lines) if line.startswith("===")), len(lines))
    names = list(_MEASURED.values())
    columns = ["Day", *(column for name in names for column in (name, f"{name} sd"))]
    grid = Grid.of_lines(source, columns, lines[rule + 1 :])
    grid.check(~(np.abs(grid.numbers("Day")) < 10**5), "Day", "a day number")
    days = start.calendar("year", "month", "day") + grid.numbers("Day") - 1
    yield _observed(grid, names).sheet("observations", {"case": source.path.stem, "date": days})


def _evaluation(source: Source, project: str) -> Iterator[Sheet]:
    """Yield an evaluation's pairs, which repeat the field data and the daily output."""
    pairs: dict[str, list[tuple[int, list[str]]]] = {}
    name = ""
    for number, line in whole_lines(source):
        if title := re.search(r"ASSESSMENT OF ([A-Z ]+?) -", line):
            name = _MEASURED.get(title[1], title[1].lower())
        elif name and re.match(r" *\d+ +-?\d", line):
            cells = line.split(maxsplit=4)
            pairs.setdefault(name, []).append((number, cells[1:]))
    if not pairs:
        raise NothingToImport(source.name, "this evaluation has no observations.")
    for name, rows in pairs.items():
        grid = Grid.of_rows(
            source, [name, f"{name} sd", "Simulated", "Date"], rows, separator=BLANKS
        )
        days, seen = _sampling_days(source, grid), _observed(grid, [name])
        keys: Keys = {"case": project, "date": days}
        yield seen.sheet("observations", keys, f"observed {name}", echo=True)
        made = replace(seen, columns=seen.columns[:1], values=grid.matrix("Simulated"))
        yield made.sheet("simulations", {"model": MODEL, **keys}, name, echo=True)


def _sampling_days(source: Source, grid: Grid) -> Floats:
    """Return an evaluation's days. With no year, day and month do for a run within one."""
    texts = grid.text("Date")
    if not all(re.fullmatch(r"\d+ +[A-Za-z]+", text.strip()) for text in texts):
        return grid.days("Date")
    dated = grid.plus({"Day": [f"{text.strip()} {_NO_YEAR}" for text in texts]})
    days = dated.days("Day")
    daily = beside(source, re.sub(r"(?i)\d*evaluation(?=\.)", "day", source.path.name))
    years = {match[1] for file in daily for match in _DAY_ROW.finditer(file.text)}
    if years - {"1"} or (np.diff(days) < 0).any():
        cause = "its dates have no year, and the run goes past New Year. Give the .OBS file."
        raise NothingToImport(source.name, cause)
    return days
