"""The official sources for the Prairies: where each is, and how to read what it sends.

A reader raises ValueError or KeyError on a layout that it doesn't know.
"""

import io
import math
import zipfile
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from . import geography
from .download import DAY, Request

CROP_TABLE = Request(
    "Statistics Canada's crop table",
    "https://www150.statcan.gc.ca/n1/tbl/csv/32100002-eng.zip",
    "crops.zip",
)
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
_POWER = {"T2M_MIN": "tmin", "T2M_MAX": "tmax", "PRECTOTCORR": "rain"}
_POWER_BEGINS = 1981
POWER_PACE = 2.1
"""Seconds between requests. The service is reported to refuse more than 30 to 60 a minute."""


def weather_requests(region: str, lat: float, lon: float, today: date) -> tuple[Request, Request]:
    """A request for the whole record, made once a year, and one for its last two years."""
    point = {"latitude": str(lat), "longitude": str(lon), "parameters": ",".join(_POWER)}
    query = point | {"community": "AG", "end": f"{today:%Y%m%d}", "format": "CSV"}

    def since(year: int, keeps: float) -> Request:
        return Request(
            "NASA POWER's daily weather",
            "https://power.larc.nasa.gov/api/temporal/daily/point",
            f"weather-{region}-{year}-{today.year}.csv",
            query | {"start": f"{year}0101"},
            keeps,
            POWER_PACE,
        )

    return since(_POWER_BEGINS, math.inf), since(today.year - 1, DAY / 2)


def read_weather(path: Path) -> pd.DataFrame:
    """NASA POWER's answer as date, tmin, tmax and rain."""
    table = path.read_bytes().rpartition(b"-END HEADER-")[2].lstrip()
    given = pd.read_csv(io.BytesIO(table), na_values=[-999])
    days = pd.DataFrame({ours: given[theirs] for theirs, ours in _POWER.items()}, dtype=float)
    years = pd.to_datetime({"year": given["YEAR"], "month": 1, "day": 1})
    dates = years + pd.to_timedelta(given["DOY"] - 1, "D")
    if (days := days.dropna(how="all")).empty:
        raise ValueError("it holds no days")
    return days.assign(date=dates.astype("datetime64[s]"))


def read_yields(path: Path) -> pd.DataFrame:
    """crop, region, year, published (the yield, in the crop's own unit) and acres."""
    # Only the regions' French names, which aren't read, go beyond ASCII.
    table = pd.read_csv(path, dtype=str, encoding_errors="replace")
    table = table.rename(columns={"CARUID": "UID", "CROP": "crop"})
    table = table[table["UID"].isin(geography.centres().index)]
    crops = table["crop"].str.lower().str.replace("_", " ").replace("flax", "flaxseed")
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
