"""Reading the raw records behind a panel: daily weather and weekly NDVI."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from stook.core.importing.dataset.rain_traces import frame_with_traces
from stook.core.model.errors import InputError
from stook.core.tables.header import split_unit
from stook.core.tables.table import Table

WEATHER = ["region", "station", "date", "tmin", "tmax", "rain", "lat", "lon", "capacity"]
NDVI = ["region", "year", "week", "ndvi"]

# Each role's usual names, without spaces or signs, the likeliest first.
_NAMES = {
    "region": "region regionid caruid car cduid uid geoid fips district county nutsid admid fnid",
    "station": "station stationid climateid stationname stn site location",
    "date": "date datetime refdate localdate time startdate enddate",
    "year": "year yr",
    "month": "month mo mm",
    "day": "day dy dd",
    "doy": "doy dayofyear yday",
    "week": "week wk isoweek julianweek",
    "tmin": "tmin mintemp mintemperature minimumtemperature tempmin t2mmin mint tasmin tn",
    "tmax": "tmax maxtemp maxtemperature maximumtemperature tempmax t2mmax maxt tasmax tx",
    "rain": "totalprecip totalprecipitation precipitation precip prcp pcpn prec prectotcorr ppt "
    "rain rainfall totalrain",
    "lat": "lat latitude latitudey",
    "lon": "lon long lng longitude longitudex",
    "capacity": "awhc awc capacity",
    "ndvi": "ndvi meanndvi ndvimean",
}
# A unit's offset and factor to °C or mm.
_DEGREES = {"c": (0, 1), "f": (-32, 5 / 9), "k": (-273.15, 1)}
_DEPTHS = {"mm": (0, 1), "cm": (0, 10), "in": (0, 25.4), "inch": (0, 25.4), "inches": (0, 25.4)}
_UNITS: dict[str, Mapping[str, tuple[float, float]]] = {
    "tmin": _DEGREES, "tmax": _DEGREES, "rain": _DEPTHS, "capacity": _DEPTHS,
}  # fmt: skip
_RANGES = {
    "year": (1800, 2200, "a year"),
    "week": (1, 53, "a week of the year"),
    "doy": (1, 366, "a day of the year"),
    "tmin": (-70, 45, "a day's low in °C. For Fahrenheit, end the column's name with (F)"),
    "tmax": (-70, 60, "a day's high in °C. For Fahrenheit, end the column's name with (F)"),
    "rain": (0, 2000, "a day's rain in mm"),
    "lat": (-90, 90, "a latitude"),
    "lon": (-180, 180, "a longitude"),
    "capacity": (10, 1000, "a soil's water capacity in mm"),
    "ndvi": (-1, 1, "an NDVI, which is from -1 to 1"),
}


def roles_of(table: Table) -> dict[str, str]:
    """Return the column that plays each role."""
    found: dict[str, str] = {}
    for role, names in _NAMES.items():
        suffix = f"(?:{'|'.join(_UNITS.get(role, ()))})?"
        for name in names.split():
            for column in table.header:
                if re.fullmatch(name + suffix, _plain(split_unit(column)[0])):
                    found.setdefault(role, column)
    if "month" in found and _holds_months(table, found["month"]):
        found.setdefault("date", found.pop("month"))
    return found


def is_dated(table: Table) -> bool:
    return bool(roles_of(table).keys() & {"date", "day", "doy"})


def is_weather(table: Table) -> bool:
    return is_dated(table) and bool(roles_of(table).keys() & {"tmin", "tmax", "rain"})


def is_ndvi(table: Table) -> bool:
    """Return whether a table is NDVI records. By week and with other numbers, it is a panel."""
    roles = roles_of(table)
    own = {roles.get(role) for role in (*NDVI, "lat", "lon")}
    alone = not any(table.holds_numbers(column) for column in table.header if column not in own)
    return "ndvi" in roles and (is_dated(table) or ("week" in roles and alone))


def read_weather(table: Table) -> pd.DataFrame:
    """Return the `WEATHER` columns in °C and mm. What the table doesn't say is empty or NaN."""
    days = _read(table, WEATHER, needed=["tmin", "tmax", "rain"])
    if not (days["station"] != "").any():
        spot = days["lat"].astype(str) + ", " + days["lon"].astype(str)
        days["station"] = spot.where(days["region"].eq("") & days["lon"].notna(), "")
    _refuse(table, days["region"].eq("") & days["station"].eq(""), "it names no region or station.")
    _refuse(table, days["tmin"] > days["tmax"], "the day's low is above its high.")
    return _once(table, days[WEATHER], ["region", "station", "date"])


