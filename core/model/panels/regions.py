"""Regions from GeoJSON: their outlines, names, provinces and neighbours."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import shapely

from stook.core.model.arrays import Mask
from stook.core.model.errors import InputError
from stook.core.model.spelling import fold, tidy
from stook.core.model.words import quoted

from .centres import cells_around

_NAME_KEYS = (
    "name", "region_name", "region_name_en", "carename", "cdname", "name_2", "name_en", "adm_name",
    "nuts_name", "name_latn",
)  # fmt: skip
_PROVINCE_KEYS = ("province", "prname", "prov", "state", "state_name", "name_1", "pruid")
# Outlines simplified one by one leave slivers between neighbours; this share of a typical
# region's width bridges them.
_SLIVER = 0.02


@dataclass(frozen=True)
class Regions:
    file: str
    ids: tuple[str, ...]
    names: tuple[str, ...]
    provinces: tuple[str, ...]
    """Empty text where the GeoJSON names none."""
    outlines: tuple[str, ...]
    """Each a GeoJSON geometry, as text."""
    borders: tuple[tuple[int, int], ...]
    """Pairs of neighbours, by position."""
    kind: Literal["outlines", "points", "none"] = "outlines"
    """What was given. The `outlines` of points are the cells around them; of none, empty."""

    def missing(self, wanted: Iterable[str]) -> tuple[str, ...]:
        """Those of a panel's regions that have no outline."""
        known = set(self.ids)
        return tuple(region for region in wanted if region not in known)

    def unplaced(self, wanted: Iterable[str]) -> tuple[str, ...]:
        """Those of these regions that are known, but have no place on the map."""
        empty = shapely.is_empty(shapely.from_geojson(self.outlines))
        nowhere = {region for region, lacking in zip(self.ids, empty, strict=True) if lacking}
        return tuple(region for region in wanted if region in nowhere)

    def positions(self, wanted: Sequence[str]) -> list[int]:
        if missing := self.missing(wanted):
            raise InputError(
                self.file,
                f"no feature has the id, or a property, of the panel's region {quoted(missing)}. "
                f"Its features are {quoted(self.ids, 5)}.",
            )
        position = {region: i for i, region in enumerate(self.ids)}
        return [position[region] for region in wanted]

    def neighbours(self, wanted: Sequence[str]) -> Mask:
        """The adjacency matrix of these regions."""
        place = {old: new for new, old in enumerate(self.positions(wanted))}
        adjacent = np.zeros((len(wanted), len(wanted)), bool)
        for a, b in self.borders:
            if a in place and b in place:
                adjacent[place[a], place[b]] = True
        return adjacent | adjacent.T


def parse_regions(geojson: Any, wanted: Collection[str] = (), file: str = "GeoJSON") -> Regions:
    """Return the regions, each known by its id or by the property that matches most of `wanted`.

    Features with the same id are parts of one region.
    """
    match geojson:
        case {"features": [_, *_] as features} if all(isinstance(f, dict) for f in features):
            pass
        case {"type": "Feature"}:
            features = [geojson]
        case _:
            raise InputError(file, "this is not a GeoJSON FeatureCollection with features in it.")
    facts = [_facts(feature) for feature in features]
    keys = dict.fromkeys(key for fact in facts for key in fact)
    if not keys:
        raise InputError(file, "its features have no id and no properties to know them by.")
    spellings = {fold(region): region for region in wanted}
    key = max(keys, key=lambda k: len({fold(f.get(k, "")) for f in facts} & spellings.keys()))

    parts, about = defaultdict(list), {}
    for feature, fact in zip(features, facts, strict=True):
        if name := fact.get(key):
            region = spellings.get(fold(name), name)
            parts[region].append(_shape(feature, region, file))
            about[region] = fact
    shapes = [shapely.union_all(p) if len(p) > 1 else p[0] for p in parts.values()]
    placed = [i for i, shape in enumerate(shapes) if not shape.is_empty]
    only_points = all(shapes[i].geom_type == "Point" for i in placed)
    if placed and only_points:
        for i, cell in zip(placed, cells_around([shapes[i] for i in placed]), strict=True):
            shapes[i] = cell
    return Regions(
        file,
        tuple(parts),
        tuple(_first(fact, _NAME_KEYS) or region for region, fact in about.items()),
        tuple(_first(fact, _PROVINCE_KEYS) for fact in about.values()),
        tuple(shapely.to_geojson(shapes)),
        _borders(shapes),
        "outlines" if not only_points else "points" if placed else "none",
    )


def _facts(feature: dict[str, Any]) -> dict[str, str]:
    """A feature's id (under the key "") and its properties, as text."""
    properties = feature.get("properties")
    facts = {"": feature.get("id"), **(properties if isinstance(properties, dict) else {})}
    return {
        key.lower(): tidy(f"{v:.0f}" if isinstance(v, float) and v.is_integer() else str(v))
        for key, v in facts.items()
        if isinstance(v, str | int | float) and v == v != ""
    }


def _first(facts: dict[str, str], keys: Iterable[str]) -> str:
    return next((facts[key] for key in keys if key in facts), "")


def _shape(feature: dict[str, Any], region: str, file: str) -> Any:
    if not feature.get("geometry"):
        return shapely.Polygon()
    try:
        return _repaired(feature["geometry"])
    except (
        shapely.errors.ShapelyError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(file, f'the outline of "{region}" is broken: {error}') from None


def _repaired(geometry: dict[str, Any]) -> Any:
    """A valid shape. Rings that enclose nothing go, and so do the lines that a repair leaves."""
    match geometry:
        case {"type": "GeometryCollection", "geometries": members}:
            parts = list(map(_repaired, members))
        case {"type": "MultiPolygon", "coordinates": polygons}:
            parts = list(map(_polygon, polygons))
        case {"type": "Polygon", "coordinates": rings}:
            parts = [_polygon(rings)]
        case _:
            return shapely.make_valid(shapely.geometry.shape(geometry))
    parts = [part for part in parts if part.area] or parts or [shapely.Polygon()]
    whole = shapely.multipolygons(shapely.get_parts(parts)) if parts[0].area else parts[0]
    return parts[0] if len(parts) == 1 else whole if whole.is_valid else shapely.union_all(parts)


def _polygon(rings: list[list[list[float]]]) -> Any:
    """The first ring, less the holes. A ring needs three corners, each with an x and a y."""
    given = [np.array([p[:2] for p in ring if len(p) > 1], float).reshape(-1, 2) for ring in rings]
    points = [ring[np.isfinite(ring).all(axis=1)] for ring in given]
    if not points or len(points[0]) < 3:
        return shapely.Polygon()
    shape = shapely.Polygon(points[0], [hole for hole in points[1:] if len(hole) >= 3])
    if shape.is_valid:
        return shape
    return shapely.make_valid(shape, method="structure", keep_collapsed=False)


def _borders(shapes: list[Any]) -> tuple[tuple[int, int], ...]:
    reach = _SLIVER * np.sqrt(np.median(shapely.area(shapes)))
    pairs = shapely.STRtree(shapes).query(shapes, "dwithin", reach)
    return tuple(sorted((a, b) for a, b in pairs.T.tolist() if a < b))
