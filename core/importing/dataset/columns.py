"""Which column of a table is the region, the year, the yield and so on."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from stook.core.model import units
from stook.core.model.errors import InputError, Remedy
from stook.core.model.words import quoted
from stook.core.tables.table import Table

from .corrections import Corrections
from .rain_traces import holds_amounts

# Best first.
_REGION = (
    "region", "caruid", "region_id", "region_code", "car", "car_id", "cduid", "uid", "geoid",
    "fips", "nuts_id", "adm_id", "fnid", "county", "district", "municipality", "department", "zone",
    "region_name", "state", "province", "id", "name",
)  # fmt: skip
_YEAR = ("year", "harvest_year", "crop_year", "yr", "season")
_KEYS = {
    "region": _REGION,
    "year": _YEAR,
    "crop": ("crop", "commodity", "crop_name"),
    "season": ("season", "season_name", "growing_season"),
    "week": ("week", "wk", "week_of_year"),
    "dekad": ("dekad", "dek", "dekad_of_year"),
    "month": ("month", "mo"),
}
_YIELD = ("yield", "yields", "yld")
_MEASURED = {
    "observed", "obs", "surveyed", "survey", "actual", "reported", "harvested", "harvest",
    "official", "final",
}  # fmt: skip
_SOWN = {"seeded", "sown", "planted"}
_SURVEY_WORDS = {
    *_MEASURED, *_SOWN, "grain", "crop", "mean", "avg", "average", "total", "spring", "winter",
    "in",
}  # fmt: skip
# As predictors, these would hand a forecast the answer.
_GIVEAWAY = re.compile(
    r"(\w+_)?production(_\w+)?|prod(_t|_tonnes)?"
    r"|yield_(sd|se|cv|anom\w*|detrended|resid\w*|log)|(log|detrended)_yield"
)
_LABELS = {*_REGION, "index", "row", "fid", "objectid", "unnamed_0", "pruid"}
_LABELS |= {"lat", "lon", "latitude", "longitude"}
_LABELS |= {"planting_year", "planting_month", "sowing_month", "harvest_month"}


@dataclass(frozen=True)
class Columns:
    region: str
    year: str
    crop: str | None
    season: str | None
    """It may tell apart the harvests of one year."""
    week: str | None
    dekad: str | None
    month: str | None
    yields: str | None
    area: str | None
    seeded: str | None
    """The area sown, which may be the same column as `area`."""
    units: dict[str, str]
    """What the names of the yield and area columns, or a row of units, say."""
    predictors: tuple[str, ...]
    giveaways: tuple[str, ...]


def key_columns(table: Table, said: Corrections) -> dict[str, str]:
    """Return the columns that tell rows apart, by role: region, year, crop, season and period."""
    keys = {"_".join(_words(name)): name for name in reversed(table.header)}
    found = {role: next(filter(None, map(keys.get, usual)), "") for role, usual in _KEYS.items()}
    named = {"region": said.region, "year": said.year}
    found |= {role: name for role, name in named.items() if name in table.header}
    if found["season"] == found["year"]:
        del found["season"]
    return {role: name for role, name in found.items() if name}


def has_yields(table: Table, said: Corrections) -> bool:
    return said.yields in table.header or bool(_measuring(table, _YIELD, _is_yield_unit))


def amount_columns(table: Table, taken: Collection[str | None]) -> list[str]:
    """Return the columns of numbers that are neither `taken` nor labels, such as an id."""
    return [
        name
        for name in table.header
        if name not in taken
        and "_".join(_words(name)) not in _LABELS
        and holds_amounts(table, name)
    ]


def find_columns(table: Table, said: Corrections) -> Columns:
    """Return each column's role: as the user has `said`, or else by its name."""
    for name in (said.region, said.year, said.yields, said.area, *said.known_from):
        if name and name not in table.header:
            raise InputError(table.place, f'it has no column "{name}". {_listing(table)}')
    keys = {name: "_".join(_words(name)) for name in table.header}
    found = key_columns(table, said)
    region, year = found.get("region"), found.get("year")
    if not (region and year):
        role = "year" if region else "region"
        cause = f"no column names the {role}. {_listing(table)}"
        raise InputError(table.place, cause, remedy=Remedy("Say which does", f"{role}-column"))

    yields = _measuring(table, _YIELD, _is_yield_unit)
    areas = _measuring(table, ("area", "acreage"), lambda unit: bool(units.ha_per(unit)))
    areas |= {n: _gist(n)[0] for n in keys if _gist(n) in (["acres"], ["hectares"], ["ha"])}
    chosen = said.yields or _yield_column(table, yields, said), said.area or next(iter(areas), None)
    if not said.area and chosen[0]:
        grown = units.crop_in(chosen[0])
        chosen = chosen[0], next((a for a in areas if units.crop_in(a) == grown), chosen[1])
    seeded = next((name for name in areas if _SOWN & set(_words(name))), None)
    numbers = amount_columns(table, {*found.values(), *chosen, seeded})
    giveaways = tuple(
        name
        for name in numbers
        if name not in said.known_from
        and (name in yields | areas or _GIVEAWAY.fullmatch(keys[name]) or _is_survey(name))
    )
    stated = {
        name: table.units.get(name) or (yields | areas).get(name) or _ending_unit(name)
        for name in filter(None, (*chosen, seeded))
    }
    predictors = tuple(name for name in numbers if name not in giveaways)
    crop, season, week, dekad, month = map(found.get, ("crop", "season", "week", "dekad", "month"))
    return Columns(
        region,
        year,
        crop,
        season,
        week,
        dekad,
        month,
        *chosen,
        seeded,
        stated,
        predictors,
        giveaways,
    )


def _listing(table: Table) -> str:
    return f"Its columns are {quoted(table.header, 12)}."


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())


def _gist(name: str) -> list[str]:
    """Return a name's words, without crops and such words as "surveyed"."""
    return [word for word in _words(name) if word not in _SURVEY_WORDS and not units.crop_in(word)]


def _is_yield_unit(unit: str) -> bool:
    return units.in_bushels(unit) or bool(units.kg_ha_per(unit))


def _is_survey(name: str) -> bool:
    """Whether a name says no more than `surveyed_kg_ha` does."""
    return bool(set(_words(name)) & _MEASURED) and _is_yield_unit(" ".join(_gist(name)))


def _measuring(
    table: Table, quantity: tuple[str, ...], is_unit: Callable[[str], bool]
) -> dict[str, str]:
    """The columns that hold a survey of the quantity (not `wofost_yield`), with their units."""
    found = {}
    for name in table.header:
        words = _gist(name)
        unit = " ".join(words[1:])
        if words and words[0] in quantity and (not unit or is_unit(unit)):
            found[name] = unit
    return found


def _ending_unit(name: str) -> str:
    """The unit at the end of a name that the user picked: `rendement_t_ha`."""
    words = _words(name)
    endings = (" ".join(words[start:]) for start in range(1, len(words)))
    return next((unit for unit in endings if _is_yield_unit(unit) or units.ha_per(unit)), "")


def _yield_column(table: Table, yields: dict[str, str], said: Corrections) -> str | None:
    crop = units.crop_in(said.crop or "")
    names = [name for name in yields if units.crop_in(name) == crop] if crop else []
    names = names or list(yields)
    if len({units.crop_in(name) for name in names}) > 1:
        remedy = Remedy("Say which to forecast", "yield-column")
        raise InputError(table.place, f"{quoted(names)} are all yields.", remedy=remedy)
    return next(iter(names), None)
