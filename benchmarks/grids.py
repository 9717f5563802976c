"""`stook fit` and `stook compare --pooled` on a global grid, beside a user's own script.

Each side is a whole process, and their results must agree. The peers compute four indices, where
Stook computes all of its own. Name some of netcdf, by-model, csv and parquet to run only those;
give a number for fewer cells than 67,000.
"""

import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from grid_files import as_rows, grid, write_by_model, write_netcdf, write_rows
from timing import compile_source, report

STOOK = "from stook.cli import main; main()"
XARRAY = """
import itertools, pathlib, sys, numpy as np, pandas as pd, xarray as xr
path = pathlib.Path(sys.argv[1])
if path.is_dir():
    files = sorted(path.iterdir())
    sim = xr.concat(map(xr.open_dataarray, files), pd.Index([f.stem for f in files], name="model"))
else:
    sim = xr.open_dataarray(path).load()
def mean(x): return x.weighted(np.cos(np.radians(x.lat))).mean(["year", "lat", "lon"])
"""
XARRAY_FIT = """
obs = xr.open_dataarray(sys.argv[2]).load()
error = sim - obs
obs = obs.where(error.notnull())
mse = mean(error**2)
table = {"me": mean(error), "mae": mean(abs(error)), "rmse": np.sqrt(mse)}
table["ef"] = 1 - mse / mean((obs - mean(obs)) ** 2)
print(xr.Dataset(table).to_dataframe().to_csv())
"""
XARRAY_COMPARE = """
print("a,b,distance")
for a, b in itertools.combinations(sim.model.values, 2):
    print(a, b, float(np.sqrt(2 * mean(abs(sim.sel(model=a) - sim.sel(model=b))))), sep=",")
"""
PANDAS = """
import itertools, sys, numpy as np, pandas as pd
read = pd.read_csv if sys.argv[1].endswith(".csv") else pd.read_parquet
sim, keys = read(sys.argv[1]), ["year", "lat", "lon"]
"""
PANDAS_FIT = """
both = sim.merge(read(sys.argv[2]), on=keys, suffixes=("", "_obs"))
def indices(rows):
    weights, obs = np.cos(np.radians(rows["lat"])), rows["yield_obs"]
    def mean(x): return np.average(x, weights=weights)
    error = rows["yield"] - obs
    mse = mean(error**2)
    ef = 1 - mse / mean((obs - mean(obs)) ** 2)
    return pd.Series({"me": mean(error), "mae": mean(abs(error)), "rmse": mse**0.5, "ef": ef})
print(both.groupby("model").apply(indices).to_csv())
"""
PANDAS_COMPARE = """
wide = sim.pivot(index=keys, columns="model", values="yield")
weights = np.cos(np.radians(wide.index.get_level_values("lat").to_numpy()))
print("a,b,distance")
for a, b in itertools.combinations(wide, 2):
    gap = (wide[a] - wide[b]).abs().to_numpy()
    there = ~np.isnan(gap)
    print(a, b, np.sqrt(2 * np.average(gap[there], weights=weights[there])), sep=",")
"""
PEERS = {
    "xarray": (XARRAY + XARRAY_FIT, XARRAY + XARRAY_COMPARE),
    "pandas": (PANDAS + PANDAS_FIT, PANDAS + PANDAS_COMPARE),
}


def files(folder: Path, cells: int, forms: list[str]) -> Iterator[tuple[str, str, Path, Path]]:
    """Each form's name and peer, with its simulations and observations."""
    simulated, observed = grid(cells=cells)
    for form in forms:
        if form in ("csv", "parquet"):
            paths = (folder / f"{name}.{form}" for name in ("runs", "observed"))
            yield form, "pandas", *map(write_rows, map(as_rows, (simulated, observed)), paths)
        else:
            write = write_netcdf if form == "netcdf" else write_by_model
            runs = write(simulated, folder / ("runs.nc" if form == "netcdf" else "runs"))
            yield form, "xarray", runs, write_netcdf(observed, folder / "observed.nc")


def run(script: str, *arguments: object) -> tuple[float, pd.DataFrame]:
    start, command = time.perf_counter(), [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stderr
    return time.perf_counter() - start, pd.read_csv(io.StringIO(done.stdout))


def beside(task: str, peer: str, script: str, paths: list[Path], command: list[object]) -> None:
    (took, ours), (peer_took, theirs) = run(STOOK, *command), run(script, *paths)
    keys = list(theirs.select_dtypes(exclude="number"))
    theirs = theirs.set_index(keys)
    np.testing.assert_allclose(ours.set_index(keys).loc[theirs.index, theirs.columns], theirs, 1e-3)
    report(task, took, peer, peer_took)


def main(folder: Path, cells: int, forms: list[str]) -> None:
    compile_source()
    for _, _, runs, seen in files(folder, 1000, ["netcdf"]):  # kernels compile on first use
        run(STOOK, "fit", runs, "--observations", seen)
        run(STOOK, "compare", runs, "--pooled")
    for form, peer, runs, seen in files(folder, cells, forms):
        size, (fit, compare) = f"{form}, 6 × {cells:,} × 30", PEERS[peer]
        beside(f"fit: {size}", peer, fit, [runs, seen], ["fit", runs, "--observations", seen])
        beside(f"compare --pooled: {size}", peer, compare, [runs], ["compare", runs, "--pooled"])


if __name__ == "__main__":
    numbers = [int(word) for word in sys.argv[1:] if word.isdecimal()] or [67_000]
    named = [word for word in sys.argv[1:] if not word.isdecimal()]
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), numbers[0], named or ["netcdf", "by-model", "csv", "parquet"])
