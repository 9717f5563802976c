"""Generated studies with a design: a grid of any size, and a factorial of climate scenarios."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import xarray as xr

CLIMATE_MODELS = ("GFDL-ESM4", "IPSL-CM6A-LR", "MPI-ESM1-2-HR", "UKESM1-0-LL")
WARMING = {"historical": 0.0, "ssp126": 1.2, "ssp585": 4.0}
SITES = {  # latitude, longitude, yield in t/ha
    "Ludhiana": (30.9, 75.85, 4.6),
    "Obregon": (27.4, -109.9, 6.5),
    "Rothamsted": (51.8, -0.36, 8.4),
    "Swift Current": (50.3, -107.8, 2.9),
}


def grid(models: int = 6, cells: int = 67_000, years: int = 30) -> tuple[xr.Dataset, xr.Dataset]:
    """Simulated and observed yields on the smallest half-degree grid that is a quarter land.

    67,000 cells take the whole globe. Each model fails in one cell-year of a hundred.
    """
    rng = np.random.default_rng(0)
    rows = min(360, int(np.ceil(np.sqrt(cells * 1.94))))
    top = min(89.75, 45.25 + rows // 2 / 2)
    lat, lon = top - np.arange(rows) / 2, np.arange(-rows, rows) / 2 + 0.25
    y, x = np.indices((rows, 2 * rows)) / rows
    height = np.sin(9 * x) * np.cos(7 * y) + np.sin(4 * x + 11 * y) / 2 - 9 * (y - 0.45) ** 4
    land = np.sort(np.argsort(-height, axis=None)[:cells])
    usual = 4 + 2.5 * np.sin(5 * y + x).ravel()[land]
    truth = usual * rng.lognormal(0, 0.15, (years, cells))

    def mapped(values: np.ndarray) -> np.ndarray:
        full = np.full((years, y.size), np.nan, np.float32)
        full[:, land] = values.round(3)
        return full.reshape(years, *y.shape)

    def simulated(model: int) -> np.ndarray:
        values = truth * rng.lognormal(0.06 * (model - 2), 0.08 + 0.03 * model, truth.shape)
        return mapped(np.where(rng.random(truth.shape) < 0.01, np.nan, values))

    axes, unit = {"year": 1981 + np.arange(years), "lat": lat, "lon": lon}, {"units": "t/ha"}
    runs = np.stack([simulated(model) for model in range(models)])
    names = {"model": [f"Model{number + 1}" for number in range(models)]}
    return (
        xr.Dataset({"yield": (["model", *axes], runs, unit)}, names | axes),
        xr.Dataset({"yield": ([*axes], mapped(truth), unit)}, axes),
    )


def write_netcdf(data: xr.Dataset, path: Path) -> Path:
    """Write as ISIMIP asks: compressed, a chunk a map, with 1e20 for the sea."""
    chunks = (1,) * (data["yield"].ndim - 2) + data["yield"].shape[-2:]
    packing = {"zlib": True, "complevel": 1, "chunksizes": chunks, "_FillValue": 1e20}
    data.to_netcdf(path, encoding={"yield": packing})
    return path


def write_by_model(data: xr.Dataset, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for model in data["model"].to_numpy():
        write_netcdf(data.sel(model=model, drop=True), folder / f"{model}.nc")
    return folder


def as_rows(data: xr.Dataset) -> pd.DataFrame:
    """A row for each value."""
    values = data["yield"].to_numpy()
    places = np.nonzero(~np.isnan(values))
    keys = {
        dim: pd.Categorical.from_codes(at, data[dim]) if dim == "model" else data[dim].data[at]
        for dim, at in zip(data["yield"].dims, places, strict=True)
    }
    return pd.DataFrame(keys | {"yield": values[places].astype(float).round(3)})


def write_rows(rows: pd.DataFrame, path: Path) -> Path:
    """Write CSV or Parquet, by the path's ending."""
    if path.suffix == ".parquet":
        rows.to_parquet(path)
    else:
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(rows), path, options)
    return path


def factorial(years: int = 20) -> tuple[pd.DataFrame, pd.DataFrame]:
    """5 crop models × 4 climate models × 3 scenarios × 4 sites × 20 years, and observations.

    A, B and C lose about 3% a degree, and D and E about 8%. The past is observed.
    """
    rng = np.random.default_rng(0)
    levels = {"model": [*"ABCDE"], "gcm": CLIMATE_MODELS, "scenario": WARMING, "site": SITES}
    shape = (*map(len, levels.values()), years)
    model, gcm, scenario, site, year = np.indices(shape).reshape(5, -1)
    latitude, longitude, usual = np.array([*SITES.values()]).T
    weather = rng.normal(0, 0.1, shape[3:])
    warming = np.array([*WARMING.values()])[scenario] * (0.7 + 0.2 * gcm)
    loss = np.array([0.03, 0.032, 0.028, 0.08, 0.085])[model] * warming
    bias = np.array([0, 0.15, -0.1, 0.05, -0.2])[model] + rng.normal(0, 0.04, model.size)
    runs = pd.DataFrame(
        {
            name: np.array([*names])[at]
            for (name, names), at in zip(levels.items(), (model, gcm, scenario, site), strict=True)
        }
        | {"latitude": latitude[site], "longitude": longitude[site]}
        | {"year": np.where(scenario, 2061, 1991) + year}
        | {"yield (t/ha)": (usual[site] * np.exp(weather[site, year] + bias - loss)).round(3)}
    )
    seen = pd.MultiIndex.from_product([SITES, 1991 + np.arange(years)], names=["site", "year"])
    measured = usual[:, None] * np.exp(weather + rng.normal(0, 0.05, weather.shape))
    return runs, pd.DataFrame({"yield (t/ha)": measured.ravel().round(2)}, seen).reset_index()
