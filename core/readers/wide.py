"""From a model's columns to a sheet: common names, units, events and seasons."""

import functools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.errors import InputError
from stook.core.model.units import spelt
from stook.core.model.variables import DAY_NUMBER, KNOWN
from stook.core.tables.days import as_dates, iso
from stook.core.tables.grid import Grid
from stook.core.tables.header import distinct
from stook.core.tables.source import Source
from stook.core.tables.table import ArrowTable

from .sheet import Column, Kind, Role, Sheet

Names: TypeAlias = str | Sequence[str]
Keys: TypeAlias = dict[Role, Names | Floats | None]
"""For each role: one name for all rows, a name or a number of days for each, or nothing."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """What a model calls the common variables."""

    model: str
    common: Mapping[str, tuple[str, str | None]]
    """For a pattern of column names: the variable, and its unit where the file states none.

    A variable goes to the first pattern that fits one column and one only, empty columns last.
    """

    def known(self, names: Iterable[str]) -> set[str]:
        """Return those of the names that are of a common variable."""
        return set(filter(re.compile("|".join(self.common), re.IGNORECASE).fullmatch, names))

    def columns(
        self, names: Sequence[str], values: Floats, units: Mapping[str, str] | None = None
    ) -> tuple[Column, ...]:
        """Return the variable and the unit of each named column of `values`."""
        stated = tuple((units or {}).get(name, "") for name in names)
        empty = frozenset(names[i] for i in np.flatnonzero(np.isnan(values).all(axis=0)).tolist())
        return _columns(self, tuple(names), stated, empty)


@functools.lru_cache(256)
def _columns(
    words: Vocabulary, names: Sequence[str], units: Sequence[str], empty: frozenset[str]
) -> tuple[Column, ...]:
    stated = {name: spelt(unit) or None for name, unit in zip(names, units, strict=True)}
    found: dict[str, Column] = {}
    fitting = [
        (fits[0], *known)
        for pattern, known in words.common.items()
        if len(fits := [name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]) == 1
    ]
    for name, variable, unit in sorted(fitting, key=lambda fit: fit[0] in empty):
        if all(column.variable != variable for column in found.values()):
            found.setdefault(name, Column(name, "value", variable, unit and (stated[name] or unit)))
    # A column that only shares a common name, such as APSIM's stage, must not pass for it.
    own = (f"{name} ({words.model})" if name.lower() in KNOWN else name for name in names)
    return tuple(
        found.get(name, Column(name, "value", variable, stated[name]))
        for name, variable in zip(names, own, strict=True)
    )


@dataclass(frozen=True)
class Wide:
    """A sheet in the making: numbers, a column a variable, with each row's number in the file."""

    source: Source
    rows: Ints
    columns: tuple[Column, ...]
    values: Floats

    @classmethod
    def of(
        cls,
        grid: Grid,
        words: Vocabulary,
        without: Collection[str | None] = (),
        units: Mapping[str, str] | None = None,
    ) -> "Wide":
        """Return the grid's columns of numbers, but for those `without`, as variables."""
        # Text in a known variable's column is a fault, even if the column holds nothing else.
        known = words.known(grid.header) - set(without)
        numeric = {*grid.numeric(without), *known}
        names = [name for name in grid.header if name in numeric]
        try:
            values = grid.matrix(*names)
        except InputError:  # looking at every cell beforehand would slow all other files
            texts = {name for name in numeric - known if grid.holds_words(name)}
            names = [name for name in names if name not in texts]
            values = grid.matrix(*names)
        return cls(grid.table.source, grid.rows(), words.columns(names, values, units), values)

    @classmethod
    def empty(cls, grid: Grid) -> "Wide":
        """Return the grid's rows with no variables yet."""
        return cls(grid.table.source, grid.rows(), (), np.empty((len(grid), 0)))

    @property
    def filled(self) -> Mask:
        """The rows that hold a number."""
        return np.asarray(~np.isnan(self.values).all(axis=1))

    def variable(self, variable: str) -> Floats | None:
        at = (i for i, column in enumerate(self.columns) if column.variable == variable)
        return next((self.values[:, i] for i in at), None)

    def where(self, rows: Mask | Ints) -> "Wide":
        return replace(self, rows=self.rows[rows], values=self.values[rows])

    def plus(self, column: Column, values: Floats) -> "Wide":
        values = np.column_stack([self.values, values])
        return replace(self, columns=(*self.columns, column), values=values)

    def plus_event(self, name: str, event: str, days: Floats, sown: Floats | None) -> "Wide":
        """Add a column of an event's days after sowing, or of its dates if no sowing is known."""
        if sown is None or np.isnan(sown).all():
            return self.plus(Column(name, "value", f"{event} date", DAY_NUMBER), days)
        return self.plus(Column(name, "value", f"days to {event}", "d"), days - sown)

    def plus_events(self, grid: Grid, events: Mapping[str, str], sown: Floats | None) -> "Wide":
        """Add those of the events, given by their column of dates, that the grid has."""
        wide = self
        for name in (name for name in events if name in grid):
            wide = wide.plus_event(name, events[name], grid.days(name), sown)
        return wide

    def plus_spread(self, spreads: Mapping[str, tuple[str, Floats]]) -> "Wide":
        """Add columns of standard deviations, each given with the name of its mean's column."""
        wide, by_name = self, {column.name: column for column in self.columns}
        for name, (of, values) in spreads.items():
            if of in by_name:
                wide = wide.plus(replace(by_name[of], name=name, role="sd"), values)
        return wide

    def sheet(self, kind: Kind, keys: Keys, name: str = "", **rest: Any) -> Sheet:
        """Return the sheet whose rows have these keys. `rest` are further fields of `Sheet`."""
        constants = {role: key for role, key in keys.items() if isinstance(key, str)}
        given = {role: key for role, key in keys.items() if not isinstance(key, str | None)}
        columns = _distinctly((*self.columns, *(Column(role, role) for role in given)))
        flat, size = pa.array(self.values.T.ravel()), len(self.rows)
        arrays = [flat.slice(i * size, size) for i in range(len(self.columns))]
        arrays += (_array(as_dates(key) if role == "date" else key) for role, key in given.items())
        header = [column.name for column in columns]
        table = ArrowTable(self.source, header, arrays, lambda: self.rows, sheet=name)
        return Sheet(table, kind, columns, constants, **rest)


