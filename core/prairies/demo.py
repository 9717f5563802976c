"""The bundled, simulated data set, with the forecaster's results for its opening view.

`python -m stook.core.prairies.demo` makes both anew. Run it when the forecaster's results change.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

from stook.core.agronomy.agroclimate import SEASON
from stook.core.compute import codec
from stook.core.compute.cache import open_cache
from stook.core.compute.work import Work, call_key
from stook.core.forecast.dataset_results import comparison_scores, hindcast_rows, season_forecasts
from stook.core.forecast.issue_weeks import Calendar
from stook.core.forecast.options import Options
from stook.core.forecast.registry import RECORD_SCHEME
from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.storage.dataset import KEYS, DataSet, Metadata

from . import geography

R = TypeVar("R")

DEMO = DataSet(geography.FOLDER / "demo")
FIRST_YEAR, LAST_YEAR, LAST_WEEK = 1991, 2026, 30


def bundled(function: Callable[..., R], *args: object) -> R | None:
    """The result of a `cached` function, if it comes with the demo."""
    file = _file(function, *args)
    return cast(R, codec.unpack(file.read_bytes())) if file.exists() else None


def opening_calls() -> Iterator[tuple[Callable[..., Any], tuple[object, ...]]]:
    """What the Forecast page asks for at first sight of each crop."""
    latest = Options(week=LAST_WEEK)
    for crop in DEMO.crops:
        weeks = Calendar.of(DEMO.panel(crop), LAST_YEAR).issues(LAST_WEEK)
        yield season_forecasts, (DEMO, crop, LAST_YEAR, Options(), weeks)
        yield hindcast_rows, (DEMO, crop, latest, RECORD_SCHEME)
    for what in ("methods", "predictors"):
        yield comparison_scores, (DEMO, DEMO.crops[0], latest, RECORD_SCHEME, what)


def simulated_contents() -> DataSetContents:
    from .simulate import simulate  # SciPy's signal package is slow to load

    made = simulate(FIRST_YEAR, LAST_YEAR, LAST_WEEK)
    geojson = geography.as_geojson(geography.schematic_outlines())
    table = made.yields[[*KEYS, "yield_kg_ha", "area_ha"]]
    return DataSetContents(
        table, made.weather, made.ndvi, geojson, Metadata(season=SEASON, simulated=True)
    )


def _file(function: Callable[..., object], *args: object) -> Path:
    return DEMO.folder / f"{call_key(function, *args)}.result"


def _rebuild() -> None:
    shutil.rmtree(DEMO.folder, ignore_errors=True)
    write_dataset(DEMO.folder, simulated_contents())
    for raw in ("weather", "ndvi"):  # nothing is ever added to the demo, so its indices will do
        (DEMO.folder / f"{raw}.parquet").unlink()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        work = Work(cache=open_cache(Path(folder, "cache")))  # the comparisons share hindcasts
        for function, args in opening_calls():
            _file(function, *args).write_bytes(codec.pack(function(*args, work=work)))


if __name__ == "__main__":
    _rebuild()
