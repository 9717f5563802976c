"""Which growing season each of a data set's crops has: the user's, a calendar's, or as before."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from stook.core.model.errors import Remedy, StookError
from stook.core.model.panels.months import month_of
from stook.core.model.panels.seasons import Season, parse_season, season_of_calendar, season_text
from stook.core.model.words import quoted

from .corrections import Corrections
from .crops import crops_served


def parse_seasons(texts: Iterable[str]) -> tuple[Season | None, dict[str, Season]]:
    """Return the season that was typed for every crop, and those typed for one.

    >>> parse_seasons(["18-39", "winter wheat=Oct-Jul"])
    ((18, 39), {'winter wheat': (-12, 30)})
    """
    pairs = (text.rpartition("=") for text in texts)
    seasons = {crop.strip(): parse_season(weeks) for crop, _, weeks in pairs}
    return seasons.pop("", None), seasons


def calendar_seasons(calendar: pd.DataFrame, yields: pd.DataFrame) -> dict[str, Season]:
    """Return a season for each crop that the calendar covers, from the regions that grow it."""
    seasons, crops = {}, list(yields["crop"].unique())
    for names in ("crop", "seasonal") if len(calendar) else ():  # the closer name wins
        for name, rows in calendar.groupby(names):
            if rows["seasonal"].nunique() > 1:
                continue
            for crop in crops_served(str(name), crops):
                growing = rows["region"].isin(yields.loc[yields["crop"] == crop, "region"])
                own = rows[growing] if growing.any() else rows
                seasons[crop] = season_of_calendar(own["start"].to_numpy(), own["end"].to_numpy())
    return seasons


def stated_seasons(said: Corrections, crops: Collection[str]) -> dict[str, Season]:
    """Return the seasons that the user gave, under the data set's names for the crops."""
    seasons = dict.fromkeys(crops, said.season) if said.season else {}
    for name, season in said.seasons.items():
        if not (meant := crops_served(name, crops)):
            raise StookError(
                f'There is no crop "{name}" to give a season. There is: {quoted(crops)}.'
            )
        seasons |= dict.fromkeys(meant, season)
    return seasons


def require_seasons(crops: Collection[str], seasons: Mapping[str, Season]) -> None:
    """Refuse a year's several harvests without a season each: they would see each other's weeks."""
    stems = {crop: re.sub(r" ?\([^()]*\)$", "", crop) for crop in crops if crop.endswith(")")}
    counts = Counter(stems.values())
    if lacking := [c for c, stem in stems.items() if counts[stem] > 1 and c not in seasons]:
        raise StookError(
            f"It is not known in which weeks {quoted(lacking)} grow.",
            Remedy("Add a crop calendar, or give each its season", "season"),
        )


def about_season(crop: str, season: Season) -> str:
    """Return a note on the season that a calendar gave."""
    first, last = map(month_of, season)
    return (
        f"By the crop calendar, {crop} grows in weeks {season_text(season)}, from {first}"
        f"{' of the year before' * (season[0] < 1)} to {last}."
    )


def about_no_season(
    crops: Collection[str], dated: Collection[str], records: Season | None
) -> list[str]:
    """Return a note on which weeks count, of `dated` predictors and of weather or NDVI records."""
    parts = [f"{quoted(dated)} from January to December"] * bool(dated)
    if records:
        parts.append("weather and NDVI records from {} to {}".format(*map(month_of, records)))
    note = f"No season is given for {quoted(crops)}, so forecasts use {', and '.join(parts)}."
    return [f"{note} Give one, or add a crop calendar."] * bool(parts)
