"""Long tables of predictors with a date: a row a region and day, dekad, eight days or month."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from stook.core.agronomy.periods import as_predictors
from stook.core.importing.dataset.columns import amount_columns, key_columns
from stook.core.importing.dataset.corrections import Corrections
from stook.core.importing.dataset.joining import EVERY_REGION
from stook.core.importing.dataset.panel_table import crop_names, one_spelling
from stook.core.importing.dataset.rain_traces import frame_with_traces
from stook.core.model.errors import InputError, Remedy
from stook.core.model.panels.panel import Predictor
from stook.core.model.panels.periods import Period
from stook.core.model.spelling import fold
from stook.core.tables.header import split_unit
from stook.core.tables.table import Table

from .weather import read_dates, roles_of

_NO_SERIES = ("date", "year", "month", "day", "doy", "week", "lat", "lon", "station", "capacity")
_VARIABLE = re.compile("variable|indicator|parameter|index", re.IGNORECASE)
# CY-Bench's names, for what adds to temperature and rain.
_MORE_WEATHER = re.compile("rad|vpd|ssm|rsm", re.IGNORECASE)


@dataclass(frozen=True)
class Series:
    frame: pd.DataFrame
    """A row a crop, region and calendar year. The crop is "" where the table names none."""
    periods: dict[str, Period]
    """By variable."""
    roles: dict[str, tuple[str, str]]
    """Each used column's role, and a detail."""


def series_columns(table: Table, said: Corrections) -> list[str]:
    """Return the columns of a dated table that could be predictors."""
    roles = roles_of(table)
    return amount_columns(table, {*map(roles.get, _NO_SERIES), *key_columns(table, said).values()})


def adds_to_records(column: str) -> bool:
    """Whether a further column of weather or NDVI records is a predictor, and no mere flag."""
    name = split_unit(column)[0]
    is_index = Predictor(name, name, 0).is_vegetation and not re.search(r"[\W_]|^ndvi", name, re.I)
    return is_index or bool(_MORE_WEATHER.fullmatch(name))


def held_as(variable: str, held: Collection[str]) -> str | None:
    """Return the data set's spelling of a variable, if it holds it."""
    return next((name for name in held if fold(name) == fold(variable)), None)


def read_series(
    table: Table, columns: Collection[str], said: Corrections, held: Mapping[str, Period]
) -> Series:
    """Return these columns as predictors. A variable that the data set has `held` keeps its period.

    A lone `value` column holds the variables that a column such as `variable` names. A table with
    no region, such as one of an ENSO index, is for every region.
    """
    keys = key_columns(table, said)
    region, crop, dates = keys.get("region"), keys.get("crop"), read_dates(table)
    stacked = [column.lower() for column in columns] == ["value"]
    naming = next(filter(_VARIABLE.fullmatch, table.header), None) if stacked else None
    if not (region or naming or crop) and dates.duplicated().any():
        remedy = Remedy("Say which does", "region-column")
        raise InputError(table.place, "no column names the region.", remedy=remedy)
    cells = frame_with_traces(table, columns, (), list(filter(None, (region, crop, naming))))
    rows = pd.DataFrame(
        {
            "crop": crop_names(cells[crop]) if crop else "",
            "region": one_spelling(cells[region]) if region else EVERY_REGION,
            "date": dates.reindex(cells.index),
        }
    )
    for lacking, what in ((rows["region"] == "", "region"), (rows["date"].isna(), "date")):
        if lacking.any():
            raise InputError(table.place, f"it has no {what}.", int(lacking.idxmax()))

    parts, periods, roles = [], {}, {name: (role, "") for role, name in keys.items()}
    for column in columns:
        names = cells[naming] if naming else pd.Series(split_unit(column)[0], cells.index)
        for name, given in rows.assign(value=cells[column]).dropna().groupby(names):
            variable, own = held_as(name, held) or name, _once(table, given)
            periods[variable] = period = held.get(variable) or Period.of(own["date"])
            parts.append(as_predictors(own, variable, period))
            roles[column] = "predictor", str(period)
    frame = pd.concat(parts, axis=1).copy().reset_index() if parts else pd.DataFrame()
    return Series(frame, periods, roles)


def _once(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.drop_duplicates()
    if (again := rows.duplicated(["crop", "region", "date"])).any():
        cause = "an earlier row gives another value for the same place and time."
        raise InputError(table.place, cause, int(again.idxmax()))
    return rows
