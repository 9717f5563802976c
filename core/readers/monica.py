"""MONICA's CSV output: tables by day, crop, year or event, each under its quoted name."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..errors import InputError
from .cells import is_date, is_number
from .grid import Grid, Line, split, whole_lines
from .sheet import NothingToImport, Sheet, Source
from .wide import Vocabulary, Wide, new_year, seasons_of, series

NAME = "MONICA"
_TITLE = re.compile(r'("[^",;\t]*"|"?[{\[].*[}\]]"?|daily|crop|yearly|monthly|run)[,;\t ]*')
_OWN_NAMES = re.compile(r"(?<![\w.])(AbBiom|CM-count|OrgBiom/|Mois_1|Globrad)|\[kgDM ha-1\]")
_HARVESTED = {"Yield": ("yield", "kg/ha"), "AbBiom": ("biomass", "kg/ha")}
_AT_HARVEST = Vocabulary(NAME, {**_HARVESTED, "max_?LAI|LAI_?max": ("maximum lai", "m2/m2")})
_ON_A_DAY = Vocabulary(
    NAME,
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
    header = head.split("\n", 3)[: 3 if _TITLE.fullmatch(first) else 1]
    return bool(titled) or (bool(_OWN_NAMES.search("\n".join(header))) and "=" not in first)


def read(source: Source) -> Iterator[Sheet]:
    tables: list[tuple[str, list[Line]]] = [("", [])]
    for number, line in whole_lines(source):
        opens = not tables[-1][1] or line.startswith(('"', "{")) or not any(map(str.isdigit, line))
        unit = tables[-1][1] and len(tables[-1][1]) == 1 and line.lstrip('"').startswith("[")
        named = tables[-1][0] and not tables[-1][1]
        if opens and not unit and not named and _TITLE.fullmatch(line):
            tables.append((line.rstrip(",;\t ").strip('"'), []))
        elif line.strip(",;\t "):
            tables[-1][1].append((number, line))
    found = False
    for title, lines in tables:
        for sheet in _table(source, title, lines) if len(lines) > 1 else ():
            found = True
            yield sheet
    if not found:
        raise NothingToImport(source.name, "it has no table of results by day, crop or year.")


def _table(source: Source, title: str, lines: list[Line]) -> Iterator[Sheet]:
    (number, header), *lines = lines
    separator = max(",;\t", key=header.count)
    names = split(header.rstrip(separator), separator)
    if any(is_number(name) or is_date(name) for name in names):
        cause = 'this table has no column names. Set "include-header-row" in sim.json.'
        raise InputError(source.name, cause, number)
    units = re.findall(r"\[(.*?)\]", lines[0][1]) if lines[0][1].lstrip('"')[:1] == "[" else []
    if not (lines := [line for line in lines if not re.match(r'"?(\[|[mj]:)', line[1])]):
        return
    grid = Grid.of_lines(source.name, names, lines, separator)
    stated = dict(zip(grid.names, units, strict=False))
    keys = {name for name in grid.names if re.fullmatch(f"(?i){_KEYS}", name)}
    date = grid.find("date")
    if re.fullmatch(r"(?i)crop|harvest|maturity", title) or not (title or date):
        yield _crops(source, grid, title, keys, stated)
    elif date:
        wide = Wide.of(grid, _ON_A_DAY, keys, stated)
        is_daily = title in ("daily", "")
        if title in ("monthly", "yearly", "run"):  # sums and means, which are no day's values
            wide = _apart(wide, title)
        yield from series(source, wide, grid.dates(date), NAME, None, name=title, echo=not is_daily)
    elif year := grid.find("year"):
        years = grid.number(year)
        if len(set(years)) == len(grid):
            wide = _apart(Wide.of(grid, _ON_A_DAY, keys, stated), title)
            cases = seasons_of(source, None, new_year(years))
            yield wide.sheet("simulations", {"model": NAME, "case": cases}, title)
    elif len(grid) == 1:
        wide = _apart(Wide.of(grid, _ON_A_DAY, keys, stated), title)
        yield wide.sheet("simulations", {"model": NAME}, title)


def _apart(wide: Wide, title: str) -> Wide:
    columns = tuple(replace(c, variable=f"{c.name} ({title})") for c in wide.columns)
    return replace(wide, columns=columns)


def _crops(source: Source, grid: Grid, title: str, keys: set[str], units: dict[str, str]) -> Sheet:
    """A row a crop. Users name the columns of dates themselves."""
    numeric = grid.numeric()
    dated = [n for n in grid.names if n not in numeric and any(map(is_date, grid.text(n)[:20]))]

    def column(words: str) -> str | None:
        return next((name for name in dated if re.search(f"(?i){words}", name)), None)

    names: list[str] = []
    if not title and not units:  # a table put together by a user, which begins with what varied
        start = min(
            map(grid.names.index, filter(None, [*dated, grid.find("Yield|AbBiom")])), default=0
        )
        names = list(filter(None, grid.names[:start]))
    wide = Wide.of(grid, _AT_HARVEST, {*keys, *names}, units)
    sown = grid.dates(sowing) if (sowing := column("sow")) else None
    for event, words in _EVENTS.items():
        if name := column(words):
            wide = wide.plus_event(name, event, grid.dates(name), sown)
    end, year = column("harvest") or column("date|matur"), grid.find("year")
    cases: list[str] | None
    if names:
        cases = [" ".join(row) for row in zip(*map(grid.text, names), strict=True)]
    elif end or year:
        cases = seasons_of(
            source, None, grid.dates(end) if end else new_year(grid.number(str(year)))
        )
    else:
        cases = (
            [f"{source.path.stem} crop {n}" for n in np.arange(len(grid)) + 1]
            if len(grid) > 1
            else None
        )
    return wide.sheet(
        "simulations", {"model": NAME, "case": cases}, title, echo=title.lower() not in ("crop", "")
    )
