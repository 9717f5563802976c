"""What helps to read a map of the Prairies: where the farmland ends, and a few towns."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from .geography import FOLDER

_PROVINCES = shapely.box(-120.5, 48.5, -88.5, 60.5)
# Drawn roughly: along the foothills, round the Peace River country, and under the boreal forest
# to the Ontario border.
_FARM_BELT = shapely.Polygon(
    [
        (-113.6, 48), (-114.3, 49.6), (-114.7, 50.9), (-115.1, 52.2), (-115.6, 53.4),
        (-116.3, 54.3), (-118.2, 54.7), (-121, 54.8), (-121, 56.6), (-117.6, 57.2),
        (-116.1, 56.3), (-114.9, 55.2), (-112.4, 55.1), (-110, 54.7), (-107.6, 54.3),
        (-105.4, 53.8), (-102.8, 53.6), (-100.6, 52.7), (-99.6, 51.8), (-97.2, 51.5),
        (-96.4, 50.6), (-95.2, 50.2), (-95.2, 48),
    ]
).buffer(0.4).buffer(-0.7).buffer(0.4)  # fmt: skip
_FARMED = 0.01
"""The least share of a region that must lie in the belt for the rest to be left off."""


def farmland_of(outlines: np.ndarray) -> np.ndarray | None:
    """The outlines, in degrees, cut to the farm belt; None unless all are in the Prairies.

    A region that lies beyond the belt stays whole, so that none is lost from the map.
    """
    if not shapely.contains(_PROVINCES, outlines).all():
        return None
    farmed = shapely.intersection(outlines, _FARM_BELT)
    return np.where(shapely.area(farmed) > _FARMED * shapely.area(outlines), farmed, outlines)


def towns_in(outlines: np.ndarray) -> dict[str, Any]:
    """The points of the towns that lie in any of these outlines, by name."""
    towns = pd.read_csv(FOLDER / "towns.csv", index_col="name")
    points = zip(towns.index, shapely.points(towns[["lon", "lat"]].to_numpy()), strict=True)
    return {name: point for name, point in points if shapely.intersects(outlines, point).any()}
