"""What in an upload looks like a slip of the hand, and is worth a question before it is saved."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from stook.core.forecast.anomalies import without_wild_values
from stook.core.forecast.implausible_yields import about_implausible, find_implausible
from stook.core.forecast.inputs import MIN_YEARS
from stook.core.importing.dataset.contents import DataSetContents
from stook.core.importing.dataset.crops import crops_meant
from stook.core.model.panels.panel import Panel, name_predictors
from stook.core.model.panels.regions import Regions
from stook.core.model.words import quoted
from stook.core.storage.dataset import KEYS, crop_rows, crops_in

_NO_WEEK = 0
_LONGEST_STEP = 3
"""Weeks from the latest with data to the next."""
_HARVESTS = 50, 300_000
"""In kg/ha: no crop's median yield is outside these."""
_AREA_FACTOR = 100


def doubts_about(
    before: DataSetContents, after: DataSetContents, regions: Regions | None
) -> list[str]:
    """Return a sentence for each likely slip. What was held `before` is not questioned again."""
    old, new = _weeks_with_data(before), _weeks_with_data(after)
    doubts = [*_odd_years(old, new), *_odd_weeks(old, new), *_odd_crops(before, after)]
    doubts += _odd_new_areas(before, after)
    held, grown = crops_in(before.table), crops_in(after.table)
    for crop in grown:
        panel = _panel(after, crop)
        earlier = set(_odd_values(_panel(before, crop), regions)) if crop in held else set()
        label = f"{crop}: " * (len(grown) > 1)
        doubts += [label + text for text in _odd_values(panel, regions) if text not in earlier]
    return [text[:1].upper() + text[1:] for text in doubts]


def _panel(contents: DataSetContents, crop: str) -> Panel:
    return Panel.from_frame(crop_rows(contents.table, pd.DataFrame(), crop, contents.about))


def _weeks_with_data(contents: DataSetContents) -> set[tuple[int, int]]:
    """Each year and week for which something is given."""
    found: set[tuple[int, int]] = set()
    if len(table := contents.table):
        given = table.drop(columns=["crop", "region"]).groupby("year").count() > 0
        weeks = [max(p.week, _NO_WEEK) if p.first else _NO_WEEK for p in name_predictors(given)]
        found |= {(int(given.index[row]), weeks[column]) for row, column in np.argwhere(given)}
    records = [contents.ndvi] if len(contents.ndvi) else []
    if len(contents.weather):
        records.append(contents.weather["date"].drop_duplicates().dt.isocalendar())
    for rows in records:
        found |= set(zip(rows["year"].tolist(), rows["week"].tolist(), strict=True))
    return found


def _odd_years(old: set[tuple[int, int]], new: set[tuple[int, int]]) -> Iterator[str]:
    """Question years still to come, and those that don't join up with the data set's."""
    held, years = ({year for year, _ in weeks} for weeks in (old, new))
    first, last = min(held or years), max(held or years)
    for year in sorted(years - held):
        apart = (year > last and year - 1 not in years) or (year < first and year + 1 not in years)
        if year > date.today().year:
            yield f"There are values for {year}, which is still to come."
        elif apart:
            yield f"There are values for {year}, but the data set runs from {first} to {last}."


def _odd_weeks(old: set[tuple[int, int]], new: set[tuple[int, int]]) -> Iterator[str]:
    """Question the latest year's weeks that are still to come, after the season, or a leap."""
    year, today = max(new, default=(0, 0))[0], date.today().isocalendar()
    weeks = sorted(week for y, week in new if y == year and week != _NO_WEEK)
    usual = {week for y, week in new if y != year}
    for previous, week in zip([None, *weeks], weeks, strict=False):
        if (year, week) in old:
            continue
        if year == today.year and week > today.week:
            yield f"There are values for week {week} of {year}, which is still to come."
            return
        skipped = range(previous + 1, week) if previous else range(0)
        if len(skipped) >= _LONGEST_STEP and usual.intersection(skipped):
            yield f"There are values for week {week} of {year}, straight after week {previous}."
        elif week > max(usual, default=_NO_WEEK) > _NO_WEEK:
            yield f"There are values for week {week} of {year}; seasons end by week {max(usual)}."
            return


def _odd_crops(before: DataSetContents, after: DataSetContents) -> Iterator[str]:
    """Question new crops that may be held already, or have too few yields to be forecast."""
    if not (held := crops_in(before.table)):
        return
    rows = after.table[~after.table["crop"].isin(before.table["crop"])]
    for crop, own in rows.groupby("crop"):
        if alike := crops_meant(str(crop), held):
            yield f'"{crop}" becomes a crop of its own, beside {quoted(alike)}.'
        elif own.dropna(subset="yield_kg_ha")["year"].nunique() < MIN_YEARS:
            yield (
                f'"{crop}" is not among the crops, {quoted(held)}, and has too few yields to be '
                "forecast as a new one."
            )


def _odd_new_areas(before: DataSetContents, after: DataSetContents) -> Iterator[str]:
    """Question areas that are far from those that they replace."""
    if "area_ha" not in before.table:
        return
    old, new = (contents.table.set_index(KEYS)["area_ha"] for contents in (before, after))
    ratios = new[new > 0] / old[old > 0]
    far = ratios[(ratios > _AREA_FACTOR) | (ratios < 1 / _AREA_FACTOR)]
    for year in far.index.unique("year"):
        yield f"areas of {year} are far from those that they replace. Check their unit."


def _odd_values(panel: Panel, regions: Regions | None) -> Iterator[str]:
    """Question yields, areas and predictors that seem to be in another unit."""
    if not _HARVESTS[0] < (median := np.nanmedian(panel.yields)) < _HARVESTS[1]:
        yield f"the median yield is {float(f'{median:.2g}'):,.10g} kg/ha. Check its unit."
    neighbours = np.zeros((len(panel.regions),) * 2, bool)
    if regions:
        outlined = np.isin(panel.regions, regions.ids)
        among = regions.neighbours(panel.with_regions(outlined).regions)
        neighbours[np.ix_(outlined, outlined)] = among
    slips = find_implausible(panel, neighbours)
    yield from (
        about_implausible(panel, slips, i) for i in np.flatnonzero(slips.any(axis=1)).tolist()
    )
    areas = pd.DataFrame(panel.areas, panel.years)
    for year, ratio in (areas / areas.median()).median(axis=1).items():
        if ratio > _AREA_FACTOR or ratio < 1 / _AREA_FACTOR:
            yield f"the areas of {year} are far from other years'. Check their unit."
    if len(panel.years) > 1:
        yield from without_wild_values(panel)[1]
