"""Made-up weather, NDVI and yields for the Prairie regions: plausible, and of no real season."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr

from stook.core.agronomy.agroclimate import SEASON, weather_indices

from . import geography

# Crop: yield in 2005 (kg/ha), gain a year, area (ha), and the week when drought hurts most.
_CROPS = {"spring wheat": (2650, 0.014, 210_000, 28), "canola": (1750, 0.018, 150_000, 29)}
# Province: its regions' yields and areas, against those above.
_PROVINCES = {"Alberta": (1.12, 1.4), "Saskatchewan": (0.87, 1.1), "Manitoba": (1.02, 0.5)}
_WEEKS = np.arange(SEASON[0], SEASON[1] + 1)


@dataclass(frozen=True)
class Simulated:
    yields: pd.DataFrame
    weather: pd.DataFrame
    ndvi: pd.DataFrame


def simulate(first: int, last: int, week: int, seed: int = 0) -> Simulated:
    """Whole seasons from `first` on, then the season `last` up to `week` and without yields."""
    rng, places = np.random.default_rng(seed), geography.centres()
    years = np.arange(first, last + 1)
    weather = _weather(places, years, rng)
    rows = pd.MultiIndex.from_product([places.index, years], names=["region", "year"])
    indices = weather_indices(weather).set_index(["region", "year"]).loc[rows]
    shape = (len(places), len(years), len(_WEEKS))
    deficit = indices.filter(regex="^WaterDeficit").to_numpy().reshape(shape)
    heat = indices.filter(regex="^GDD").to_numpy().reshape(shape)
    heat = heat - heat.mean(axis=1, keepdims=True)

    # Pests, hail and management: the satellite sees them, the weather record doesn't.
    vigour = 0.07 * _field(places, len(years), 300, rng).T
    soil = 0.08 * _field(places, 1, 250, rng).T
    harm = np.cumsum(deficit * _around(27, 4), axis=2)
    green = (0.9 + soil + vigour)[..., None] * (1.25 - 0.75 * harm)
    haze = 0.012 * rng.normal(size=shape) + 0.008 * rng.normal(size=shape[1:])
    ndvi = 0.17 + 0.42 * green * np.exp(-0.5 * ((_WEEKS - 28.5) / 5) ** 2) + haze
    by_week = pd.DataFrame(ndvi.reshape(len(rows), -1), rows, pd.Index(_WEEKS, name="week"))
    weekly = by_week.stack().round(3).rename("ndvi").reset_index()

    crops, (rich, large) = [], np.array([_PROVINCES[p] for p in places["province"]]).T[..., None]
    for crop, (level, gain, area, tender) in _CROPS.items():
        stress = deficit @ _around(tender, 3)
        luck = 0.05 * _field(places, len(years), 500, rng).T + 0.04 * rng.normal(size=shape[:2])
        effect = -0.85 * (stress - stress.mean()) - 0.003 * heat @ _around(tender + 1, 2)
        grown = level * (1 + gain * (years - 2005)) * np.exp(soil + vigour + effect + luck)
        sown = area * large * rng.lognormal(0, 0.3, (len(places), 1))
        sown = sown * rng.lognormal(0, 0.06, shape[:2])
        columns = {"yield_kg_ha": (rich * grown).ravel().round(), "area_ha": sown.ravel().round(-2)}
        crops.append(pd.DataFrame(columns, rows).reset_index().assign(crop=crop))
    return Simulated(
        pd.concat(crops).query("year < @last"),
        weather[weather["date"] <= pd.Timestamp.fromisocalendar(last, week, 7)],
        weekly.query("year < @last or week <= @week"),
    )


def _around(week: float, width: float) -> np.ndarray:
    """Weights for the season's weeks: a bell about `week` that adds up to 1."""
    weights = np.exp(-0.5 * ((_WEEKS - week) / width) ** 2)
    return np.asarray(weights / weights.sum())


def _field(places: pd.DataFrame, count: int, reach: float, rng: np.random.Generator) -> np.ndarray:
    """(count, regions) standard normal values, alike within about `reach` km."""
    km = places[["lon", "lat"]].to_numpy() * [69, 111]
    apart = np.linalg.norm(km[:, None] - km, axis=2)
    factor = np.linalg.cholesky(np.exp(-apart / reach))
    return np.asarray(rng.normal(size=(count, len(places))) @ factor.T)


def _weather(places: pd.DataFrame, years: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    dates = pd.date_range(f"{years[0]}-01-01", f"{years[-1]}-12-31")
    day = dates.day_of_year.to_numpy()[:, None]
    lat, lon = places[["lat", "lon"]].to_numpy().T

    def spells(persistence: float, reach: float) -> np.ndarray:
        shocks = _field(places, len(dates), reach, rng) * np.sqrt(1 - persistence**2)
        return np.asarray(lfilter([1], [1, -persistence], shocks, axis=0))

    wet_year = _field(places, len(years), 900, rng)[dates.year - years[0]]
    arid = np.exp(-(((lon + 109.5) / 5) ** 2) - ((lat - 50) / 2) ** 2)  # the Palliser Triangle
    summer = np.exp(-0.5 * ((day - 178) / 50) ** 2)
    chance = (0.2 + 0.17 * summer) * (1 - 0.15 * arid) * np.exp(0.2 * wet_year)
    wet = ndtr(spells(0.35, 400)) < chance
    rain = wet * rng.gamma(0.8, (3.6 + 5.6 * summer) * (1 - 0.2 * arid) * np.exp(0.1 * wet_year))
    mean = 2.6 - 0.55 * (lat - 51) + 16 * np.cos(2 * np.pi * (day - 200) / 365.25)
    mean += 3.5 * spells(0.75, 900) - 0.6 * wet_year
    swing = 6.5 + arid - 1.8 * wet
    columns = {"tmin": mean - swing, "tmax": mean + swing, "rain": rain}
    index = pd.MultiIndex.from_product([dates, places.index], names=["date", "region"])
    daily = pd.DataFrame({k: v.ravel().round(1) for k, v in columns.items()}, index).reset_index()
    return daily.assign(station="").join(places[["lat", "lon"]], on="region")
