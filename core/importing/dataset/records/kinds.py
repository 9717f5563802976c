"""Which kind of table a file holds: a panel, weather or NDVI records, or dated predictors."""

from collections.abc import Collection

from stook.core.importing.dataset.columns import has_yields, key_columns
from stook.core.importing.dataset.contents import DataSetContents
from stook.core.importing.dataset.corrections import Corrections
from stook.core.model.panels.panel import name_predictors
from stook.core.model.panels.periods import Period
from stook.core.tables.header import split_unit
from stook.core.tables.table import Table

from . import places, series, weather


def is_panel(table: Table, said: Corrections) -> bool:
    """Whether its rows are a region's years, or their weeks, dekads or months."""
    if weather.is_weather(table) or weather.is_ndvi(table):
        return False
    if not weather.is_dated(table):
        return not places.is_about_regions(table, said)
    named = name_predictors(series.series_columns(table, said))
    by_week = "year" in key_columns(table, said) and any(p.first is not None for p in named)
    return by_week or has_yields(table, said)


def records_in(table: Table, held: DataSetContents) -> list[str]:
    """Return those of "weather" and "ndvi" that a table holds as daily or weekly records.

    Composites of over a week, NDVI on another scale and a region's rain without its temperatures
    are dated predictors instead, unless the data set has `held` such records before.
    """
    roles, found = weather.roles_of(table), []
    by_region = "station" not in roles and weather.is_dated(table) and "region" in roles
    composite = by_region and Period.of(weather.read_dates(table)).days > 7
    if weather.is_weather(table):
        no_heat = by_region and roles.keys().isdisjoint({"tmin", "tmax"})
        if len(held.weather) or not (composite or no_heat or _is_held(roles, "tmin", held)):
            found.append("weather")
    if weather.is_ndvi(table):
        scaled = by_region and table.frame([roles["ndvi"]], texts=()).abs().median().iloc[0] > 1
        if len(held.ndvi) or not (composite or scaled or _is_held(roles, "ndvi", held)):
            found.append("ndvi")
    return found


def series_in(table: Table, records: Collection[str], said: Corrections) -> list[str]:
    """Return the columns that are dated predictors, besides the `records` that the table holds."""
    columns, roles = series.series_columns(table, said), weather.roles_of(table)
    if not records:
        return columns
    if "station" in roles or "region" not in roles or not weather.is_dated(table):
        return []
    ndvi = roles.get("ndvi") if "ndvi" not in records else None
    return [column for column in columns if series.adds_to_records(column) or column == ndvi]


def _is_held(roles: dict[str, str], role: str, held: DataSetContents) -> bool:
    """Whether the data set has this column as a dated predictor, as one new date can't show."""
    return role in roles and bool(series.held_as(split_unit(roles[role])[0], held.about.periods))
