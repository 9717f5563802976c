"""The regions' geography as GeoJSON: from GeoJSON, a shapefile, a GeoPackage or centre points."""

import json
import warnings
from collections.abc import Collection, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import shapely

from stook.core.model.errors import InputError
from stook.core.model.panels.regions import Regions, parse_regions
from stook.core.model.spelling import fold
from stook.core.tables.source import Source

_SHAPEFILE, _SQLITE = b"\0\0\x27\x0a", b"SQLite format 3\0"
_SIDECARS = {".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".qpj"}
_DEGREES = "OGC:CRS84"
_DIGITS = 6


def is_map(source: Source) -> bool:
    return _is_gis(source) or source.head.lstrip().startswith("{")


def is_sidecar(source: Source) -> bool:
    """Whether it is one of the files that come with a shapefile."""
    return PurePath(source.name).suffix.lower() in _SIDECARS


def read_regions(source: Source, wanted: Collection[str] = ()) -> Regions:
    """Return the file's regions, known by whichever property matches most of `wanted`."""
    return parse_regions(json.loads(geojson_of(source, wanted)), wanted, source.name)


def geojson_of(source: Source, wanted: Collection[str] = ()) -> str:
    """Return a map file as GeoJSON, in degrees if it states its projection.

    Of a GeoPackage's layers, it is the one that names most of the `wanted` regions.
    """
    if _is_gis(source):
        return _collection(_best_layer(source, wanted))
    try:
        given = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise InputError(source.name, f"this is not GeoJSON: {error.msg}.", error.lineno) from None
    match given:
        case {"crs": {"type": "name", "properties": {"name": str(crs)}}} if "CRS84" not in crs:
            return _collection(_best_layer(source, wanted))
    return source.text


def geojson_of_places(places: pd.DataFrame, earlier: str = "") -> str:
    """Return GeoJSON for a row a region, with a point where the row has a lat and lon.

    What the rows leave open stays as it is in the `earlier` GeoJSON of such places.
    """
    features = {f["id"]: f for f in json.loads(earlier)["features"]} if earlier else {}
    for row in places.to_dict("records"):
        facts = {key: value for key, value in row.items() if pd.notna(value)}
        region, point = facts.pop("region"), [facts.pop(key, None) for key in ("lon", "lat")]
        feature = features.setdefault(region, _feature(None, {}) | {"id": region})
        feature["properties"] |= facts
        if None not in point:
            feature["geometry"] = {"type": "Point", "coordinates": point}
    return _collection(list(features.values()), from_tables=True)


def is_from_tables(geojson: str) -> bool:
    """Whether `geojson_of_places` wrote it."""
    return geojson.startswith('{"from_tables":true')


def _is_gis(source: Source) -> bool:
    start = source.start
    return start.startswith(_SHAPEFILE) or (start.startswith(_SQLITE) and start[68:70] == b"GP")


def _best_layer(source: Source, wanted: Collection[str]) -> list[dict[str, Any]]:
    import pyogrio  # GDAL is slow to load
    from pyogrio.errors import DataLayerError, DataSourceError
    from pyproj.exceptions import ProjError

    if source.start.startswith(_SHAPEFILE):
        beside = {
            p.suffix.lower() for p in source.path.parent.iterdir() if p.stem == source.path.stem
        }
        if lacking := sorted({".dbf", ".shx"} - beside):
            cause = f"a shapefile needs its {' and '.join(lacking)} beside it. Add all its files."
            raise InputError(source.name, cause)
    try:
        with warnings.catch_warnings(action="ignore"):  # of heights and measures that are dropped
            names = [name for name, geometry in pyogrio.list_layers(source.path) if geometry]
            layers = [_features(source, name) for name in names]
    except (DataSourceError, DataLayerError, ProjError, shapely.errors.ShapelyError) as error:
        cause = str(error).replace(str(source.path), source.name)
        raise InputError(source.name, f"its outlines can't be read ({cause}).") from None
    if not any(layers):
        raise InputError(source.name, "it holds no outlines or points.")
    regions = set(map(fold, wanted))

    def merit(features: list[dict[str, Any]]) -> tuple[int, bool]:
        values = {fold(str(v)) for feature in features for v in feature["properties"].values()}
        return len(values & regions), "Polygon" in str(features[:1])

    return max(layers, key=merit)


def _features(source: Source, layer: str) -> list[dict[str, Any]]:
    """A layer's features in degrees or, if it states no projection, as they are."""
    import pyogrio
    from pyproj import Transformer

    about, _, blobs, fields = pyogrio.raw.read(
        source.path, layer=layer, force_2d=True, datetime_as_string=True
    )
    shapes = shapely.from_wkb(blobs, on_invalid="fix")
    if about["crs"] and "Undefined" not in about["crs"]:
        moved = Transformer.from_crs(about["crs"], _DEGREES, always_xy=True).transform
        shapes = shapely.transform(shapes, moved, interleaved=False)
        shapes = shapely.transform(shapes, lambda xy: xy.round(_DIGITS))
        if not (np.abs(shapely.get_coordinates(shapes)) <= [360, 90]).all():
            raise InputError(source.name, "its coordinates don't fit the projection it states.")
    rows = pd.DataFrame(dict(zip(about["fields"], fields, strict=True)), range(len(shapes)))
    return [
        _feature(shape and json.loads(shapely.to_geojson(shape)), _plain(facts))
        for shape, facts in zip(shapes, rows.to_dict("index").values(), strict=True)
    ]


def _plain(facts: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in facts.items() if isinstance(v, str | int | float) and pd.notna(v)}


def _feature(geometry: object, properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Feature", "properties": properties, "geometry": geometry or None}


def _collection(features: Sequence[dict[str, Any]], **members: bool) -> str:
    collection = {**members, "type": "FeatureCollection", "features": features}
    return json.dumps(collection, separators=(",", ":"))
