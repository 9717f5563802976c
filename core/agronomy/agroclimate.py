"""Daily weather and weekly NDVI as a panel's predictors. Years and weeks are a season's."""

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Mask
from stook.core.model.panels.panel import weekly_name
from stook.core.model.panels.seasons import Season, in_harvest_years, season_weeks

from . import soil_water, weather_gaps

SEASON = (18, 39)
"""The first and last week of the growing season: May to September."""
BASE_TEMPERATURE = 5.0
FEWEST_DAYS = 4
_KEYS = ["region", "year", "week"]


def weather_indices(daily: pd.DataFrame, season: Season = SEASON) -> pd.DataFrame:
    """region, year, then Rain, GDD, SoilWater and WaterDeficit of each whole week (`Rain18`).

    `daily` has region, station, date, tmin and tmax (°C), rain (mm), lat and perhaps capacity (mm).
    Each station has its own soil budget, and a region is the mean of its stations. The budget of
    one that opens later, or pauses, runs on the region's other stations meanwhile.
    """
    regions = daily.groupby("region", observed=True)
    weekly = pd.concat(_weeks_of(days, season).assign(region=region) for region, days in regions)
    wide = weekly.set_index(_KEYS).unstack("week")
    wide.columns = [weekly_name(index, week) for index, week in wide.columns]
    return _trimmed(wide)


def ndvi_means(weekly: pd.DataFrame, season: Season = SEASON) -> pd.DataFrame:
    """region, year, then the mean of each three weeks in a row (`NDVI18_20`).

    `weekly` has region, year, week and ndvi. A mean needs its last week and one of the others,
    so it outlasts a cloudy week, yet never stands for a week that is still to come.
    """
    weeks = range(season[0], season[1] + 1)
    by_week = in_harvest_years(weekly, season).groupby(_KEYS)["ndvi"].mean()
    table = by_week.unstack("week").reindex(columns=weeks)
    means = table.T.rolling(3, min_periods=2).mean().T.where(table.notna()).iloc[:, 2:]
    means.columns = [weekly_name("NDVI", week, week - 2) for week in means.columns]
    return _trimmed(means)


def _trimmed(wide: pd.DataFrame) -> pd.DataFrame:
    """The table rounded, and without its empty rows and columns."""
    return wide.dropna(how="all").dropna(how="all", axis=1).round(4).copy().reset_index()


def _weeks_of(days: pd.DataFrame, season: Season) -> pd.DataFrame:
    """One region's indices, a row a week of the season: the mean of the stations that reported."""
    sites = days.reindex(columns=["station", "lat", "capacity"]).groupby("station").last()
    capacities = sites["capacity"].fillna(sites["capacity"].mean()).fillna(soil_water.CAPACITY)
    dates, measured, (tmin, tmax, rain) = _by_day(days, sites.index)

    calendar = season_weeks(dates[::7], season)
    week_so_far = (calendar["week"].to_numpy()[:, None] + (np.arange(7) + 0.5) / 7).ravel()
    coefficient = soil_water.crop_coefficient(
        (week_so_far - season[0]) / (season[1] + 1 - season[0])
    )
    radiation = soil_water.extraterrestrial_radiation(sites[["lat"]].to_numpy(), dates.day_of_year)
    demand = coefficient * soil_water.hargreaves(tmin, tmax, radiation)
    budgets = [
        soil_water.soil_budget(
            own_rain, own_demand, capacity, soil_water.START, soil_water.DEPLETION
        )
        for own_rain, own_demand, capacity in zip(rain, demand, capacities, strict=True)
    ]
    stored, used = np.swapaxes(budgets, 0, 1)

    has_heat, _, has_rain = map(_reported, measured)
    has_both = (has_rain | has_heat) & has_rain.any(axis=0) & has_heat.any(axis=0)
    needed = _weekly(demand)
    weekly = calendar[["year", "week"]].assign(
        Rain=_mean(_weekly(rain), has_rain),
        GDD=_mean(_weekly(np.maximum((tmin + tmax) / 2 - BASE_TEMPERATURE, 0)), has_heat),
        SoilWater=_mean(100 * _weekly(stored) / (7 * capacities.to_numpy()[:, None]), has_both),
        WaterDeficit=_mean(_weekly(demand - used) / np.where(needed == 0, 1, needed), has_both),
    )
    return weekly[weekly["week"].between(*season)]


def _by_day(days: pd.DataFrame, stations: pd.Index) -> tuple[pd.DatetimeIndex, Mask, Floats]:
    """The days of whole weeks; and, as (tmin, tmax and rain, stations, days), which were measured
    and the values with their gaps filled. Days before and after the record stay NaN."""
    first, last = days["date"].min(), days["date"].max()
    monday = first - pd.Timedelta(days=first.weekday())
    dates = pd.date_range(monday, last + pd.Timedelta(days=6 - last.weekday()))
    values = np.full((len(weather_gaps.MEASURED), len(stations), len(dates)), np.nan)
    places = stations.get_indexer(days["station"]), (days["date"] - monday).dt.days
    values[:, *places] = days[weather_gaps.MEASURED].to_numpy(float).T
    values[:2, np.isnan(values[:2]).any(axis=0)] = np.nan  # a low is of no use without its high
    measured, within = np.isfinite(values), dates.slice_indexer(first, last)
    for name, own in zip(weather_gaps.MEASURED, values[..., within], strict=True):
        record = pd.DataFrame(own.T, dates[within])
        own[:] = weather_gaps.filled(record, recent_mean=name == "rain").to_numpy().T
    return dates, measured, values


def _mean(weekly: Floats, counted: Mask) -> Floats:
    """Each week's mean over the stations that count in it; NaN where none does."""
    counted = counted & np.isfinite(weekly)
    return np.asarray(
        weekly.sum(axis=0, where=counted)
        / np.where(counted.any(axis=0), counted.sum(axis=0), np.nan)
    )


def _weekly(values: np.ndarray) -> np.ndarray:
    """(stations, days) summed to (stations, weeks)."""
    return np.asarray(values.reshape(len(values), -1, 7).sum(axis=2))


def _reported(known: Mask) -> Mask:
    """(stations, weeks): True where a station measured, in a week with most days measured."""
    enough = _weekly(known.max(axis=0, keepdims=True)) >= FEWEST_DAYS
    return np.asarray(enough & (_weekly(known) > 0))
