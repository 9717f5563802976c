"""Land and borders under a map, cut and simplified here so that the browser gets only its part."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stook.core.model.arrays import Floats

CREDIT = "Coasts and borders are Natural Earth's."
Shifts = tuple[tuple[float, float], ...]
_FILE = Path(__file__).parents[3] / "data" / "world" / "outlines.npz"


class Window(NamedTuple):
    """A rectangle, in degrees. It may reach past 180° east."""

    west: float
    south: float
    east: float
    north: float


@functools.lru_cache(maxsize=16)
def paths(window: Window, detail: float, shifts: Shifts = ((0, 0),)) -> tuple[str, str]:
    """The `outlines` of the land and of the borders as paths, once at each of the `shifts`."""
    land, borders = (
        svg_path([line + shift for shift in shifts for line in lines], detail)
        for lines in outlines(window, detail)
    )
    return land, borders


def outlines(window: Window, detail: float) -> tuple[list[Floats], list[Floats]]:
    """The rings of the land and the lines of the borders, without what is finer than `detail`."""
    import shapely

    west, south, east, north = window
    found: tuple[list[Floats], list[Floats]] = [], []
    for lines, layer in zip(found, _layers(), strict=True):
        for turn in (0, 360) if east > 180 else (0,):
            cut = shapely.clip_by_rect(layer, west - turn, south, east - turn, north)
            parts = shapely.get_parts(shapely.simplify(cut, detail, preserve_topology=False))
            parts = shapely.get_rings(parts) if lines is found[0] else parts
            kept = parts[shapely.length(parts) > (12 if lines is found[0] else 1) * detail]
            lines += [shapely.get_coordinates(part) + np.array([turn, 0]) for part in kept]
    return found


def svg_path(lines: list[Floats], detail: float) -> str:
    """The lines as the path of one Plotly shape, which draws far quicker than a trace does.

    >>> svg_path([np.array([[0, 1.234], [2, 3]])], 0.5)
    'M0,1.2L2,3'
    """
    digits = int(np.ceil(-np.log10(detail / 2)))
    return "".join(
        "M" + "L".join(f"{x:g},{y:g}" for x, y in line.round(digits).tolist()) for line in lines
    )


@functools.cache
def _layers() -> tuple[Any, Any]:
    import shapely

    with np.load(_FILE) as stored:
        land = stored["land"].T.copy() / 100, (stored["land_offsets_0"], stored["land_offsets_1"])
        borders = stored["borders"].T.copy() / 100, (stored["borders_offsets_0"],)
    return (
        shapely.from_ragged_array(shapely.GeometryType.POLYGON, *land),
        shapely.from_ragged_array(shapely.GeometryType.LINESTRING, *borders),
    )
