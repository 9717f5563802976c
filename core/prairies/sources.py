"""The official sources for the Prairies: where each is, and how to read what it sends.

A reader raises ValueError or KeyError on a layout that it doesn't know.
"""

import json
import math
import zipfile
from collections import defaultdict
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyarrow import csv
from shapely.geometry import shape

from . import geography
from .download import DAY, Request

YIELDS = Request(
    "Agriculture and Agri-Food Canada's yield table",
    "https://agriculture.canada.ca/atlas/data_donnees/canadianCropYield/data_donnees/csv/actual/"
    "historical_actual_crop_yield_by_CAR.csv",
    "yields.csv",
)
NDVI = Request(
    "Statistics Canada's NDVI table",
    "https://www150.statcan.gc.ca/n1/tbl/csv/32100383-eng.zip",
    "ndvi.zip",
    keeps=3 * DAY,
)
BOUNDARIES = Request(
    "Statistics Canada's boundary service",
    "https://geo.statcan.gc.ca/geo_wa/rest/services/2021/Cartographic_boundary_files/MapServer/4/"
    "query",
    "divisions.geojson",
    {
        "where": "PRUID IN ('46','47','48')",
        "outFields": "CDUID",
        "outSR": "4326",
        "maxAllowableOffset": "0.002",
        "f": "geojson",
    },
    keeps=math.inf,
)
_POWER = {"T2M_MIN": "tmin", "T2M_MAX": "tmax", "PRECTOTCORR": "rain"}
_SLIVER = 0.005  # degrees: the service simplifies each division apart, so their edges don't meet


def weather_requests(region: str, lat: float, lon: float, first: int, today: date) -> list[Request]:
    """Requests for the settled years, made once, and for the last two, which are still revised."""
    split = max(first + 1, today.year - 1)
    spans = {
        f"{first}-{split - 1}": (f"{first}0101", f"{split - 1}1231", math.inf),
        f"from-{split}": (f"{split}0101", f"{today:%Y%m%d}", DAY / 2),
    }
    point = {"latitude": str(lat), "longitude": str(lon), "parameters": ",".join(_POWER)}
    return [
        Request(
            "NASA POWER's daily weather",
            "https://power.larc.nasa.gov/api/temporal/daily/point",
            f"weather-{region}-{name}.json",
            point | {"community": "AG", "start": start, "end": end, "format": "JSON"},
            keeps,
        )
        for name, (start, end, keeps) in spans.items()
    ]


def read_weather(path: Path) -> pd.DataFrame:
    """NASA POWER's answer as date, tmin, tmax and rain."""
    series = json.loads(path.read_bytes())["properties"]["parameter"]
    days = pd.DataFrame({ours: series[theirs] for theirs, ours in _POWER.items()}, dtype=float)
    if days.empty:
        raise ValueError("it holds no days")
    days = days.mask(days == -999).dropna(how="all")
    return days.assign(date=pd.to_datetime(days.index, format="%Y%m%d")).reset_index(drop=True)


def read_yields(path: Path) -> pd.DataFrame:
    """crop, region, year, published (the yield, in the crop's own unit) and acres."""
    # Only the regions' French names, which aren't read, go beyond ASCII.
    table = pd.read_csv(path, dtype=str, encoding_errors="replace")
    table = table.rename(columns={"CARUID": "UID", "CROP": "crop"})
    table = table[table["UID"].isin(geography.centres().index)]
    crops = table["crop"].str.lower().str.replace("_", " ")
    table = table.set_index([crops, table["UID"].rename("region")])

    def by_year(prefix: str) -> pd.Series:
        wide = table.filter(regex=rf"^{prefix}\d{{4}}$").apply(pd.to_numeric, errors="coerce")
        wide.columns = pd.Index([int(name[-4:]) for name in wide.columns], int, name="year")
        values = wide.stack().astype(float)
        return values[values > 0]  # blank, 0, -999 and flags all mean missing

    yields = by_year("Y(?:ear)?").to_frame("published")
    if yields.empty:
        raise ValueError("it has no Prairie yields under columns such as Year1987 or Y1987")
    if yields.index.has_duplicates:
        raise ValueError("it has more than one row for a crop and region")
    return yields.assign(acres=by_year("A")).reset_index()


def read_ndvi(path: Path) -> pd.DataFrame:
    """region, year, week and ndvi, for cropland."""
    # Saskatchewan's regions are census divisions, whose numbers its agricultural regions share.
    regions = {
        ("2021A0003" if region.startswith("47") else "2021S0501") + region: region
        for region in geography.centres().index
    }
    types = {"REF_DATE": pa.date32(), "DGUID": pa.string(), "Land use": pa.string(), "VALUE": "f8"}
    options = csv.ConvertOptions(column_types=types, include_columns=list(types))
    wanted = pc.field("DGUID").isin(list(regions)) & pc.field("VALUE").is_valid()
    wanted &= pc.utf8_trim_whitespace(pc.field("Land use")) == "Cropland"
    with zipfile.ZipFile(path) as archive, archive.open("32100383.csv") as stream:
        reader = csv.open_csv(stream, convert_options=options)
        kept = [batch.filter(wanted) for batch in reader]
    rows = pa.Table.from_batches(kept, reader.schema).to_pandas(date_as_object=False)
    if rows.empty:
        raise ValueError("it has no Cropland rows for the Prairie regions' DGUIDs")
    if not -1 <= rows["VALUE"].median() <= 1:
        raise ValueError("its values are not between -1 and 1")
    calendar = rows["REF_DATE"].dt.isocalendar()[["year", "week"]].astype(int)
    weekly = calendar.assign(region=rows["DGUID"].map(regions), ndvi=rows["VALUE"])
    return weekly[weekly["ndvi"].between(-1, 1)]


def read_boundaries(path: Path) -> dict[str, shapely.Geometry]:
    """Each region's outline, dissolved from its census divisions."""
    features = json.loads(path.read_bytes())["features"]
    found = {str(f["properties"]["CDUID"]): f["geometry"] for f in features}
    parts = defaultdict(list)
    for division, region in geography.divisions().items():
        if not found.get(division):
            raise ValueError(f"it lacks census division {division}")
        parts[region].append(shapely.make_valid(shape(found[division])))
    if not shapely.box(-125, 45, -85, 65).contains(parts["4601"][0]):
        raise ValueError("its coordinates are not the Prairies' longitudes and latitudes")
    return {
        region: shapely.union_all(shapely.buffer(own, _SLIVER, join_style="mitre")).simplify(
            _SLIVER
        )
        for region, own in parts.items()
    }
