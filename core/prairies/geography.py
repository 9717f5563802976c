"""The 37 regions of the Canadian Prairies, as the bundled files describe them."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import shapely
from shapely.geometry import mapping, shape

FOLDER = Path(__file__).parents[2] / "data" / "prairies"
_NORTHERN_SASKATCHEWAN = "4718"  # counted with region 4716, but it is forest
_SQUEEZE = 0.62  # a degree of longitude in the farm belt, in degrees of latitude
# The farm belt, drawn roughly: along the foothills, round the Peace River country, and under
# the boreal forest to the Ontario border.
_FARM_BELT = shapely.Polygon(
    [
        (-113.6, 48), (-114.3, 49.6), (-114.7, 50.9), (-115.1, 52.2), (-115.6, 53.4),
        (-116.3, 54.3), (-118.2, 54.7), (-121, 54.8), (-121, 56.6), (-117.6, 57.2),
        (-116.1, 56.3), (-114.9, 55.2), (-112.4, 55.1), (-110, 54.7), (-107.6, 54.3),
        (-105.4, 53.8), (-102.8, 53.6), (-100.6, 52.7), (-99.6, 51.8), (-97.2, 51.5),
        (-96.4, 50.6), (-95.2, 50.2), (-95.2, 48),
    ]
)  # fmt: skip


def centres() -> pd.DataFrame:
    """Each region's name, province, lat and lon, indexed by region."""
    return pd.read_csv(FOLDER / "region_centres.csv", dtype={"region": str}).set_index("region")


def area_names() -> dict[frozenset[str], str]:
    """What to call the whole area when it consists of these provinces."""
    return {frozenset(centres()["province"]): "Prairies"}


def divisions() -> dict[str, str]:
    """The region of each census division that belongs on the map."""
    table = pd.read_csv(FOLDER / "census_division_to_region.csv", dtype=str, index_col="cduid")
    return dict(table["region"].drop(_NORTHERN_SASKATCHEWAN))


def schematic_outlines() -> dict[str, shapely.Geometry]:
    """For each region, the part of its province's farm belt that is nearest to its centre."""
    outlines, places = {}, centres()
    for province in json.loads((FOLDER / "provinces.geojson").read_bytes())["features"]:
        own = places[places["province"] == province["id"]]
        points = shapely.multipoints(own[["lon", "lat"]].to_numpy() * [_SQUEEZE, 1])
        cells = shapely.voronoi_polygons(points, extend_to=points.buffer(20), ordered=True)
        farmland = shape(province["geometry"]) & _FARM_BELT
        for region, cell in zip(own.index, cells.geoms, strict=True):
            unscaled = shapely.transform(cell, lambda xy: xy / [_SQUEEZE, 1])
            outlines[region] = unscaled & farmland
    return outlines


def as_geojson(outlines: Mapping[str, shapely.Geometry]) -> str:
    features = [
        {
            "type": "Feature",
            "id": region,
            "properties": {"region": region, **place},
            "geometry": mapping(
                shapely.orient_polygons(shapely.set_precision(outlines[region], 1e-4))
            ),
        }
        for region, place in centres().to_dict("index").items()
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, separators=(",", ":"))
