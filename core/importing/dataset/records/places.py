"""What tables say of the regions themselves: centre points, names, provinces, crop calendars."""

import re
from collections.abc import Collection

import pandas as pd

from stook.core.importing.dataset.columns import has_yields, key_columns
from stook.core.importing.dataset.corrections import Corrections
from stook.core.importing.dataset.crops import with_season
from stook.core.importing.dataset.panel_table import crop_names, one_spelling
from stook.core.model.errors import InputError
from stook.core.model.panels.months import MONTH_ENDS, WEEKS, month_number
from stook.core.tables.table import Table

from .weather import is_dated, roles_of

_NAMES = {
    "name": "name|regionname|admname",
    "province": "province|prname|state|statename|admin1",
    "first month": "(planting|sowing)month",
    "last month": "harvestmonth",
    "first day": "sos|(planting|sowing)(doy|day)",
    "last day": "eos|harvest(doy|day)",
}
# The days of the year that fall in each month's first and last week.
_LAST_DAYS = {month: 7 * min(week, WEEKS) for month, week in enumerate(MONTH_ENDS, 1)}
_FIRST_DAYS = {month: _LAST_DAYS.get(month - 1, 0) + 4 for month in _LAST_DAYS}


def is_about_regions(table: Table, said: Corrections) -> bool:
    """Whether a table has a row a region, or crop, and nothing by year."""
    keys = key_columns(table, said)
    if has_yields(table, said) or is_dated(table) or keys.keys() & {"week", "dekad", "month"}:
        return False
    if _has_years(table, keys):
        return False
    if "region" not in keys:
        return bool(_calendar_columns(table, said))
    return not table.frame(texts=list(keys.values())).duplicated().any()


def fact_columns(table: Table, said: Corrections) -> dict[str, str]:
    """Return the columns that describe a region or its calendar, by role."""
    found = {role: name for role, name in roles_of(table).items() if role in ("lat", "lon")}
    found = found if len(found) == 2 else {}
    region = key_columns(table, said).get("region")
    labels = {r: n for r, n in _named(table).items() if r in ("name", "province") and n != region}
    return (found | labels if region else {}) | _calendar_columns(table, said)


def read_places(table: Table, said: Corrections) -> pd.DataFrame:
    """Return a row a region, with those of lat, lon, name and province that the table gives."""
    found, region = fact_columns(table, said), key_columns(table, said).get("region")
    numbers = {found[role]: role for role in ("lat", "lon") if role in found}
    texts = {found[role]: role for role in ("name", "province") if role in found}
    if not (region and (numbers or texts)):
        return pd.DataFrame()
    cells = table.frame(numbers, (), [region, *texts])
    for column, limit in zip(numbers, (90, 360), strict=False):
        _check(table, cells[column], -limit, limit, "in degrees")
    rows = cells[[*numbers, *texts]].rename(columns=numbers | texts).replace("", None)
    rows = rows.assign(region=one_spelling(cells[region]))
    return rows[rows["region"] != ""].groupby("region", sort=False).first().reset_index()


def by_known_name(spots: pd.DataFrame, known: Collection[str]) -> pd.DataFrame:
    """Return the places under their names, if it is by those that the yields know them."""
    if "name" not in spots or spots["region"].isin(known).any():
        return spots
    names = one_spelling(spots["name"].fillna(spots["region"]), known)
    return spots.assign(region=names) if names.isin(known).any() else spots


def read_calendar(table: Table, said: Corrections) -> pd.DataFrame:
    """Return crop, region, and the days of the year on which the season starts and ends."""
    found, keys = _calendar_columns(table, said), key_columns(table, said)
    if not found:
        return pd.DataFrame()
    if "year" in keys and not _has_years(table, keys):
        keys["season"] = keys["year"]
    texts = {role: keys[role] for role in ("crop", "season", "region") if role in keys}
    first, last = found.values()
    if "first day" in found:
        cells = table.frame([first, last], (), list(texts.values()))
        start, end = (_check(table, cells[c], 0, 366, "a day of the year") for c in (first, last))
    else:
        cells = table.frame(texts=[first, last, *texts.values()])
        months = (cells[c][cells[c] != ""].map(month_number) for c in (first, last))
        start, end = (_check(table, numbers, 1, 12, "a month") for numbers in months)
        start, end = start.map(_FIRST_DAYS), end.map(_LAST_DAYS)
    crops = crop_names(cells[texts["crop"]]) if "crop" in texts else ""
    seasonal = with_season(crops, cells[texts["season"]]) if "season" in texts else crops
    regions = cells[texts["region"]] if "region" in texts else ""
    rows = {"crop": crops, "seasonal": seasonal, "region": regions, "start": start, "end": end}
    return pd.DataFrame(rows).dropna().drop_duplicates()


def _has_years(table: Table, keys: dict[str, str]) -> bool:
    """Whether there is a column of years, and not only one of seasons' names."""
    return "year" in keys and any(re.search(r"\d{4}", cell) for cell in table.sample(keys["year"]))


def _named(table: Table) -> dict[str, str]:
    plain = {re.sub(r"[\W_]", "", name.lower()): name for name in reversed(table.header)}
    return {
        role: name
        for role, pattern in _NAMES.items()
        for key, name in plain.items()
        if re.fullmatch(pattern, key)
    }


def _calendar_columns(table: Table, said: Corrections) -> dict[str, str]:
    """The columns of a season's start and end. Days that come by year are predictors instead."""
    named, keys = _named(table), key_columns(table, said)
    for unit in ("month",) if _has_years(table, keys) else ("day", "month"):
        if named.keys() >= set(roles := (f"first {unit}", f"last {unit}")):
            return {role: named[role] for role in roles}
    return {}


def _check(table: Table, values: pd.Series, low: int, high: int, what: str) -> pd.Series:
    if (wrong := (values < low) | (values > high)).any():
        raise InputError(table.place, f"this is not {what}.", int(wrong.idxmax()), str(values.name))
    return values
