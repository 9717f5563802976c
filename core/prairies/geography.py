"""The 37 regions of the Canadian Prairies, as the bundled files describe them."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import shapely
from shapely.geometry import mapping

FOLDER = Path(__file__).parents[2] / "data" / "prairies"
_NORTHERN_SASKATCHEWAN = "4718"  # counted with region 4716, but it is forest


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


def outlines() -> str:
    """The regions' outlines, dissolved from census divisions, as GeoJSON."""
    return (FOLDER / "dataset" / "regions.geojson").read_text("utf-8")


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