@functools.lru_cache(256)
def _distinctly(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    names = distinct([column.name for column in columns])
    return tuple(replace(column, name=name) for column, name in zip(columns, names, strict=True))


def _array(cells: Any) -> pa.Array:
    """Return NumPy's numbers or dates, or a list of names, as an Arrow column."""
    return pa.array(cells, None if isinstance(cells, np.ndarray) else pa.string())


def pick(key: Sequence[str], rows: Mask | Ints) -> list[str]:
    """Return the names that stand in these rows."""
    return list(np.array(key, object)[rows])


def facts(
    source: Source,
    cases: Sequence[str],
    covariates: Mapping[str, Sequence[str] | Floats],
    factors: Collection[str] = (),
) -> Sheet:
    """Return a sheet of what a file tells about its cases. Some of it may be `factors`."""
    told, rows = {"case": cases, **covariates}, np.arange(len(cases)) + 1
    table = ArrowTable(source, [*told], map(_array, told.values()), lambda: rows, sheet="cases")
    columns = (Column(name, "factor" if name in factors else "covariate") for name in covariates)
    return Sheet(table, "cases", (Column("case", "case"), *columns), describing=frozenset(factors))


def traits(source: Source, models: Sequence[str], told: Mapping[str, Sequence[str]]) -> Sheet:
    """Return a sheet of what a file tells about its models."""
    rows, arrays = np.arange(len(models)) + 1, map(_array, (models, *told.values()))
    table = ArrowTable(source, ["model", *told], arrays, lambda: rows, sheet="models")
    return Sheet(table, "models", (Column("model", "model"), *(Column(n, "trait") for n in told)))


def by_season(names: Sequence[str], days: Any) -> list[str]:
    """Case names: a name with several seasons gets the year, or if that won't do, the date.

    >>> by_season(["a", "b", "b", "b"], [0, 10, 200, 400])
    ['a', 'b 1970-01-11', 'b 1970-07-20', 'b 1971']
    """
    pairs = list(zip(names, iso(days), strict=True))
    seasons = Counter(name for name, date in set(pairs) if date)
    in_year = Counter((name, date[:4]) for name, date in set(pairs))
    return [
        f"{name} {date if in_year[name, date[:4]] > 1 else date[:4]}".strip()
        if seasons[name] > 1
        else name
        for name, date in pairs
    ]


def last_of_each(*keys: Sequence[str] | Floats) -> Ints:
    """The last row with each combination of keys, in the order of the file."""
    rows = zip(*(np.asarray(key).astype(str).tolist() for key in keys), strict=True)
    return np.array(sorted({key: row for row, key in enumerate(rows)}.values()), int)


def series(
    wide: Wide, days: Floats, model: str, case: Names | None, **rest: Any
) -> Iterator[Sheet]:
    """Yield a daily simulation, and its harvests if the model clears the field after them.

    Without these, the zeros that follow a harvest would pass for the season's result.
    """
    yield wide.sheet("simulations", {"model": model, "case": case, "date": days}, **rest)
    cases = np.broadcast_to(np.array("" if case is None else case, object), len(days))
    if len(rows := _harvests(wide, cases)):
        at = [i for i, column in enumerate(wide.columns) if column.variable in _HARVESTED]
        columns = tuple(wide.columns[i] for i in at)
        ends = Wide(wide.source, wide.rows[rows], columns, wide.values[rows][:, at])
        names = seasons_of(wide.source, None if case is None else list(cases[rows]), days[rows])
        yield ends.sheet("simulations", {"model": model, "case": names}, "harvests", echo=True)


def seasons_of(source: Source, names: Sequence[str] | None, days: Floats) -> list[str] | None:
    """Case names for a format that may have none. A single season's is left to the file's path."""
    if names is None and len(days) == 1:
        return None
    return by_season([source.path.stem] * len(days) if names is None else names, days)


_HARVESTED = {"yield", "biomass", "grain number", "grain nitrogen", "crop nitrogen"}


def _harvests(wide: Wide, cases: np.ndarray) -> Ints:
    """The last row of each crop, in the cases where some crop is cleared."""
    grain, biomass = wide.variable("yield"), wide.variable("biomass")
    crop = grain if biomass is None else biomass
    if crop is None:
        return np.empty(0, int)
    goes_on, standing = np.append(cases[1:] == cases[:-1], False), crop > 0
    cleared = standing & goes_on & np.append(crop[1:] == 0, False)
    if grain is not None:  # stubble or a perennial's stand may outlast the harvest
        reaped = (grain > 0) & goes_on & np.append(grain[1:] == 0, False)
        season = np.cumsum(np.append(False, (cleared | ~goes_on)[:-1]))
        barren = ~np.isin(season, season[grain > 0])
        cleared, standing = reaped | (cleared & barren), grain > 0
    unfinished = standing & ~goes_on & np.isin(cases, list(set(cases[cleared])))
    return np.flatnonzero(cleared | unfinished)
