"""Statistics Canada's table 32-10-0002: yields and areas by small area data region."""

import re
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from stook.core.model.panels.panel import SURVEYS
from stook.core.storage.dataset import KEYS

from . import geography

CROPS = {
    "Wheat, spring": "spring wheat",
    "Canola": "canola",
    "Barley": "barley",
    "Wheat, durum": "durum wheat",
    "Oats": "oats",
    "Peas, dry": "peas",
    "Lentils": "lentils",
    "Flaxseed": "flaxseed",
    "Wheat, winter remaining": "winter wheat",
    "Soybeans": "soybeans",
    "Corn for grain": "corn",
}
_MEASURES = {
    "Average yield (kilograms per hectare)": "yield_kg_ha",
    "Harvested area (hectares)": "area_ha",
    "Seeded area (hectares)": "seeded_ha",
}
_PROVINCES = {"Manitoba": 4600, "Saskatchewan": 4700, "Alberta": 4800}
_REGION = re.compile(rf"Small Area Data ?Region (\d+) - ({'|'.join(_PROVINCES)})(.*)")
_LEAST_COVERED = 0.99
"""The share of a region's cropland for which the older regions must have a yield: all of it."""


def read_crop_table(path: Path) -> pd.DataFrame:
    """Return crop, region, year and the `SURVEYS`, for today's 37 regions."""
    texts = ["GEO", "Harvest disposition", "Type of crop", "SCALAR_FACTOR"]
    types = dict.fromkeys(texts, pa.dictionary(pa.int32(), pa.string()))
    types |= {"REF_DATE": pa.int64(), "VALUE": pa.float64()}
    options = csv.ConvertOptions(column_types=types, include_columns=list(types))
    with zipfile.ZipFile(path) as archive, archive.open("32100002.csv") as stream:
        published = csv.read_csv(stream, convert_options=options).to_pandas()
    published = published[published["VALUE"] > 0]
    rows = pd.DataFrame(
        {
            "crop": published["Type of crop"].map(CROPS.get),
            "region": published["GEO"].map(_region),
            "year": published["REF_DATE"],
            "measure": published["Harvest disposition"].map(_MEASURES.get),
            "value": published["VALUE"],
        }
    ).dropna()
    if set(rows["measure"]) != set(SURVEYS):
        raise ValueError("it has no Prairie yields in kg/ha with areas in hectares")
    if set(published.loc[rows.index, "SCALAR_FACTOR"]) != {"units"}:
        raise ValueError("its yields or areas are scaled")
    rows = rows.astype(dict.fromkeys(["crop", "region", "measure"], str))
    table = rows.pivot(index=KEYS, columns="measure", values="value")[list(SURVEYS)]
    table = table.rename_axis(columns=None).reset_index()
    current = table[table["region"].isin(geography.centres().index)]
    return pd.concat([current, _on_todays_regions(table)]).drop_duplicates(KEYS)


def _region(name: str) -> str | None:
    """A region's id. Saskatchewan's older ones, which name no census division, are `old01`…"""
    if not (match := _REGION.fullmatch(name)):
        return None
    number, province = int(match[1]), match[2]
    if province == "Saskatchewan" and "Census Division" not in match[3]:
        return f"old{number:02}"
    return str(_PROVINCES[province] + number)


def _on_todays_regions(table: pd.DataFrame) -> pd.DataFrame:
    """Saskatchewan's 20 regions of before 2017, shared among today's 17 by their cropland."""
    weights = pd.read_csv(geography.FOLDER / "saskatchewan_weights.csv", dtype={"new": str})
    parts = table.dropna(subset=["yield_kg_ha", "area_ha"])
    parts = parts.merge(weights, left_on="region", right_on="old")
    areas = parts[["area_ha", "seeded_ha"]].mul(parts["of_old"], axis=0)
    parts = parts.assign(**areas, region=parts["new"], kg=areas["area_ha"] * parts["yield_kg_ha"])
    sums = parts.groupby(KEYS)[["kg", "area_ha", "seeded_ha", "of_new"]].sum(min_count=1)
    sums = sums[sums["of_new"] >= _LEAST_COVERED]
    return sums.assign(yield_kg_ha=sums["kg"] / sums["area_ha"])[list(SURVEYS)].reset_index()
