"""The bundled Prairie data set, with the forecaster's results for its opening view.

`python -m stook.core.prairies.demo` rebuilds all that is computed: the data set's table and
indices, and the results. Run it when the indices or the forecaster's results change.
"""

import functools
import shutil
from collections.abc import Callable
from typing import Any, TypeVar, cast

import pandas as pd

from stook.core.agronomy.agroclimate import SEASON
from stook.core.compute import codec
from stook.core.compute.work import call_key
from stook.core.forecast.dataset_results import forecast_summary, hindcast_rows
from stook.core.forecast.options import Options
from stook.core.forecast.registry import RECORD_SCHEME, RESTS
from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.storage.dataset import DataSet, Metadata

from . import geography

R = TypeVar("R")
Call = tuple[Callable[..., Any], tuple[object, ...]]

DEMO = DataSet(geography.FOLDER / "dataset")
NAME = "Prairies (bundled)"
YEAR, WEEK = 2012, 30
"""The page opens on the August forecast for the year that Newlands et al. forecast."""
CROPS = ("spring wheat", "canola", "barley", "durum wheat", "oats", "peas", "lentils", "flaxseed")
CAVEAT = (
    "The bundled weather ends in 2017, and is patchy after 2012. Forecasts for later years rest "
    "on past yields alone."
)
_CREDIT = (
    "Yields and areas: Statistics Canada, table 32-10-0002, 1976–2020 (Statistics Canada Open "
    "Licence); for Manitoba and Alberta in 2021–2023, Agriculture and Agri-Food Canada (Open "
    "Government Licence – Canada). Saskatchewan's rows before 2017 are computed: its 20 older "
    "regions were mapped onto today's 17 by the 2006 census's cropland. Weather: Environment and "
    "Climate Change Canada's Adjusted and Homogenized Canadian Climate Data (Open Government "
    "Licence – Canada). Each day is the mean of the three nearest stations within 200 km of the "
    "region's centre, and its maximum temperature is computed as 2 × mean − minimum. At least 36 "
    "regions have a complete summer in every year to 2012, 32 in 2013 and 14 in 2017, where the "
    "weather ends; gauges thin out after 2007. There is no NDVI. Outlines: Statistics Canada's "
    "census divisions (Statistics Canada Open Licence), by way of canadamaps. None of these "
    "publishers endorses Stook or its forecasts."
)
_WEEKS = (22, 26, 29, WEEK)
_RESULTS = geography.FOLDER / "results"


def bundled(function: Callable[..., R], *args: object) -> R | None:
    """The result of a `cached` function, if it comes with Stook."""
    name = _names().get(call_key(function, *args))
    return cast(R, codec.unpack((_RESULTS / name).read_bytes())) if name else None


def opening_calls() -> dict[str, Call]:
    """What the Forecast page asks for at first sight, by the name of the file with its result."""
    calls: dict[str, Call] = {}
    for crop in CROPS:
        for week in _WEEKS:
            request = DEMO, crop, YEAR, Options(week=week)
            calls[f"{crop} {YEAR} week {week}"] = forecast_summary, request
    for rest in RESTS:
        request = DEMO, CROPS[0], YEAR, Options(week=WEEK, rest=rest)
        calls[f"{CROPS[0]} {YEAR} week {WEEK} {rest}"] = forecast_summary, request
    for crop in CROPS[:2]:  # a record takes 21 fits, so those of the lesser crops follow as jobs
        record = DEMO, crop, Options(week=WEEK), RECORD_SCHEME
        calls[f"{crop} hindcasts week {WEEK}"] = hindcast_rows, record
    return {f"{name.replace(' ', '-')}.msgpack": call for name, call in calls.items()}


def published_contents() -> DataSetContents:
    """What the data set is made from: the published yields, weather and outlines."""
    rows = pd.read_csv(geography.FOLDER / "yields.csv", dtype={"region": str})
    rows = rows.sort_values("crop", key=lambda crops: crops.map(CROPS.index), kind="stable")
    return DataSetContents(
        table=rows.drop(columns="source").reset_index(drop=True),
        weather=DEMO.frame("weather"),
        geojson=geography.outlines(),
        about=Metadata(season=SEASON, credit=_CREDIT),
    )


@functools.cache
def _names() -> dict[str, str]:
    return {call_key(function, *args): name for name, (function, args) in opening_calls().items()}


def _rebuild() -> None:
    write_dataset(DEMO.folder, published_contents())
    results = {name: function(*args) for name, (function, args) in opening_calls().items()}
    shutil.rmtree(_RESULTS, ignore_errors=True)
    _RESULTS.mkdir()
    for name, result in results.items():
        (_RESULTS / name).write_bytes(codec.pack(result))


if __name__ == "__main__":
    _rebuild()
