"""What a change to a data set adds, replaces and removes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stook.core.importing.dataset.contents import RECORD_KEYS, DataSetContents
from stook.core.model.panels.panel import name_predictors
from stook.core.model.panels.regions import Regions
from stook.core.model.panels.seasons import Season
from stook.core.model.words import quoted
from stook.core.storage.dataset import KEYS, crops_in

COLUMNS = ["change", "what", "count", "detail"]
_DONE = {"Adds": "added", "Replaces": "replaced", "Removes": "removed"}
_SURVEYS = {"yield_kg_ha": "Yields", "area_ha": "Areas", "seeded_ha": "Seeded areas"}


def list_changes(
    before: DataSetContents,
    after: DataSetContents,
    old_map: Regions | None,
    new_map: Regions | None,
) -> pd.DataFrame:
    """Return a row for each kind of value that is added, replaced or removed, and where."""
    parts = list(_table_parts(before.table, after.table))
    records = {"Daily weather values": "weather", "Weekly NDVI values": "ndvi"}
    for what, name in records.items():
        old, new = (getattr(contents, name) for contents in (before, after))
        parts.append((what, *_aligned(old, new, RECORD_KEYS[name], ("lat", "lon", "capacity"))))
    moved = [c for c in crops_in(before.table) if _season(before, c) != _season(after, c)]
    if moved:
        was, now = before.by_crop(), after.by_crop()
        for crop in moved:
            made = _aligned(was[crop], now[crop], KEYS[1:], tuple(_SURVEYS))
            parts.append((f"Predictors in the season of {crop}", *made))
    rows = [row for part in parts for row in _differences(*part)]
    rows += _outlines(old_map, new_map)
    return pd.DataFrame(rows, columns=COLUMNS).sort_values("change", key=_order, kind="stable")


def summary_of(changes: pd.DataFrame) -> str:
    """Return the changes in one line, for a data set's history."""
    counts = changes.groupby("change", sort=False)["count"].sum()
    parts = [f"{_DONE[str(change)]} {count:,}" for change, count in counts.items()]
    return f"Upload: {', '.join(parts) or 'changed no'} value{'s' * bool(counts.sum() != 1)}"


def _season(contents: DataSetContents, crop: str) -> tuple[Season, bool]:
    return contents.about.season_of(crop), crop in contents.about.seasons


def _order(changes: pd.Series) -> pd.Series:
    return changes.map(list(_DONE).index)


def _aligned(
    old: pd.DataFrame, new: pd.DataFrame, keys: list[str], skipped: tuple[str, ...] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both frames with the same rows and columns, indexed by the keys."""
    if old.empty and new.empty:
        return pd.DataFrame(), pd.DataFrame()
    old, new = (new[:0] if old.empty else old), (old[:0] if new.empty else new)
    old, new = (f.set_index(keys).drop(columns=[*skipped], errors="ignore") for f in (old, new))
    old, new = old.align(new)
    return old, new


def _table_parts(
    before: pd.DataFrame, after: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    old, new = _aligned(before, after, KEYS)
    kinds = np.array([_SURVEYS.get(column, "Predictor values") for column in new.columns])
    for crop in new.index.unique("crop") if len(new) else ():
        for kind in dict.fromkeys(kinds):
            rows = new.index.get_level_values("crop") == crop
            yield f"{kind} of {crop}", old.loc[rows, kinds == kind], new.loc[rows, kinds == kind]


def _differences(what: str, old: pd.DataFrame, new: pd.DataFrame) -> Iterator[list[object]]:
    was, now = old.to_numpy(float), new.to_numpy(float)
    had, has = np.isfinite(was), np.isfinite(now)
    replaced = had & has & ~np.isclose(was, now, rtol=1e-6, atol=0)
    for change, cells in (("Adds", has & ~had), ("Replaces", replaced), ("Removes", had & ~has)):
        if cells.any():
            detail = _where(new.loc[cells.any(axis=1), cells.any(axis=0)])
            if change == "Replaces":
                largest = np.where(cells, np.abs(now - was), 0).argmax()
                detail += f". The largest: {was.flat[largest]:,g} becomes {now.flat[largest]:,g}"
            yield [change, what, int(cells.sum()), detail]


def _where(cells: pd.DataFrame) -> str:
    """Say where cells are, as in `2021, weeks 27 to 28, in "4601", "4602" and 35 more`."""
    keys = cells.index.to_frame()
    when = _span(keys["date"].dt.date if "date" in keys else keys["year"])
    predictors = name_predictors(c for c in cells.columns if c not in _SURVEYS)
    weeks = keys.get("week", pd.Series([p.week for p in predictors if p.first is not None]))
    if len(weeks):
        when += f", week{'s' * (weeks.nunique() > 1)} {_span(weeks)}"
    variables = dict.fromkeys(p.variable for p in predictors)
    return (
        f"{quoted(variables, 4)}, " * bool(variables)
        + f"{when}, in {quoted(keys['region'].unique(), 3)}"
    )


def _span(values: pd.Series) -> str:
    return " to ".join(map(str, dict.fromkeys([values.min(), values.max()])))


def _outlines(before: Regions | None, after: Regions | None) -> list[list[object]]:
    old, new = (dict(zip(r.ids, r.outlines, strict=True)) if r else {} for r in (before, after))
    regions = {
        "Adds": [region for region in new if region not in old],
        "Replaces": [region for region in new if old.get(region, new[region]) != new[region]],
        "Removes": [region for region in old if region not in new],
    }
    return [[how, "Outlines", len(own), quoted(own, 3)] for how, own in regions.items() if own]
