"""Evapotranspiration and a soil-water budget, after FAO Irrigation and Drainage Paper 56."""

import numpy as np
from numpy.typing import ArrayLike

from stook.core.compute.kernel import kernel

CAPACITY = 150.0
"""Water that the root zone holds for the crop, in mm, where the weather table gives none."""
START = 0.75
"""The share of that which is in the soil when a record begins."""
LONGEST_BREAK = 30
"""After more days than this without weather, a record begins anew."""
DEPLETION = 0.55
"""The share that a crop takes before it runs short: FAO-56's p for small grains."""

# A spring cereal's four stages (20, 25, 60 and 30 days), and its coefficient at their ends.
_STAGES = np.array([0, 20, 45, 105, 135]) / 135
_COEFFICIENTS = np.array([0.3, 0.3, 1.15, 1.15, 0.3])


def extraterrestrial_radiation(latitude: ArrayLike, day_of_year: ArrayLike) -> np.ndarray:
    """The sun's radiation above the atmosphere, in MJ/m² a day (FAO-56, Eq. 21 to 25).

    >>> float(extraterrestrial_radiation(-20, 246).round(1))
    32.2
    """
    angle, phi = 2 * np.pi * np.asarray(day_of_year) / 365, np.radians(latitude)
    declination = 0.409 * np.sin(angle - 1.39)
    sunset = np.arccos(np.clip(-np.tan(phi) * np.tan(declination), -1, 1))
    sun = sunset * np.sin(phi) * np.sin(declination)
    sun += np.cos(phi) * np.cos(declination) * np.sin(sunset)
    return np.asarray(24 * 60 / np.pi * 0.0820 * (1 + 0.033 * np.cos(angle)) * sun)


def hargreaves(tmin: np.ndarray, tmax: np.ndarray, radiation: np.ndarray) -> np.ndarray:
    """Reference evapotranspiration in mm a day (FAO-56, Eq. 52), from temperatures in °C."""
    warmth = np.maximum((tmin + tmax) / 2 + 17.8, 0)
    return np.asarray(0.0023 * warmth * np.sqrt(tmax - tmin) * 0.408 * radiation)


def crop_coefficient(share_of_season: np.ndarray) -> np.ndarray:
    """Crop over reference evapotranspiration. Outside the season it is that of bare soil."""
    return np.asarray(np.interp(share_of_season, _STAGES, _COEFFICIENTS))


@kernel
def soil_budget(
    rain: np.ndarray, demand: np.ndarray, capacity: float, start: float, depletion: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each day's closing soil water and actual evapotranspiration, in mm (Eq. 81 to 85).

    A day without weather has neither, and leaves the soil as it was.
    """
    stored, used = np.full(len(rain), np.nan), np.full(len(rain), np.nan)
    water, missed = start * capacity, 0
    for day in range(len(rain)):
        if np.isnan(rain[day]) or np.isnan(demand[day]):
            missed += 1
            continue
        if missed > LONGEST_BREAK:
            water = start * capacity
        missed = 0
        water = min(water + rain[day], capacity)
        used[day] = min(demand[day] * min(water / ((1 - depletion) * capacity), 1.0), water)
        water -= used[day]
        stored[day] = water
    return stored, used
