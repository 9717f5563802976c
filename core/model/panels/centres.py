"""Stand-in outlines for regions of which only a centre point is known."""

from typing import Any

import numpy as np
import shapely

_REACH = 1.2
"""How far a cell may reach from its centre, in median distances between nearest centres."""


def cells_around(points: list[Any]) -> list[Any]:
    """Return for each point the land that is nearer to it than to any other, and not far off.

    These are Voronoi cells, cut to a circle so that islands and outposts border nothing. Regions
    with the same point share a cell.
    """
    xy = shapely.get_coordinates(points)
    in_degrees = (np.abs(xy) <= [360, 90]).all()
    scale = np.array([np.cos(np.radians(np.median(xy[:, 1]))) if in_degrees else 1, 1])
    distinct, place = np.unique(xy * scale, axis=0, return_inverse=True)
    centres = shapely.points(distinct)
    if len(centres) == 1:
        cells = shapely.buffer(centres, 0.5)
    else:
        tree = shapely.STRtree(centres)
        _, gaps = tree.query_nearest(
            centres, return_distance=True, exclusive=True, all_matches=False
        )
        # Where centres lie further apart, regions are larger; but not without end.
        radii = _REACH * np.clip(gaps, np.median(gaps), 2 * np.median(gaps))
        circles = shapely.buffer(centres, radii)
        frame = shapely.box(*shapely.total_bounds(circles))
        nearest = shapely.voronoi_polygons(
            shapely.multipoints(centres), extend_to=frame, ordered=True
        )
        cells = shapely.intersection(shapely.get_parts(nearest), circles)
    return list(shapely.transform(cells, lambda corners: corners / scale)[place])
