"""Where a study's cases lie: on a grid, or at sites."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints

from .levels import codes_of, combined, first_rows, plain


@dataclass(frozen=True)
class Places:
    """The distinct coordinates of a study's cases, from south to north and then west to east."""

    names: tuple[str, str]
    """The columns of the cases that hold the latitude and the longitude."""
    latitude: Floats
    longitude: Floats
    """(places,); NaN for the one place that stands for cases with no coordinates."""
    of_case: Ints
    """(cases,): an index into those."""
    cell: tuple[float, float] | None = None
    """On a grid, a cell's height and width in degrees; None for sites."""

    @property
    def is_grid(self) -> bool:
        return self.cell is not None


def places_of(latitude: pd.Series, longitude: pd.Series) -> Places:
    """The places of cases with these coordinates, as sites."""
    of_case = combined([codes_of(latitude), codes_of(longitude)], len(latitude))
    first = first_rows(of_case)
    north, east = (plain(column.iloc[first]).to_numpy(float) for column in (latitude, longitude))
    return Places((str(latitude.name), str(longitude.name)), north, east, of_case)


def grid_cell(places: Places) -> tuple[float, float] | None:
    """The size of a cell, if the places stand in evenly spaced rows and columns."""
    axes = [np.unique(axis[~np.isnan(axis)]) for axis in (places.latitude, places.longitude)]
    fewest, most = sorted(map(len, axes))
    if most < 2 or (fewest > 1 and len(places.latitude) < 1.5 * most):
        return None
    steps = []
    for gaps in (np.diff(axis) for axis in axes if len(axis) > 1):
        multiples = gaps / gaps.min()
        if np.abs(multiples - multiples.round()).max() > 0.1:
            return None
        steps.append(float(gaps.sum() / multiples.round().sum()))
    return steps[0], steps[-1]


def tiles(places: Places, across: int = 5) -> Ints:
    """Each case's block of neighbouring places, when their extent is cut `across` each way."""
    sides = []
    for axis in map(np.nan_to_num, (places.latitude, places.longitude)):
        share = (axis - axis.min()) / (np.ptp(axis) or 1)
        sides.append(np.minimum(share * across, across - 1).astype(np.int32))
    return combined(sides, len(places.latitude)).take(places.of_case)
