"""The 37 regions of the Canadian Prairies, as the bundled files describe them."""

from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parents[2] / "data" / "prairies"


def centres() -> pd.DataFrame:
    """Each region's name, province, lat and lon, indexed by region."""
    return pd.read_csv(FOLDER / "region_centres.csv", dtype={"region": str}).set_index("region")


def area_names() -> dict[frozenset[str], str]:
    """What to call the whole area when it consists of these provinces."""
    return {frozenset(centres()["province"]): "Prairies"}


def outlines() -> str:
    """The regions' outlines, dissolved from census divisions, as GeoJSON."""
    return (FOLDER / "dataset" / "regions.geojson").read_text("utf-8")
