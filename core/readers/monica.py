"""MONICA's CSV output: tables by day, crop, year or event, each under its quoted name."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from stook.core.model.errors import InputError
from stook.core.model.words import quoted
from stook.core.tables.cells import is_date, is_number
from stook.core.tables.days import new_year
from stook.core.tables.grid import Grid
from stook.core.tables.lines import BLANKS, Line, separator_of, split, whole_lines
from stook.core.tables.source import NothingToImport, Source

from .sheet import Sheet
from .wide import Vocabulary, Wide, seasons_of, series

MODEL = "MONICA"
_TITLE = re.compile(r'("[^",;\t]*"|"?[{\[].*".*[}\]]"?|daily|crop|yearly|monthly|run)[,;\t ]*')
_OWN_NAMES = re.compile(r"(?<![\w.])(AbBiom|CM-count|OrgBiom/|Mois_1|Globrad)|\[kgDM ha-1\]")
_HARVESTED = {"Yield": ("yield", "kg/ha"), "AbBiom": ("biomass", "kg/ha")}
_AT_HARVEST = Vocabulary(MODEL, {**_HARVESTED, "max_?LAI|LAI_?max": ("maximum lai", "m2/m2")})
_ON_A_DAY = Vocabulary(
    MODEL,
    {
        **_HARVESTED,
        "LAI": ("lai", "m2/m2"),
        "GrainN": ("grain nitrogen", "kg/ha"),
        "AbBiomN": ("crop nitrogen", "kg/ha"),
    },
)
_EVENTS = {
    "emergence": "emerg",
    "anthesis": "anthesis|flower",
    "maturity": "matur",
    "harvest": "harvest",
}
_KEYS = "date|year|month|doy|cm-count|crop"


def recognises(source: Source) -> bool:
    head = source.head[:8000].lstrip()
    titled = re.match(r'"(daily|crop|yearly|monthly|run|Harvest)"[,;\t ]*\r?\n', head)
    first = head.partition("\n")[0].strip()
    is_own = not re.search(r"(?i)=|\bmodel\b", first)  # not a user's table of several models
    header = head.split("\n", 3)[: 3 if _TITLE.fullmatch(first) else 1]
    has_own = _OWN_NAMES.search("\n".join(header)) or re.match(r".*\n\[\].*\[kgDM ha-1\]", head)
    return bool(titled or (has_own and is_own))


def read(source: Source) -> Iterator[Sheet]:
    tables: list[tuple[str, list[Line]]] = [("", [])]
    before = -1
    for number, line in whole_lines(source):
        if not line.strip(",;\t "):
            continue
        if number > before + 1 and _TITLE.fullmatch(line):  # a title follows a blank line
            tables.append((line.rstrip(",;\t ").strip('"'), []))
        else:
            tables[-1][1].append((number, line))
        before = number
    sheets, unread = list[Sheet](), []
    for title, lines in tables:
        if lines[1:]:
            sheets += (own := list(_table(source, title, lines)))
            unread += [] if own else [title]
    if not sheets:
        raise NothingToImport(source.name, "it has no table of results by day, crop or year.")
    if unread:
        note = f"left out {quoted(unread)}: a table needs a Date, or one row a crop or year."
        sheets[0] = replace(sheets[0], notes=(note,))
    yield from sheets


def _table(source: Source, title: str, lines: list[Line]) -> Iterator[Sheet]:
    (number, header), *lines = lines
    separator = separator_of(header).replace(BLANKS, ",")  # a lone column's name may have blanks
    names = split(header.rstrip(separator), separator)
    if any(is_number(name) or is_date(name) for name in names):
        cause = 'this table has no column names. Set "include-header-row" in sim.json.'
        raise InputError(source.name, cause, number)
    units = re.findall(r"\[(.*?)\]", lines[0][1]) if lines[0][1].lstrip('"')[:1] == "[" else []
    if not (lines := [line for line in lines if not re.match(r'"?(\[|[mj]:)', line[1])]):
        return
    grid = Grid.of_output(source, names, lines, separator)
    stated = dict(zip(grid.header, units, strict=False))
    keys = {name for name in grid.header if re.fullmatch(f"(?i){_KEYS}", name)}
    date, year = grid.find("date"), grid.find("year")
    if re.fullmatch(r"(?i)crop|harvest|maturity", title) or not (title or date):
        yield _crops(source, grid, title, keys, stated)
        return
    wide = Wide.of(grid, _ON_A_DAY, keys, stated)
    if title in ("monthly", "yearly", "run") or not date:  # sums and means are no day's values
        columns = tuple(replace(c, variable=f"{c.name} ({title})") for c in wide.columns)
        wide = replace(wide, columns=columns)
    if date:
        echo = title not in ("daily", "")
        yield from series(wide, grid.days(date), MODEL, None, name=title, echo=echo)
    elif len(grid) == 1 or (year and len(set(grid.text(year))) == len(grid)):
        cases = _seasons(source, grid, None)
        yield wide.sheet("simulations", {"model": MODEL, "case": cases}, title)


def _seasons(source: Source, grid: Grid, date: str | None) -> list[str] | None:
    if date:
        return seasons_of(source, None, grid.days(date))
    if year := grid.find("year"):
        return seasons_of(source, None, new_year(grid.numbers(year)))
    return [f"{source.path.stem} crop {n + 1}" for n in range(len(grid))] if len(grid) > 1 else None


def _crops(source: Source, grid: Grid, title: str, keys: set[str], units: dict[str, str]) -> Sheet:
    """Return a table with a row a crop, whose columns of dates users name themselves."""
    dated = [name for name in grid.header if any(map(is_date, grid.text(name)[:20]))]

    def column(words: str) -> str | None:
        return next((name for name in dated if re.search(f"(?i){words}", name)), None)

    names: list[str] = []
    if not title and not units:  # a table put together by a user, which begins with what varied
        results = {*dated, *_AT_HARVEST.known(grid.header)}
        names = list(filter(None, itertools.takewhile(lambda n: n not in results, grid.header)))
    wide = Wide.of(grid, _AT_HARVEST, {*keys, *names}, units)
    sown = grid.days(sowing) if (sowing := column("sow")) else None
    for event, words in _EVENTS.items():
        if name := column(words):
            wide = wide.plus_event(name, event, grid.days(name), sown)
    varied = [" ".join(row) for row in zip(*map(grid.text, names), strict=True)]
    cases = varied or _seasons(source, grid, column("harvest") or column("date|matur"))
    echo = title not in ("crop", "")
    return wide.sheet("simulations", {"model": MODEL, "case": cases}, title, echo=echo)
