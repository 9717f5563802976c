"""Crops' names: the one that a file's name gives, and which of a data set's crops a name means."""

import re
from collections.abc import Collection

import pandas as pd

from stook.core.model.units import crop_in

UNNAMED = "crop"
"""The crop of yields that nothing names."""


def crop_named_in(text: str) -> str:
    """Return the crop that a file's or column's name mentions, or "".

    >>> [crop_named_in(name) for name in ("Spring_Wheat.csv", "canola 2021.csv", "panel.csv")]
    ['spring wheat', 'canola', '']
    """
    crop = crop_in(text) or ""
    return f"{_sown(text)} {crop}".strip() if crop else ""


def same_crop(name: str, held: Collection[str]) -> str | None:
    """Return the held crop of which `name` is another spelling.

    >>> same_crop("Wheat, spring", ["durum wheat", "spring wheat"]), same_crop("Oats", ["oat"])
    ('spring wheat', 'oat')
    """
    return name if name in held else next((c for c in held if _words(c) == _words(name)), None)


def crops_meant(name: str, held: Collection[str]) -> list[str]:
    """Return the held crops that `name` could mean, since one says less than the other.

    >>> crops_meant("Spring wheat", ["wheat", "canola", "winter wheat"])
    ['wheat']
    >>> crops_meant("wheat", ["spring wheat", "winter wheat", "durum wheat"])
    ['spring wheat', 'winter wheat']
    """
    if same := same_crop(name, held):
        return [same]

    def fits(crop: str) -> bool:
        nested = _words(crop) <= _words(name) or _words(name) <= _words(crop)
        return crop == UNNAMED or (nested and _kind(crop) == _kind(name))

    return list(filter(fits, held))


def crops_served(name: str, held: Collection[str]) -> list[str]:
    """Return the held crops that predictors or a calendar for the crop `name` are for.

    >>> crops = ["winter wheat", "maize (long)", "maize (short)"]
    >>> crops_served("wheat", crops), crops_served("(short)", crops), len(crops_served("", crops))
    (['winter wheat'], ['maize (short)'], 3)
    """
    return crops_meant(name, held) or [crop for crop in held if _words(name) <= _words(crop)]


def with_season(crops: "pd.Series | str", seasons: pd.Series) -> pd.Series:
    """Return the names of crops that are grown in several seasons a year: `maize (long rains)`."""
    return (crops + (" (" + seasons + ")").where(seasons != "", "")).str.strip()


def _sown(text: str) -> str:
    match = re.search("spring|winter", text.lower())
    return match[0] if match else ""


def _kind(name: str) -> str | None:
    return "durum" if "durum" in name.lower() else crop_in(_one_word_a_crop(name))


def _one_word_a_crop(name: str) -> str:
    return re.sub(r"(?<![a-z])corn(?![a-z])", "maize", name.lower())


def _words(name: str) -> set[str]:
    spaced = re.sub("(spring|winter)", r" \1 ", _one_word_a_crop(name))
    return {crop_in(word) or word for word in re.findall(r"[^\W_]+", spaced)}
