"""The runs in a DSSAT output, text or CSV, and the tables that hold their results."""

import bisect
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stook.core.model.arrays import Floats, Ints
from stook.core.model.errors import InputError
from stook.core.tables.days import year_of
from stook.core.tables.grid import Grid
from stook.core.tables.lines import BLANKS, Line, check_last_cells, separator_of, split, whole_lines
from stook.core.tables.source import NothingToImport, Source, remembered

from . import text as dssat_text
from .cases import Run, named, replicated
from .codes import EVENTS, FRUITS, SEQUENCE, coded_days, full_years
from .text import Section, grid_of, sections, words

Form = Literal["summary", "evaluation", "daily"]
MODEL = re.compile(r"\b[A-Z][A-Z0-9]{4}0\d\d\b")
_FORMS: dict[Form, re.Pattern[str]] = {
    "summary": re.compile(r"^(@ *RUNNO +TRNO .* SDAT |RUNNO, *TRNO,.*SDAT)", re.MULTILINE),
    "evaluation": re.compile(
        r"^(@ *RUN +EXCODE |RUN, *EXCODE,).*[ ,](\S{3,6})S[ ,]+\2M", re.MULTILINE
    ),
    "daily": re.compile(r"^(@ *YEAR +DOY |RUN, *EXP,.*YEAR, *DOY,)", re.MULTILINE),
}
_AS_COMMAS = str.maketrans(";\t", ",,", '"')
_PIECE_ROWS = 20_000
_FAILED = 9_000_000  # a run that never ends is dated about 9999999
_CROP_CODE = re.compile(r"^ ?EXPERIMENT *: *\w{8} ?([A-Z]{2})\b", re.MULTILINE)
_TOLD = re.compile(r"^[ *]?(RUN|MODEL|EXPERIMENT|TREATMENT) *:? *(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Output:
    """One of DSSAT's files of results: its runs, and the tables that hold them."""

    form: Form
    runs: list[Run]
    tables: Callable[[], Iterator[tuple[Grid, Ints]]]
    """Yields each table with the index in `runs` of every row."""


def start_of(source: Source) -> str:
    """The first lines, as DSSAT wrote them even if a CSV file has been saved again."""
    start = source.head[:8000]
    return start.translate(_AS_COMMAS) if is_csv(source) else start


def form_of(source: Source) -> Form | None:
    """Return which of DSSAT's outputs the file is, or None if it has no results."""
    start = start_of(source)
    if start.lstrip()[:1] not in ("*", "$", "@", "!", "R"):
        return None
    form = next((form for form, header in _FORMS.items() if header.search(start)), None)
    is_input = form == "daily" and not is_csv(source) and "RUN" not in start  # CO2 by day, say
    return None if is_input else form


def output(source: Source, form: Form) -> Output:
    if form == "daily" and not is_csv(source):
        return _daily_text(source)
    runs, tables = list[Run](), []
    for grid in _csv(source) if is_csv(source) else _listed(source, form):
        found, of_row = _runs_in(grid, form)
        tables.append((grid, of_row + len(runs)))
        runs += found
    if not runs:
        raise NothingToImport(source.name, "it has column names but no rows.")
    return Output(form, named(runs), lambda: iter(tables))


@remembered(2)
def summary(source: Source) -> Output:
    """Return a Summary, which is parsed once though all files of its folder consult it."""
    return output(source, "summary")


def counts_from_sowing(source: Source) -> bool:
    """Whether a daily file has days after planting, so that its runs' `sown` is the sowing."""
    return bool(re.search(r"[ ,]DAP[ ,]", start_of(source)))


def is_csv(source: Source) -> bool:
    return source.head[:100].lstrip().startswith(("RUN", '"RUN'))


def _csv(source: Source) -> Iterator[Grid]:
    (_, header), *lines = whole_lines(source)
    separator = separator_of(header)
    names = [name for name in split(header, separator) if name]
    lines = [line for line in lines if line[1] != header and line[1].strip(f"{separator} ")]
    lines = _under_own_header(names, lines, separator)
    check_last_cells(source.name, lines, len(names), separator)
    if "TNAM" in names:  # DSSAT doesn't quote a comma in the treatment's name
        at, rows = names.index("TNAM"), []
        for number, line in lines:
            row = split(line.rstrip(f"{separator} "), separator)
            end = at + 1 + max(len(row) - len(names), 0)
            rows.append((number, [*row[:at], ", ".join(row[at:end]), *row[end:]]))
        yield Grid.of_rows(source, names, rows, separator=separator)
    else:
        yield Grid.of_lines(source, names, lines, separator)


def _listed(source: Source, form: Form) -> Iterator[Grid]:
    """Tables of a row a run. What only their titles tell becomes a column."""
    told, titled = {"EXNAME": "", "MODEL": ""}, ""
    for section in sections(source):
        if title := re.search(r"^\*(?:SUMMARY|EVALUATION) *: *(\S*)(.*)", section.preamble, re.M):
            told = {"EXNAME": title[1], "MODEL": "".join(MODEL.findall(title[2][-12:]))}
            titled = section.header
        elif section.header != titled:  # the next crop of a rotation
            told["MODEL"] = ""
        if form == "summary" and "SDAT" in section.names:
            yield _summary(source, section).plus(told)
        elif "EXCODE" in section.names:
            lines = _under_own_header(section.names, section.lines, BLANKS)
            yield grid_of(source, section.header, lines).plus(told)


def _under_own_header(names: Sequence[str], lines: list[Line], separator: str) -> list[Line]:
    """Drop the rows that Evaluate, in a rotation, puts under another crop module's names."""
    if "EXCODE" not in names or "CR" not in names:
        return lines
    at, rows = names.index("CR"), [split(line.rstrip(", ;\t"), separator) for _, line in lines]
    crops = [row[at].strip() if row[at + 1 :] else "" for row in rows]
    fitting = {crop for crop, row in zip(crops, rows, strict=True) if len(row) == len(names)}
    own = {"", *(fitting or crops[:1])}
    return [line for line, crop in zip(lines, crops, strict=True) if crop in own]


def _summary(source: Source, section: Section) -> Grid:
    """Return a Summary's table. Its first columns hold blanks, so only places part them."""
    names, starts, ends = words(section.header)
    count, text = names.index("SDAT"), ("CR", "MODEL", "EXNAME", "TNAM", "FNAM", "WSTA", "SOIL_ID")
    edges = [0, *(starts[i + 1] if names[i + 1] in text else ends[i] for i in range(count))]
    left, right, cut, width = [], [], edges[-1], len(section.header.rstrip())
    for number, line in section.lines:
        own = edges if line.isascii() or len(line.rstrip()) >= width else _by_bytes(line, edges)
        left.append([line[a:b].strip() for a, b in itertools.pairwise(own)])
        right.append((number, line[own[-1] :]))
    columns = dict(zip(names[:count], zip(*left, strict=True), strict=True))
    return grid_of(source, section.header[cut:], right).plus(columns)


def _by_bytes(line: str, edges: Sequence[int]) -> list[int]:
    """Where the edges fall among the letters: Fortran pads by bytes, and an accent may take two."""
    ends = list(itertools.accumulate(len(letter.encode()) for letter in line))
    return [bisect.bisect_right(ends, edge) for edge in edges]


def _runs_in(grid: Grid, form: Form) -> tuple[list[Run], Ints]:
    """Return a table's runs, and the index among them of each row's."""
    numbers = _optional(grid, "RUN|RUNNO")
    treatments = grid.labels(grid.need("TRNO|TN|TRTNUM|TR", "TRNO"))
    codes = _optional(grid, "EXNAME" if form == "summary" else "EXCODE|EXP")
    experiments = [code[:8] for code in codes]  # without the crop's code
    crops = grid.text("CR") if "CR" in grid else [code[8:] for code in codes]
    models = _optional(grid, "MODEL")
    # CERES-Wheat's REPNO holds the place in the rotation.
    replicates = _optional(grid, "REP" if "REP" in grid else "P#|REPNO")
    keys = list(zip(numbers, experiments, treatments, replicates, strict=True))

    def run(row: int, sown: float = np.nan) -> Run:
        return Run(*keys[row][:3], models[row], sown, crop=crops[row], replicate=replicates[row])

    if form == "daily":
        starts = np.array([a != b for a, b in itertools.pairwise([None, *keys])])
        sown = daily_dates(grid, np.nan) - (grid.numbers("DAP") if "DAP" in grid else 0)
        rows = np.flatnonzero(np.append(starts[1:], True) if "DAP" in grid else starts)
        return [run(row, sown[row]) for row in rows.tolist()], np.cumsum(starts) - 1
    runs = list(map(run, range(len(grid))))
    if not any(replicates) and len(set(_optional(grid, "R#"))) > 1:
        runs = replicated(runs)
    return _summarised(grid, runs) if form == "summary" else runs, np.arange(len(runs))


def _optional(grid: Grid, pattern: str) -> list[str]:
    return grid.text(name) if (name := grid.find(pattern)) else [""] * len(grid)


def _summarised(grid: Grid, runs: list[Run]) -> list[Run]:
    """Return the runs with the sowing dates, titles and failures that their Summary tells."""
    dates = grid.matrix(*(name for name in ("SDAT", "PDAT", *EVENTS) if name in grid))
    results = grid.matrix(*(name for name in ("HWAM", "HWAH", "CWAM") if name in grid))
    sown = summary_dates(grid, grid.need("PDAT"), _years_near(grid, runs))
    never_sown = np.isnan(sown) & ~(results > 0).any(axis=1)
    failed = (dates >= _FAILED).any(axis=1) | np.isnan(results).all(axis=1) | never_sown
    titles = _optional(grid, "TNAM")
    return [
        replace(run, sown=sown[i], failed=failed[i], title=titles[i]) for i, run in enumerate(runs)
    ]


def _years_near(grid: Grid, runs: Sequence[Run]) -> Floats:
    """The year that each run starts in. Two-digit years follow on from the run before."""
    codes = grid.numbers(grid.need("SDAT"))
    weather = grid.numbers("WYEAR") if "WYEAR" in grid else codes * np.nan
    years = np.where(codes < _FAILED, codes // 1000, np.nan)
    return _following(runs, np.where((years < 100) & (weather > 1000), weather, years))


def _following(runs: Sequence[Run], years: Floats) -> Floats:
    """Return the years in full, each in the century nearest to its plot's run before."""
    before: dict[str, float] = {}
    for i in np.flatnonzero(years < 100).tolist():
        near = before.get(runs[i].plot, np.nan)
        before[runs[i].plot] = years[i] = full_years(years[i : i + 1], near)[0]
    return years


def summary_dates(grid: Grid, column: str, near: Floats) -> Floats:
    codes = grid.numbers(column)
    return coded_days(grid, column, np.where(codes < _FAILED, codes, np.nan), near)


def daily_dates(grid: Grid, sown: Floats | float) -> Floats:
    years, doys = grid.matrix(grid.need("YEAR"), grid.need("DOY")).T
    grid.check(np.isnan(years + doys), "DOY", "a day of a year")
    return grid.days_of_years("DOY", full_years(years, year_of(sown)), doys)


def _daily_text(source: Source) -> Output:
    """Return a daily file. A large one is read twice, as a run's case depends on later runs."""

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
    grid = Grid.of_rows(source, ("YEAR", "DOY", "DAP"), dated, separator=BLANKS)
    years, doys, ages = grid.matrix(*grid.header).T
    sown = grid.days_of_years("DOY", _following(runs, years), doys) - ages

    def tables() -> Iterator[tuple[Grid, Ints]]:
        for (header, _), alike in itertools.groupby(
            enumerate(again()), lambda pair: (pair[1].header, runs[pair[0]].model)
        ):
            lines, of_row = list[Line](), list[int]()
            for run, section in alike:
                if len(lines) > _PIECE_ROWS:
                    yield grid_of(source, header, lines), np.array(of_row)
                    lines, of_row = [], []
                lines += section.lines
                of_row += [run] * len(section.lines)
            yield grid_of(source, header, lines), np.array(of_row)

    found = [replace(run, sown=day) for run, day in zip(runs, sown.tolist(), strict=True)]
    is_sequence = SEQUENCE in _CROP_CODE.findall(source.head)
    return Output("daily", named(replicated(found) if is_sequence else found), tables)


def _run_above(file: str, section: Section) -> Run:
    """Return the run that the titles above a daily table tell of."""
    told = {word: value.rstrip(":") for word, value in _TOLD.findall(section.preamble)}
    treatment = told.get("TREATMENT", "")
    if match := re.search(r"^\*RUN.*0\d\d \w{8} +(\d+) *$", section.preamble, re.M):
        treatment = match[1]  # here it has room for more than three digits
    if not treatment.isdecimal():
        raise InputError(file, "no TREATMENT line stands above this table.", section.lines[0][0])
    code = "".join(_CROP_CODE.findall(section.preamble)[-1:])
    crop = next((c for name, c in FRUITS.items() if f" - {name}" in section.preamble), code)
    experiment, model = told.get("EXPERIMENT", "")[:8], told.get("MODEL", "")
    return Run(told.get("RUN", ""), experiment, treatment, model, crop=crop)
