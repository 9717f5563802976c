import tracemalloc
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr

FAULTS = Path(__file__).parents[2] / "fixtures" / "faults"
CELL = "49.25 -100.25"


def rows(result, *columns):
    return result.table()[list(columns)].round(3).to_numpy().tolist()


def series(path, times, units, name="yield", unit="t ha-1", **attributes):
    time = ("time", times, {"units": units, **attributes})
    values = ("time", np.arange(len(times)) + 1.0, {"units": unit})
    xr.Dataset({name: values}, {"time": time}).to_netcdf(path)
    return path


@pytest.mark.parametrize("protocol", ["ggcmi", "isimip"])
def test_gridded_yields_have_the_common_name_and_unit_and_their_own_year(stook, protocol):
    assert rows(stook("convert", FAULTS / protocol), "case", "variable", "value", "unit") == [
        [f"{year} {CELL}", "yield", year / 1000, "t/ha"] for year in (1980, 1981, 1982)
    ]


def test_dry_matter_in_a_unit_is_the_same_unit(stook):
    assert rows(stook("convert", FAULTS / "isimip_unit"), "model", "case", "value", "unit") == [
        ["lpjml", f"1980 {CELL}", 2, "t/ha"],
        ["other", f"1980 {CELL}", 3, "t/ha"],
    ]


def test_isimips_own_files(stook, reference, tmp_path):
    for file in (reference / "isimip").glob("*.nc"):
        with xr.open_dataset(file, decode_times=False) as data:
            data.isel(lat=[0], lon=[0, 1]).to_netcdf(tmp_path / file.name)
    result = stook("convert", tmp_path)
    table = result.table().set_index("case")
    assert set(zip(table["variable"], table["unit"], strict=True)) == {("yield", "t/ha")}
    assert {case[:4] for case in table.index} == set(map(str, range(1861, 2006)))
    assert table.loc["1861 54.75 -4.75", "value"] == pytest.approx(6.100124)
    assert set(table["scenario"]) == {"historical"}
    assert "temperate_cereals_rainfed" in result.err


@pytest.mark.parametrize(
    ("file", "times", "units", "first"),
    [
        ("renamed.nc", [1, 2], "growing seasons since 1980-01-01 00:00:00", 1980),
        ("a_1984_1985.nc4", [5, 6], "growing seasons since 1980-01-01 00:00:00", 1984),
        ("a_1902_1903.nc", [1, 2], "growing seasons since 1901-01-01", 1902),
        ("renamed.nc", [0, 1], "growing seasons since 1901-01-01", 1901),
        ("renamed.nc", [1, 2], "years since 1980-1-1", 1981),
    ],
)
def test_seasons_count_as_their_protocol_does(stook, tmp_path, file, times, units, first):
    result = stook("convert", series(tmp_path / file, times, units))
    assert rows(result, "case", "value") == [[first, 1], [first + 1, 2]]


@pytest.mark.parametrize(
    ("name", "unit", "expected"),
    [
        ("biom_mai", "t ha-1 yr-1", ["biomass", "t/ha"]),
        ("maty-day_soy", "days from planting", ["days to maturity", "d"]),
        ("anthday-ri1-firr", "days from planting", ["days to anthesis", "d"]),
        ("yield_gap", "t ha-1", ["yield_gap", "t/ha"]),
    ],
)
def test_the_protocols_other_variables(stook, tmp_path, name, unit, expected):
    file = series(tmp_path / "a.nc", [0], "years since 2000-01-01", name, unit)
    assert rows(stook("convert", file), "variable", "unit") == [expected]


def test_two_crops_in_one_file_stay_apart(stook, tmp_path):
    xr.Dataset({"yield_whe": ("site", [1]), "yield_mai": ("site", [2])}).to_netcdf(
        tmp_path / "a.nc"
    )
    assert rows(stook("convert", tmp_path), "variable") == [["yield_mai"], ["yield_whe"]]


@pytest.mark.parametrize(
    ("times", "units", "calendar", "dates"),
    [
        ([0, 1, 13], "months since 2019-01-31", "standard", "2019-01-31 2019-02-28 2020-02-29"),
        ([0.5, 1.5], "months since 2021-1-1 00:00:00", "360_day", "2021-01-16 2021-02-15"),
        ([0, 1 / 12, 0.5], "years since 2020-01-01", "noleap", "2020-01-01 2020-02-01 2020-07-01"),
        ([58, 59], "days since 2020-01-01", "noleap", "2020-02-28 2020-03-01"),
        ([15, 45], "days since 2021-01-01", "360_day", "2021-01-16 2021-02-16"),
        ([0, 59, 359], "days since 2021-01-01", "360_day", "2021-01-01 2021-03-02 2021-12-31"),
    ],
)
def test_times_in_months_and_in_other_calendars(stook, tmp_path, times, units, calendar, dates):
    file = series(tmp_path / "a.nc", times, units, calendar=calendar)
    assert stook("convert", file).table()["date"].tolist() == dates.split()


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("sizes", [(10**7, 1), (10**9, 1), (10**6, 10**6)])
def test_a_small_file_that_declares_too_much_is_refused_unread(stook, tmp_path, sizes, labelled):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        for name, size in zip(("site", "member"), sizes, strict=True):
            file.createDimension(name, size)
        file.createVariable("yield", "f4", ("site", "member"), zlib=True)
        if labelled:
            file.createVariable("site", "f8", ("site",), zlib=True)
    tracemalloc.start()
    result, peak = stook("convert", tmp_path / "a.nc"), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.status, peak < 10**8) == (2, True)
    assert "the limit is" in result.err or "can't hold" in result.err
