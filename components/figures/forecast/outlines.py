"""Regions' outlines for drawing, and for export."""

import functools
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import shapely

from stook.core.model.panels.regions import Regions
from stook.core.prairies.landmarks import farmland_of, towns_in

_DETAIL = 1 / 700
"""What is smaller than this share of the map's size is smoothed away."""
_VAST = 5
"""Times the median area."""
_MARGIN = 0.3
_LETTER = 0.014
"""The width of a letter in a town's name, on a wide map."""


@dataclass(frozen=True)
class BaseMap:
    """Regions and provinces as Shapely geometries on a plane, within 1 of the origin."""

    outlines: dict[str, Any]
    provinces: dict[str, Any]
    spots: dict[str, tuple[float, float, float]]
    """x, y and radius of the widest circle in each region: where a label goes, and if it fits."""
    bounds: tuple[float, float, float, float]
    cropped: bool
    """Whether some regions run on beyond the bounds."""
    towns: dict[str, tuple[float, float, str]] = field(default_factory=dict)
    """Each one's x, y and region."""
    farmland_only: bool = False
    """Whether regions are drawn only as far as they lie in a farm belt."""


@functools.lru_cache(maxsize=8)
def base_map(regions: Regions, wanted: tuple[str, ...]) -> BaseMap:
    """The `wanted` regions, projected, simplified and framed for drawing."""
    places = regions.positions(wanted)
    shapes = shapely.from_geojson([regions.outlines[i] for i in places])
    farmed = farmland_of(shapes)
    shapes = shapes if farmed is None else farmed
    towns = {} if farmed is None else towns_in(farmed)
    flat = shapely.transform(np.array([*shapes, *towns.values()]), _flattened)
    shapes, dots = shapely.buffer(flat[: len(shapes)], 0), flat[len(shapes) :]  # polygons only
    if shapely.is_empty(shapes).all():
        return BaseMap({}, {}, {}, (-1, -1, 1, 1), cropped=False)
    frame = _frame(shapes[~shapely.is_empty(shapes)])
    cropped = not np.allclose(frame, shapely.total_bounds(shapes))
    middle, half = (frame[:2] + frame[2:]) / 2, (frame[2:] - frame[:2]).max() / 2
    shapes = shapely.simplify(shapely.transform(shapes, lambda xy: (xy - middle) / half), _DETAIL)
    west, south, east, north = ((frame - np.tile(middle, 2)) / half).tolist()
    window = shapely.box(west, south, east, north)
    shapes = shapely.buffer(shapely.intersection(shapes, window.buffer(0.2)), 0)

    drawn = {r: s for r, s in zip(wanted, shapes, strict=True) if s.intersects(window)}
    members = pd.Series(shapes).groupby([regions.provinces[i] for i in places])
    provinces = {name: _dissolved(own.to_numpy()) for name, own in members if name}
    points = dict(zip(towns, (shapely.get_coordinates(dots) - middle) / half, strict=True))
    placed = {name: _town(xy, drawn) for name, xy in points.items()}
    # A region's number keeps clear of the towns' names, which stand above their dots.
    letter = _LETTER * max(1, north - south)
    clear = window.difference(
        shapely.union_all(
            [
                shapely.box(
                    x - len(n) * letter / 2, y - letter, x + len(n) * letter / 2, y + 3 * letter
                )
                for n, (x, y, _) in placed.items()
            ]
        )
    )
    spots = {region: _spot(shape & clear) for region, shape in drawn.items()}
    bounds = west, south, east, north
    return BaseMap(drawn, provinces, spots, bounds, cropped, placed, farmed is not None)


def _town(xy: np.ndarray, outlines: dict[str, Any]) -> tuple[float, float, str]:
    x, y = xy.tolist()
    return x, y, min(outlines, key=lambda region: outlines[region].distance(shapely.Point(x, y)))


def _frame(shapes: np.ndarray) -> np.ndarray:
    """The bounds to show. Vast regions are mostly not farmed, and would dwarf those that are, so
    they show only as far as they lie near the others."""
    areas, whole = shapely.area(shapes), shapely.total_bounds(shapes)
    vast = areas > _VAST * np.median(areas)
    others = shapely.box(*shapely.total_bounds(shapes[~vast]))
    near = shapely.total_bounds([others, *shapely.shortest_line(shapes[vast], others)])
    margin = _MARGIN * (near[2:] - near[:2])
    frame = np.r_[
        np.maximum(near[:2] - margin, whole[:2]), np.minimum(near[2:] + margin, whole[2:])
    ]
    worthwhile = shapely.box(*frame).area < 0.75 * shapely.box(*whole).area
    return np.asarray(frame if worthwhile else whole)


def _spot(shape: Any) -> tuple[float, float, float]:
    """The centre and radius of the widest circle inside a shape."""
    if not shape.area:
        return 0, 0, 0
    radius = shapely.maximum_inscribed_circle(shape.buffer(0), _DETAIL)
    return radius.coords[0][0], radius.coords[0][1], radius.length


def _flattened(points: np.ndarray) -> np.ndarray:
    """Lambert's equal-area projection about the points' middle, unless they are in metres."""
    if not len(points):
        return points
    if (np.abs(points) <= [360, 90]).all():
        lon, lat = np.radians(points).T
        lon = np.angle(np.exp(1j * (lon - lon[0])))  # so that the date line splits nothing
        lon, middle = lon - (lon.min() + lon.max()) / 2, (lat.min() + lat.max()) / 2
        height = np.sin(middle) * np.sin(lat) + np.cos(middle) * np.cos(lat) * np.cos(lon)
        north = np.cos(middle) * np.sin(lat) - np.sin(middle) * np.cos(lat) * np.cos(lon)
        points = (np.array([np.cos(lat) * np.sin(lon), north]) * np.sqrt(2 / (1 + height))).T
    return points


def _dissolved(shapes: np.ndarray) -> Any:
    """The union of the shapes, with the slivers between them closed."""
    grown = shapely.union_all(shapely.buffer(shapes, 3 * _DETAIL, join_style="mitre"))
    return grown.buffer(-3 * _DETAIL, join_style="mitre").simplify(_DETAIL)


def feature_collection(table: pd.DataFrame, regions: Regions) -> str:
    """GeoJSON with a feature for each row's region, and the row as its properties."""
    rows = json.loads(table.to_json(orient="records", double_precision=4))
    outlines = shapely.from_geojson(
        [regions.outlines[i] for i in regions.positions(table["region"])]
    )
    geometries = shapely.to_geojson(shapely.orient_polygons(outlines))
    features = [
        {
            "type": "Feature",
            "id": row["region"],
            "properties": row,
            "geometry": json.loads(geometry),
        }
        for row, geometry in zip(rows, geometries, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})
