"""Yields that no harvest explains: a slip of the decimal point, or another unit.

The limits lie beyond real harvests. In eight crops on the Prairies from 1976 to 2023, the worst
year had 0.46 of the usual yield and the best region 2.6 times. The worst region, canola in the
drought of 2002, had 0.12, and its neighbours 0.18.
"""

from dataclasses import replace

import numpy as np

from stook.core.model.arrays import Floats, Mask
from stook.core.model.panels.panel import Panel
from stook.core.model.words import quoted

_LOW, _HIGH = 1 / 7, 4
_SHARED_FAILURE = 2.5
"""A yield under `_LOW` is believed if a neighbour's, itself believable, is within this factor."""
_GAP = 3
"""A failed harvest shades into the other regions'. A slip leaves a gap of over this factor."""
_FEWEST = 3
"""Years that tell a region's usual yield, and regions that speak for a year."""
_STEEPEST = 0.05
"""The trend's largest share a year."""


def without_implausible(panel: Panel, neighbours: Mask) -> tuple[Panel, dict[int, str]]:
    """The panel with its implausible yields blanked, and for each such year a note on them."""
    implausible = find_implausible(panel, neighbours)
    notes = {
        int(panel.years[position]): f"Set aside: {about_implausible(panel, implausible, position)}"
        for position in np.flatnonzero(implausible.any(axis=1)).tolist()
    }
    return replace(panel, yields=np.where(implausible, np.nan, panel.yields)), notes


def find_implausible(panel: Panel, neighbours: Mask) -> Mask:
    """(years, regions): True for a yield far from its region's usual one, and for a whole year
    whose typical yield is.
    """
    ratios = _of_usual(panel.yields)
    implausible = (ratios < _LOW) | (ratios > _HIGH)
    for year, region in np.argwhere(ratios < _LOW):
        around = ratios[year, neighbours[region]]
        shared = (around >= _LOW) & (around < _SHARED_FAILURE * ratios[year, region])
        implausible[year, region] = not shared.any()
    for year in np.flatnonzero((ratios < _LOW).any(axis=1)):
        implausible[year] |= _below_a_gap(ratios[year])
    typical = _median(ratios, axis=1)
    whole = ((typical < _LOW) | (typical > _HIGH)) & (np.isfinite(ratios).sum(axis=1) >= _FEWEST)
    return np.asarray(implausible | (whole[:, None] & np.isfinite(panel.yields)))


def _below_a_gap(ratios: Floats) -> Mask:
    """Which of a year's ratios form a group far under the others, with a median under `_LOW`."""
    ordered = np.sort(ratios[np.isfinite(ratios)])
    gaps = np.flatnonzero(ordered[1:] > _GAP * ordered[:-1])
    tops = [ordered[last] for last in gaps if np.median(ordered[: last + 1]) < _LOW]
    return np.asarray(ratios <= max(tops, default=0))


def about_implausible(panel: Panel, implausible: Mask, position: int) -> str:
    """A sentence that names the implausible yields of the year at this position."""
    own, yields = implausible[position], panel.yields[position]
    names = quoted(np.array(panel.regions)[own].tolist(), 5)
    places = "every region" if 1 < own.sum() == np.isfinite(yields).sum() else names
    amount = f"{'around ' * int(own.sum() > 1)}{float(f'{np.median(yields[own]):.3g}'):,.10g} kg/ha"
    return (
        f"the yield of {panel.years[position]} in {places}, {amount}, is too far from other "
        "years' to be a harvest. Check its unit and its decimal point."
    )


def _of_usual(yields: Floats) -> Floats:
    """Each yield over its region's median, after a trend that all regions share."""
    logs = np.log(np.where(yields > 0, yields, np.nan))
    logs[:, np.isfinite(logs).sum(axis=0) < _FEWEST] = np.nan
    yearly, time = _median(logs - _median(logs, axis=0), axis=1), np.arange(len(logs))
    apart = np.where(time[:, None] == time, np.nan, time[:, None] - time)
    # Siegel's repeated median, which up to half of the years cannot mislead.
    slope = _median(_median((yearly[:, None] - yearly) / apart, axis=1), axis=0)
    logs -= np.clip(np.nan_to_num(slope), -_STEEPEST, _STEEPEST) * time[:, None]
    return np.asarray(np.exp(logs - _median(logs, axis=0)))


def _median(values: Floats, axis: int) -> Floats:
    """The median of the known values; NaN, and no warning, where there are none."""
    known = np.isfinite(values).any(axis=axis)
    medians = np.nanmedian(np.where(np.expand_dims(known, axis), values, 0), axis=axis)
    return np.where(known, medians, np.nan)
