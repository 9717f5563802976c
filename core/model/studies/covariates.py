"""Facts about cases, to tint or group them by."""

import re
from typing import Literal

import pandas as pd

# How the words in a covariate's name begin.
_HEAT = r"temp(?!o|l)|t ?(?:mean|avg|av|max|min|air)|tas(?:max|min)?\b|heat|hot|warm|gdd|degree"
_DRYNESS = r"dry\b|dryness|drought|arid|deficit|vpd|pet\b|et[0o]\b|water stress"
_WATER = r"rain(?!fed)|precip|prcp|pr\b|ppt|irrigation|moist|humid|wet|water|spe?i\b"


def red_end(name: str) -> Literal["low", "high"] | None:
    """Which of a covariate's ends is hot or dry, as far as its name tells.

    >>> [red_end(name) for name in ("meanTemp_c", "rain ÷ temperature", "water deficit", "grain")]
    ['high', 'low', 'high', None]
    """
    if _has(name, _DRYNESS):
        return "high"
    return "low" if _has(name, _WATER) else "high" if _has(name, _HEAT) else None


def _has(name: str, beginnings: str) -> bool:
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return bool(re.search(rf"\b(?:{beginnings})", words))


def with_wetness(cases: pd.DataFrame) -> pd.DataFrame:
    """The covariates that vary, led by rain ÷ temperature if both are there, then by numbers."""
    cases = cases.loc[:, cases.nunique() > 1]
    numbers = cases.select_dtypes("number").drop(columns="year", errors="ignore")
    ordered = cases[[*numbers, *(name for name in cases if name not in numbers)]]
    rain, heat = (
        numbers[[name for name in numbers if _has(name, words)]]
        for words in (r"rain(?!fed)|precip", r"temp(?!o|l)|tmean|tavg")
    )
    if rain.empty or heat.empty or (heat.iloc[:, 0] <= 0).any():
        return ordered
    wetness = (rain.iloc[:, 0] / heat.iloc[:, 0]).rename("rain ÷ temperature")
    return pd.concat([wetness, ordered.drop(columns=wetness.name, errors="ignore")], axis=1)
