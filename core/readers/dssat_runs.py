"""The runs in a DSSAT output, text or CSV, and the tables that hold their results."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from . import dssat_text
from .dssat_codes import EVENTS, coded_days, full_years
from .dssat_text import Section, grid_of, sections, words
from .grid import Grid, Line, separator_of, split, whole_lines
from .others import remembered
from .sheet import NothingToImport, Source
from .wide import by_season, days_of, year_of

Form = Literal["summary", "evaluation", "daily"]
MODEL = re.compile(r"\b[A-Z][A-Z0-9]{4}0\d\d\b")
_FORMS: dict[Form, re.Pattern[str]] = {
    "summary": re.compile(r"^(@ *RUNNO +TRNO .* SDAT |RUNNO([,;]) *TRNO\2.*SDAT)", re.MULTILINE),
    "evaluation": re.compile(
        r"^(@ *RUN +EXCODE |RUN[,;] *EXCODE[,;]).*[ ,;](\S{3,6})S[ ,;]+\2M", re.MULTILINE
    ),
    "daily": re.compile(r"^(@ *YEAR +DOY |RUN([,;]) *EXP\2.*YEAR\2 *DOY\2)", re.MULTILINE),
}
_PIECE_ROWS = 20_000
_FAILED = 9_000_000  # a run that never ends is dated about 9999999
_TOLD = re.compile(r"^[ *]?(RUN|MODEL|EXPERIMENT|TREATMENT) *:? *(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    number: str
    experiment: str
    treatment: str
    model: str = ""
    sown: float = np.nan
    """Days since 1970."""
    failed: bool = False
    fallow: bool = False
    title: str = ""
    case: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.number, self.experiment, self.treatment

    @property
    def plot(self) -> str:
        """The case, if the treatment has one season."""
        return f"{self.experiment} {self.treatment}".strip()


@dataclass(frozen=True)
class Output:
    form: Form
    runs: list[Run]
    tables: Callable[[], Iterator[tuple[Grid, Ints]]]
    """Each with the run of every row."""


def form_of(source: Source) -> Form | None:
    start = source.head[:8000]
    if start.lstrip()[:1] not in ("*", "$", "@", "!", "R"):
        return None
    form = next((form for form, header in _FORMS.items() if header.search(start)), None)
    is_input = form == "daily" and not _is_csv(source) and "RUN" not in start  # CO2 by day, say
    return None if is_input else form


def output(source: Source, form: Form) -> Output:
    if form == "daily" and not _is_csv(source):
        return _daily_text(source)
    runs, tables = list[Run](), []
    for grid in _csv(source) if _is_csv(source) else _listed(source, form):
        found, of_row = _runs_in(grid, form)
        tables.append((grid, of_row + len(runs)))
        runs += found
    if not runs:
        raise NothingToImport(source.name, "it has column names but no rows.")
    return Output(form, _named(runs), lambda: iter(tables))


@remembered(2)
def summary(source: Source) -> Output:
    """Parsed once, though every other file of its folder consults it."""
    return output(source, "summary")


def _is_csv(source: Source) -> bool:
    return source.head.lstrip().startswith("RUN")


def _csv(source: Source) -> Iterator[Grid]:
    (_, header), *lines = whole_lines(source)
    separator = separator_of(header)
    names = [name for name in split(header, separator) if name]
    lines = [line for line in lines if line[1] != header and line[1].strip(f"{separator} ")]
    if "TNAM" in names:  # DSSAT doesn't quote a comma in the treatment's name
        at, rows = names.index("TNAM"), []
        for number, line in lines:
            row = split(line.rstrip(f"{separator} "), separator)
            end = at + 1 + max(len(row) - len(names), 0)
            rows.append((number, [*row[:at], ", ".join(row[at:end]), *row[end:]]))
        yield Grid.of_rows(source.name, names, rows)
    else:
        yield Grid.of_lines(source.name, names, lines, separator)


def _listed(source: Source, form: Form) -> Iterator[Grid]:
    """Tables of a row a run. What only their titles tell becomes a column."""
    told = {"EXNAME": "", "MODEL": ""}
    for section in sections(source):
        if title := re.search(r"^\*(?:SUMMARY|EVALUATION) *: *(\S*)(.*)", section.preamble, re.M):
            told = {"EXNAME": title[1], "MODEL": "".join(MODEL.findall(title[2][-12:]))}
        if form == "summary" and "SDAT" in section.names:
            yield _summary(source.name, section).plus(told)
        elif "EXCODE" in section.names:
            yield grid_of(source.name, section.header, section.lines).plus(told)


def _summary(file: str, section: Section) -> Grid:
    """The columns before the dates hold text with blanks in it, so only places part them."""
    names, starts, ends = words(section.header)
    count, text = names.index("SDAT"), ("CR", "MODEL", "EXNAME", "TNAM", "FNAM", "WSTA", "SOIL_ID")
    edges = [0, *(starts[i + 1] if names[i + 1] in text else ends[i] for i in range(count))]
    left, right, cut = [], [], edges[-1]
    for number, line in section.lines:
        # Fortran pads a name by its bytes, and an accent may take two.
        coding = "utf-8" if len(line.rstrip()) < len(section.header.rstrip()) else "latin-1"
        data = line.encode(coding, "replace")
        row = [data[a:b].decode(coding, "ignore").strip() for a, b in itertools.pairwise(edges)]
        left.append(row)
        right.append((number, data[cut:].decode(coding, "ignore")))
    columns = dict(zip(names[:count], zip(*left, strict=True), strict=True))
    return grid_of(file, section.header[cut:], right).plus(columns)


def _runs_in(grid: Grid, form: Form) -> tuple[list[Run], Ints]:
    numbers = _optional(grid, "RUN|RUNNO")
    treatments = grid.labels(grid.need("TRNO|TN|TRTNUM|TR", "TRNO"))
    codes = _optional(grid, "EXNAME" if form == "summary" else "EXCODE|EXP")
    experiments = [code[:8] for code in codes]  # without the crop's code
    keys = list(zip(numbers, experiments, treatments, strict=True))
    if form == "daily":
        starts = np.array([a != b for a, b in itertools.pairwise([None, *keys])])
        sown = daily_dates(grid, np.nan) - (grid.number("DAP") if "DAP" in grid else 0)
        rows = np.flatnonzero(np.append(starts[1:], True) if "DAP" in grid else starts)
        return [Run(*keys[row], sown=sown[row]) for row in rows], np.cumsum(starts) - 1
    runs = [Run(*key, model) for key, model in zip(keys, _optional(grid, "MODEL"), strict=True)]
    return _summarised(grid, runs) if form == "summary" else runs, np.arange(len(runs))


def _optional(grid: Grid, pattern: str) -> list[str]:
    return grid.text(name) if (name := grid.find(pattern)) else [""] * len(grid)


def _summarised(grid: Grid, runs: list[Run]) -> list[Run]:
    dates = grid.numbers(*(name for name in ("SDAT", "PDAT", *EVENTS) if name in grid))
    results = grid.numbers(*(name for name in ("HWAM", "HWAH", "CWAM") if name in grid))
    failed = np.asarray((dates >= _FAILED).any(axis=1) | np.isnan(results).all(axis=1))
    sown = summary_dates(grid, grid.need("PDAT"), _years_near(grid, runs))
    crops, titles = _optional(grid, "CR"), _optional(grid, "TNAM")
    return [
        replace(run, sown=sown[i], failed=failed[i], fallow=crops[i] == "FA", title=titles[i])
        for i, run in enumerate(runs)
    ]


def _years_near(grid: Grid, runs: Sequence[Run]) -> Floats:
    """The year that each run starts in. Two-digit years follow on from the run before."""
    codes = grid.number(grid.need("SDAT"))
    weather = grid.number("WYEAR") if "WYEAR" in grid else codes * np.nan
    years = np.where(codes < _FAILED, codes // 1000, np.nan)
    return _following(runs, np.where((years < 100) & (weather > 1000), weather, years))


def _following(runs: Sequence[Run], years: Floats) -> Floats:
    before: dict[str, float] = {}
    for i in np.flatnonzero(years < 100).tolist():
        near = before.get(runs[i].plot, np.nan)
        before[runs[i].plot] = years[i] = full_years(years[i : i + 1], near)[0]
    return years


def summary_dates(grid: Grid, column: str, near: Floats) -> Floats:
    codes = grid.number(column)
    return coded_days(grid, column, np.where(codes < _FAILED, codes, np.nan), near)


def daily_dates(grid: Grid, sown: Floats | float) -> Floats:
    years, doys = grid.numbers(grid.need("YEAR"), grid.need("DOY")).T
    grid.check(np.isnan(years + doys), "DOY", "a day of a year")
    return days_of(grid, "DOY", full_years(years, year_of(sown)), doys)


def _daily_text(source: Source) -> Output:
    """A large file is read twice, since a run's case depends on the runs that follow it."""

    def read() -> Iterator[Section]:
        return (section for section in sections(source) if section.names[:2] == ("YEAR", "DOY"))

    small = source.path.stat().st_size < dssat_text.CHUNK // 16
    again = functools.partial(iter, list(read())) if small else read
    runs, dated = list[Run](), list[tuple[int, Sequence[str]]]()
    for section in again():
        runs.append(_run_above(source.name, section))
        with_dap = "DAP" in section.names[:4]
        number, line = section.lines[-1 if with_dap else 0]
        row = dict(zip(section.names[:4], line.split(), strict=False))
        dated.append((number, [row.get(name, "0") for name in ("YEAR", "DOY", "DAP")]))
    grid = Grid.of_rows(source.name, ("YEAR", "DOY", "DAP"), dated)
    years, doys, ages = grid.numbers(*grid.names).T
    sown = days_of(grid, "DOY", _following(runs, years), doys) - ages

    def tables() -> Iterator[tuple[Grid, Ints]]:
        for (header, _), alike in itertools.groupby(
            enumerate(again()), lambda pair: (pair[1].header, runs[pair[0]].model)
        ):
            lines, of_row = list[Line](), list[int]()
            for run, section in alike:
                if len(lines) > _PIECE_ROWS:
                    yield grid_of(source.name, header, lines), np.array(of_row)
                    lines, of_row = [], []
                lines += section.lines
                of_row += [run] * len(section.lines)
            yield grid_of(source.name, header, lines), np.array(of_row)

    found = [replace(run, sown=day) for run, day in zip(runs, sown.tolist(), strict=True)]
    return Output("daily", _named(found), tables)


def _run_above(file: str, section: Section) -> Run:
    told = {word: value.rstrip(":") for word, value in _TOLD.findall(section.preamble)}
    treatment = told.get("TREATMENT", "")
    if match := re.search(r"^\*RUN.*0\d\d \w{8} +(\d+) *$", section.preamble, re.M):
        treatment = match[1]  # here it has room for more than three digits
    if treatment.isdecimal():
        return Run(
            told.get("RUN", ""), told.get("EXPERIMENT", "")[:8], treatment, told.get("MODEL", "")
        )
    raise InputError(file, "no TREATMENT line stands above this table.", section.lines[0][0])


def _named(runs: list[Run]) -> list[Run]:
    sown = [np.nan if run.fallow else run.sown for run in runs]
    cases = by_season([run.plot for run in runs], sown)
    return [replace(run, case=case) for run, case in zip(runs, cases, strict=True)]
