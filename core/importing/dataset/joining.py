"""Several files' tables as one, with one name for each crop and region."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from stook.core.forecast.inputs import MIN_YEARS
from stook.core.model.errors import InputError, Remedy, StookError
from stook.core.model.words import quoted
from stook.core.storage.dataset import KEYS, crops_in, overlay

from .crops import UNNAMED, crops_meant, crops_served, same_crop
from .panel_table import one_spelling

EVERY_REGION = "*"
"""The region of predictors that are the same in all."""


def joined(frames: Sequence[pd.DataFrame], held: pd.DataFrame) -> pd.DataFrame:
    """Return the files' rows as one table, to add to the `held` one.

    Predictors that come without yields serve each crop that their crop's name fits, and every
    crop if they name none.
    """
    own = [frame for frame in frames if _has_surveys(frame)]
    crops = sorted({*crops_in(held), *(c for f in own for c in crops_in(f))}) or [UNNAMED]
    known = [*(region for frame in own for region in frame["region"]), *held.get("region", [])]
    parts = own + [
        _in_regions(rows, known).assign(crop=crop)
        for frame in frames
        if not _has_surveys(frame)
        for name, rows in frame.groupby("crop")
        for crop in crops_served(str(name), crops) or [name]
    ]
    if len(parts) > 1:
        _refuse_disagreement(pd.concat(parts))
    return overlay(parts, KEYS)


def crop_meant(file: str, hint: str, frame: pd.DataFrame, held: Collection[str]) -> str:
    """Return the crop of a file with no crop column, whose name may give a `hint`."""
    if not (hint or _has_surveys(frame)):
        return ""
    meant = crops_meant(hint, held) if hint else list(held)
    if len(meant) > 1:
        cause = f"it could be of {quoted(meant)}."
        raise InputError(file, cause, remedy=Remedy("Say which", "crop"))
    return meant[0] if meant else hint or UNNAMED


def crops_joined(frame: pd.DataFrame, held: Collection[str], named: str | None) -> dict[str, str]:
    """Return the data set's name for each of a file's crops that it holds.

    The user may have `named` it. Otherwise "Spring wheat" joins "wheat", unless another of the
    file's crops might too, or it has the years to stand alone.
    """
    names = list(filter(None, frame["crop"].unique()))
    if named and len(names) == 1 and (own := same_crop(named, held)):
        return {names[0]: own}
    meant = {name: crops_meant(name, held) for name in names}
    claims = Counter(crop for crops in meant.values() for crop in crops)
    surveyed = frame.reindex(columns=[*KEYS, "yield_kg_ha"]).dropna().groupby("crop")["year"]
    years, found = surveyed.nunique(), {}
    for name, crops in meant.items():
        if same := same_crop(name, held):
            found[name] = same
        elif len(crops) == claims[next(iter(crops), "")] == 1 and years.get(name, 0) < MIN_YEARS:
            found[name] = crops[0]
    return found


def respelled(frame: pd.DataFrame, column: str, known: Iterable[str]) -> pd.DataFrame:
    return frame.assign(**{column: one_spelling(frame[column], known)})


def _in_regions(rows: pd.DataFrame, known: Sequence[str]) -> pd.DataFrame:
    if (rows["region"] != EVERY_REGION).any():
        return respelled(rows, "region", known)
    return rows.drop(columns="region").merge(
        pd.Series(known, name="region").drop_duplicates(), "cross"
    )


def _has_surveys(frame: pd.DataFrame) -> bool:
    return "yield_kg_ha" in frame or "area_ha" in frame


def _refuse_disagreement(rows: pd.DataFrame) -> None:
    """Refuse two values for one cell: among files that come together, none is the newer."""
    groups = rows.groupby(KEYS)
    low, high = groups.min().stack().dropna(), groups.max().stack().dropna()
    if len(clashes := low[low != high]):
        _, region, year, column = key = clashes.index[0]
        raise StookError(
            f'The files disagree on {column} for region "{region}" in {year}: {low[key]:g} and '
            f"{high[key]:g}. If they are of different crops, give each a crop column."
        )