def read_ndvi(table: Table) -> pd.DataFrame:
    """Return the `NDVI` columns. Several dates in one week give their mean."""
    rows = _read(table, NDVI, needed=["region", "ndvi"]).dropna(subset="ndvi")
    _refuse(table, rows["region"].eq(""), "it names no region.")
    if "date" in rows:
        rows = _once(table, rows[["region", "date", "ndvi"]], ["region", "date"])
        rows[["year", "week"]] = rows["date"].dt.isocalendar()[["year", "week"]]
    else:
        _refuse(table, rows["year"].isna() | rows["week"].isna(), "it has no year or no week.")
        rows = _once(table, rows[NDVI], NDVI[:3])
    rows = rows.astype({"year": int, "week": int})
    return rows.groupby(NDVI[:3], as_index=False)["ndvi"].mean()


def read_dates(table: Table) -> pd.Series:
    """Return the date of each row, from whichever columns give it."""
    return _read(table, (), needed=())["date"]


def _holds_months(table: Table, column: str) -> bool:
    """Whether a column's dates are whole months, as in `2020-04`."""
    return any(re.fullmatch(r"\d{4}-\d\d", cell) for cell in table.sample(column))


def _plain(name: str) -> str:
    return re.sub(r"/d(?:ay)?$|deg(?:rees?)?|[\W_]", "", name.lower())


def _read(table: Table, wanted: Collection[str], needed: Collection[str]) -> pd.DataFrame:
    """The wanted roles, checked and converted, with a date unless weeks stand in for it."""
    roles = roles_of(table)
    if "day" in roles and roles.keys().isdisjoint({"date", "month", "doy"}):
        column = roles.pop("day")
        roles["doy" if table.holds_numbers(column) else "date"] = column
    ways = [["date"], ["year", "doy"], ["year", "month", "day"]]
    ways += [["year", "week"]] if "week" in wanted else []
    when = next((way for way in ways if roles.keys() >= set(way)), ["date"])
    if lacking := [role for role in (*when, *needed) if role not in roles]:
        names = ", ".join(_NAMES[lacking[0]].split()[:4])
        raise InputError(table.place, f"it has no {lacking[0]} column. Name one such as: {names}.")
    others = [role for role in wanted if role in roles and role not in ("date", "year", "week")]
    used = {role: roles[role] for role in (*when, *others)}
    texts = [column for role, column in used.items() if role in ("region", "station")]
    dates = [used["date"]] if "date" in used else []
    numbers = [column for column in used.values() if column not in (*texts, *dates)]
    if dates and _holds_months(table, dates[0]):
        cells = frame_with_traces(table, numbers, (), [*texts, *dates])
        cells[dates[0]] = pd.to_datetime(cells[dates[0]], format="%Y-%m", errors="coerce")
    else:
        cells = frame_with_traces(table, numbers, dates, texts)
    rows = pd.DataFrame(dict.fromkeys(wanted, np.nan) | {"region": "", "station": ""}, cells.index)
    for role, column in used.items():
        rows[role] = _checked(table, role, column, cells[column])
    if "doy" in when:
        first = pd.to_datetime(rows[["year"]].assign(month=1, day=1), errors="coerce")
        rows["date"] = first + pd.to_timedelta(rows["doy"] - 1, "D")
    elif "month" in when:
        rows["date"] = pd.to_datetime(rows[when], errors="coerce")
    if "date" in rows:
        rows["date"] = rows["date"].astype("datetime64[s]")
        _refuse(
            table, ~rows["date"].dt.year.between(1800, 2200), "its date is missing or impossible."
        )
    return rows


def _in_metric(table: Table, role: str, column: str, cells: pd.Series) -> pd.Series:
    """Convert to °C or mm from the unit in brackets, in a row of units, or ending the name."""
    units, (name, unit) = _UNITS[role], split_unit(column)
    ending = next((u for u in units for n in _NAMES[role].split() if n + u == _plain(name)), "")
    unit = _plain(unit or table.units.get(column, "")) or ending
    unit = {"celsius": "c", "oc": "c", "fahrenheit": "f"}.get(unit, unit)
    if unit and unit not in units:
        cause = f'its unit, "{unit}", is not one of {", ".join(units)}.'
        raise InputError(table.place, cause, column=column)
    offset, factor = units.get(unit, (0, 1))
    return (cells + offset) * factor


def _checked(table: Table, role: str, column: str, cells: pd.Series) -> pd.Series:
    values = _in_metric(table, role, column, cells) if role in _UNITS else cells
    if role in _RANGES:
        low, high, what = _RANGES[role]
        if len(odd := cells[(values < low) | (values > high)]):
            raise InputError(table.place, f"{odd.iloc[0]:g} is not {what}.", odd.index[0], column)
    return values


def _refuse(table: Table, faulty: pd.Series, cause: str) -> None:
    if faulty.any():
        raise InputError(table.place, cause, int(faulty.idxmax()))


def _once(table: Table, rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return the rows without repeats, and refuse two that differ under the same keys."""
    rows = rows.drop_duplicates()
    cause = "an earlier row gives other values for the same place and time."
    _refuse(table, rows.duplicated(keys), cause)
    return rows
