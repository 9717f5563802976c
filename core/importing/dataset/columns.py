"""Which column of a table is the region, the year, the yield and so on."""

import re
from collections.abc import Callable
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
    "fips", "nuts_id", "county", "district", "municipality", "department", "zone", "region_name",
    "state", "province", "id", "name",
)  # fmt: skip
_YEAR = ("year", "harvest_year", "crop_year", "yr", "season")
_CROP = ("crop", "commodity")
_WEEK = ("week", "wk", "week_of_year")
_MEASURED = {
    "observed", "obs", "surveyed", "survey", "actual", "reported", "harvested", "harvest",
    "official", "final",
}  # fmt: skip
_SURVEY_WORDS = {
    *_MEASURED, "grain", "crop", "mean", "avg", "average", "total", "seeded", "sown", "planted",
    "spring", "winter", "in",
}  # fmt: skip
# As predictors, these would hand a forecast the answer.
_GIVEAWAY = re.compile(
    r"(\w+_)?production(_\w+)?|prod(_t|_tonnes)?"
    r"|yield_(sd|se|cv|anom\w*|detrended|resid\w*|log)|(log|detrended)_yield"
)
_LABELS = {*_REGION, "index", "row", "fid", "objectid", "unnamed_0", "pruid"}
_LABELS |= {"lat", "lon", "latitude", "longitude"}


@dataclass(frozen=True)
class Columns:
    region: str
    year: str
    crop: str | None
    week: str | None
    yields: str | None
    area: str | None
    units: dict[str, str]
    """What the names of the yield and area columns, or a row of units, say."""
    predictors: tuple[str, ...]
    giveaways: tuple[str, ...]


def find_columns(table: Table, said: Corrections) -> Columns:
    """Return each column's role: as the user has `said`, or else by its name."""
    for name in (said.region, said.year, said.yields, said.area, *said.known_from):
        if name and name not in table.header:
            raise InputError(table.place, f'it has no column "{name}". {_listing(table)}')
    keys = {name: "_".join(_words(name)) for name in table.header}

    def named(usual: tuple[str, ...]) -> str | None:
        return next((name for key in usual for name in keys if keys[name] == key), None)

    region, year = said.region or named(_REGION), said.year or named(_YEAR)
    if not (region and year):
        role = "year" if region else "region"
        cause = f"no column names the {role}. {_listing(table)}"
        raise InputError(table.place, cause, remedy=Remedy("Say which does", f"{role}-column"))

    yields = _measuring(table, ("yield", "yields", "yld"), _is_yield_unit)
    areas = _measuring(table, ("area", "acreage"), lambda unit: bool(units.ha_per(unit)))
    areas |= {n: _gist(n)[0] for n in keys if _gist(n) in (["acres"], ["hectares"], ["ha"])}
    chosen = said.yields or _yield_column(table, yields, said), said.area or next(iter(areas), None)
    if not said.area and chosen[0]:
        crop = units.crop_in(chosen[0])
        chosen = chosen[0], next((a for a in areas if units.crop_in(a) == crop), chosen[1])
    taken = {region, year, named(_CROP), named(_WEEK), *chosen}
    numbers = [
        name
        for name, key in keys.items()
        if name not in taken and key not in _LABELS and holds_amounts(table, name)
    ]
    giveaways = tuple(
        name
        for name in numbers
        if name not in said.known_from
        and (name in yields | areas or _GIVEAWAY.fullmatch(keys[name]) or _is_survey(name))
    )
    stated = {
        name: table.units.get(name) or (yields | areas).get(name) or _ending_unit(name)
        for name in filter(None, chosen)
    }
    predictors = tuple(name for name in numbers if name not in giveaways)
    return Columns(region, year, named(_CROP), named(_WEEK), *chosen, stated, predictors, giveaways)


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
