"""From a model's columns to a sheet: common names, units, events and seasons."""

import datetime as dt
import functools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.errors import InputError
from stook.core.model.units import spelt
from stook.core.model.variables import DAY_NUMBER, KNOWN
from stook.core.tables.grid import Grid
from stook.core.tables.header import distinct
from stook.core.tables.source import Source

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
        return set(filter(re.compile("|".join(self.common), re.IGNORECASE).fullmatch, names))

    def columns(
        self, names: Sequence[str], values: Floats, units: Mapping[str, str] | None = None
    ) -> tuple[Column, ...]:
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
    """Numbers, a column a variable."""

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
        # Text in a known variable's column is a fault, even if the column holds nothing else.
        known = words.known(grid.names) - set(without)
        numeric = {*grid.numeric(without), *known}
        names = [name for name in grid.names if name in numeric]
        try:
            values = grid.numbers(*names)
        except InputError:  # looking at every cell beforehand would slow all other files
            texts = {name for name in numeric - known if grid.holds_words(name)}
            names = [name for name in names if name not in texts]
            values = grid.numbers(*names)
        return cls(grid.rows, words.columns(names, values, units), values)

    @classmethod
    def empty(cls, rows: Ints) -> "Wide":
        return cls(rows, (), np.empty((len(rows), 0)))

    @property
    def filled(self) -> Mask:
        """The rows that hold a number."""
        return np.asarray(~np.isnan(self.values).all(axis=1))

    def variable(self, variable: str) -> Floats | None:
        at = (i for i, column in enumerate(self.columns) if column.variable == variable)
        return next((self.values[:, i] for i in at), None)

    def where(self, rows: Mask | Ints) -> "Wide":
        return Wide(self.rows[rows], self.columns, self.values[rows])

    def plus(self, column: Column, values: Floats) -> "Wide":
        return Wide(self.rows, (*self.columns, column), np.column_stack([self.values, values]))

    def plus_event(self, name: str, event: str, days: Floats, sown: Floats | None) -> "Wide":
        """Dates as days after sowing, or as dates if no sowing is known."""
        if sown is None or np.isnan(sown).all():
            return self.plus(Column(name, "value", f"{event} date", DAY_NUMBER), days)
        return self.plus(Column(name, "value", f"days to {event}", "d"), days - sown)

    def plus_events(self, grid: Grid, events: Mapping[str, str], sown: Floats | None) -> "Wide":
        """Those of the events, by column of dates, that the grid has."""
        wide = self
        for name in (name for name in events if name in grid):
            wide = wide.plus_event(name, events[name], grid.dates(name), sown)
        return wide

    def plus_spread(self, spreads: Mapping[str, tuple[str, Floats]]) -> "Wide":
        """Columns of standard deviations, each with the name of the column that it is of."""
        wide, by_name = self, {column.name: column for column in self.columns}
        for name, (of, values) in spreads.items():
            if of in by_name:
                wide = wide.plus(replace(by_name[of], name=name, role="sd"), values)
        return wide

    def sheet(self, kind: Kind, keys: Keys, name: str = "", **rest: Any) -> Sheet:
        constants = {role: key for role, key in keys.items() if isinstance(key, str)}
        given = {role: key for role, key in keys.items() if not isinstance(key, str | None)}
        columns = _distinctly((*self.columns, *(Column(role, role) for role in given)))
        labels = pd.Index([column.name for column in columns[: len(self.columns)]], object)
        named = zip(columns[len(self.columns) :], given.values(), strict=True)
        index, cells = pd.Index(self.rows), {c.name: _cells(c.role, key) for c, key in named}
        values = pd.DataFrame(self.values, index, labels, copy=False)
        frame = pd.concat([values, pd.DataFrame(cells, index, copy=False)], axis=1)
        return Sheet(name, kind, frame, columns, constants, **rest)


@functools.lru_cache(256)
def _distinctly(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    names = distinct([column.name for column in columns])
    return tuple(replace(column, name=name) for column, name in zip(columns, names, strict=True))


def as_dates(days: Any) -> NDArray[np.datetime64]:
    """Days since 1970 as dates, with NaT for NaN and for what no calendar holds."""
    return np.asarray(np.where(np.abs(days) < 4e6, days, np.nan) * 86400, "datetime64[s]")


def _cells(role: Role, key: Any) -> Any:
    return as_dates(key) if role == "date" else key if role == "days" else pd.array(key, "str")


def iso(days: Any) -> list[str]:
    """Days since 1970 as text, empty for NaN."""
    return [text.replace("NaT", "") for text in np.datetime_as_string(as_dates(days), "D").tolist()]


def day_of(text: str) -> float:
    """Days since 1970 from a date as `iso` writes it; NaN for anything else."""
    try:
        return (dt.date.fromisoformat(str(text)) - dt.date(1970, 1, 1)).days
    except ValueError:
        return np.nan


def new_year(years: Any) -> Floats:
    """The day (since 1970) on which each year begins; NaN for what is no year."""
    first = np.where(np.abs(years) < 10_000, np.subtract(years, 1970), np.nan)
    first = first.astype("datetime64[Y]").astype("datetime64[D]")
    return np.where(np.isnat(first), np.nan, first.astype(float))


def days_of(grid: Grid, column: str, years: Floats, doys: Floats) -> Floats:
    """Days since 1970. Day 366 of a common year is refused."""
    grid.check((years < 0) | (years > 9999), column, "a date")
    first = new_year(years)
    grid.check((doys < 1) | (first + doys > new_year(years + 1)), column, "a day of that year")
    return first + np.floor(doys) - 1


def year_of(days: Any) -> Floats:
    years = as_dates(days).astype("datetime64[Y]")
    return np.where(np.isnat(years), np.nan, years.astype(float) + 1970)


def pick(key: Sequence[str], rows: Mask | Ints) -> list[str]:
    return list(np.array(key, object)[rows])


def facts(cases: Sequence[str], covariates: Mapping[str, Sequence[str] | Floats]) -> Sheet:
    """What a file tells about its cases."""
    frame = pd.DataFrame({"case": cases, **covariates}, np.arange(len(cases)) + 1)
    columns = (Column("case", "case"), *(Column(name, "covariate") for name in covariates))
    return Sheet("cases", "cases", frame, columns)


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
    source: Source, wide: Wide, days: Floats, model: str, case: Names | None, **rest: Any
) -> Iterator[Sheet]:
    """A daily simulation, and its harvests if the model clears the field after them.

    Without these, the zeros that follow a harvest would pass for the season's result.
    """
    yield wide.sheet("simulations", {"model": model, "case": case, "date": days}, **rest)
    cases = np.broadcast_to(np.array("" if case is None else case, object), len(days))
    if len(rows := _harvests(wide, cases)):
        at = [i for i, column in enumerate(wide.columns) if column.variable in _HARVESTED]
        ends = Wide(wide.rows[rows], tuple(wide.columns[i] for i in at), wide.values[rows][:, at])
        names = seasons_of(source, None if case is None else list(cases[rows]), days[rows])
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
