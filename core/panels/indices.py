"""Daily weather and weekly NDVI as a panel's predictors. Weeks and their years are ISO 8601's."""

import re

import numpy as np
import pandas as pd

from ..errors import StookError
from . import water

SEASON = (18, 39)
"""The first and last week of the growing season: May to September."""
BASE_TEMPERATURE = 5.0
_BRIDGED_DAYS = 3
_KEYS = ["region", "year", "week"]


def parse_season(text: str) -> tuple[int, int]:
    """
    >>> parse_season("18-39")
    (18, 39)
    """
    match = re.fullmatch(r"\s*(\d\d?)\s*[-–]\s*(\d\d?)\s*", text)
    if not (match and 1 <= int(match[1]) < int(match[2]) <= 52):
        raise StookError(f'"{text}" is not a season: give weeks of one year, such as 18-39.')
    return int(match[1]), int(match[2])


def weather_indices(daily: pd.DataFrame, season: tuple[int, int] = SEASON) -> pd.DataFrame:
    """region, year, then Rain, GDD, SoilWater and WaterDeficit of each whole week (`Rain18`).

    `daily` has region, station, date, tmin and tmax (°C), rain (mm), lat and perhaps capacity (mm).
    Each station has its own soil budget, and a region is the mean of its stations.
    """
    stations = daily.groupby(["region", "station"], observed=True)
    weekly = pd.concat(_weeks_of(days, season).assign(region=r) for (r, _), days in stations)
    wide = weekly.groupby(_KEYS).mean().unstack("week")
    wide.columns = [f"{index}{week}" for index, week in wide.columns]
    return _trimmed(wide)


def ndvi_means(weekly: pd.DataFrame, season: tuple[int, int] = SEASON) -> pd.DataFrame:
    """region, year, then the mean of each three weeks in a row (`NDVI18_20`).

    `weekly` has region, year, week and ndvi. A mean needs its last week and one of the others,
    so it outlasts a cloudy week, yet never stands for a week that is still to come.
    """
    weeks = range(season[0], season[1] + 1)
    table = weekly.groupby(_KEYS)["ndvi"].mean().unstack("week").reindex(columns=weeks)
    means = table.T.rolling(3, min_periods=2).mean().T.where(table.notna()).iloc[:, 2:]
    means.columns = [f"NDVI{week - 2}_{week}" for week in means.columns]
    return _trimmed(means)


def _trimmed(wide: pd.DataFrame) -> pd.DataFrame:
    return wide.dropna(how="all").dropna(how="all", axis=1).round(4).copy().reset_index()


def _weeks_of(days: pd.DataFrame, season: tuple[int, int]) -> pd.DataFrame:
    """One station's indices, a row a week of the season."""
    first, last = days["date"].min(), days["date"].max()
    monday = first - pd.Timedelta(days=first.weekday())
    dates = pd.date_range(monday, last + pd.Timedelta(days=6 - last.weekday()))
    record = days.set_index("date")[["tmin", "tmax", "rain"]].reindex(dates)
    # Only earlier days fill a gap, so that no index knows of a later week.
    known = record.where(record["tmin"].notna() & record["tmax"].notna())
    bridged = known.ffill(limit=_BRIDGED_DAYS).where(pd.Series(dates <= last, dates), axis=0)
    tmin, tmax = bridged["tmin"].to_numpy(), bridged["tmax"].to_numpy()
    rain = record["rain"].to_numpy()

    calendar = dates[::7].isocalendar().astype(int)
    week_so_far = (
        np.repeat(calendar["week"].to_numpy(), 7) + (dates.day_of_week.to_numpy() + 0.5) / 7
    )
    coefficient = water.crop_coefficient((week_so_far - season[0]) / (season[1] + 1 - season[0]))
    radiation = water.extraterrestrial_radiation(days["lat"].iloc[0], dates.day_of_year)
    demand = coefficient * water.hargreaves(tmin, tmax, radiation)
    stated = days.get("capacity", pd.Series()).dropna()
    capacity = float(stated.iloc[-1]) if len(stated) else water.CAPACITY
    stored, used = water.soil_budget(rain.copy(), demand, capacity, water.START, water.DEPLETION)

    def total(values: np.ndarray) -> np.ndarray:
        return np.asarray(values.reshape(-1, 7).sum(axis=1))

    weekly = calendar[["year", "week"]].assign(
        Rain=total(rain),
        GDD=total(np.maximum((tmin + tmax) / 2 - BASE_TEMPERATURE, 0)),
        SoilWater=100 * total(stored) / (7 * capacity),
        WaterDeficit=total(demand - used) / np.where(total(demand) == 0, 1, total(demand)),
    )
    return weekly[weekly["week"].between(*season)]
