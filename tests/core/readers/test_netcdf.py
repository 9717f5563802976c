import numpy as np
import pandas as pd
import pytest
import xarray as xr

from stook.core.model.errors import InputError
from stook.core.readers.netcdf import reader as netcdf

DIMENSIONS = ("model", "member", "case", "time")
LAI = np.arange(2 * 3 * 2 * 4, dtype="f4").reshape(2, 3, 2, 4) / 8


@pytest.fixture
def data():
    grain = np.array([[[3000, 4000], [3100, np.nan], [3200, 4200]]] * 2)
    return xr.Dataset(
        {
            "LAI": (DIMENSIONS, LAI, {"units": "m2 m-2"}),
            "yield": (DIMENSIONS[:3], grain, {"units": "kg ha-1"}),
            "yield_obs": ("case", [310.0, 405.0], {"units": "g m-2"}),
            "rain": ("case", [250.0, 420.0]),
            "water": (("model", "depth"), np.ones((2, 2))),
        },
        {
            "model": ["A", "B"],
            "case": ["dry", "wet"],
            "time": pd.date_range("2020-05-01", periods=4),
        },
    )


@pytest.mark.parametrize("piece", [5, 10**6])
@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
@pytest.mark.parametrize("order", [DIMENSIONS, DIMENSIONS[::-1]])
def test_every_value_lands_under_its_labels(
    convert, data, tmp_path, monkeypatch, piece, form, order
):
    monkeypatch.setattr(netcdf, "PIECE", piece)
    data.transpose(*order, ...).to_netcdf(tmp_path / "runs.nc", format=form)
    result = convert(tmp_path)
    for at, case in enumerate(["dry", "wet"]):
        assert (
            result.study.block("lai", case).values.tolist()
            == LAI[:, :, at].reshape(6, 4).T.tolist()
        )
    assert result.values("yield", model="B", case="wet") == [4, 4.2]
    assert result.observed("yield") == [3.1, 4.05]
    assert result.study.cases["rain"].tolist() == [250, 420]
    assert any('"water"' in note for note in result.report.notes)


def test_packed_values_and_days_after_sowing(convert, data, tmp_path):
    data["time"] = ("time", [0, 10, 20, 30], {"units": "days after sowing"})
    packing = {"dtype": "i2", "scale_factor": 0.125, "_FillValue": -1, "chunksizes": (1, 2, 1, 3)}
    data[["LAI"]].where(data["time"] < 30).to_netcdf(
        tmp_path / "runs.nc", encoding={"LAI": packing}
    )
    study = convert(tmp_path).study
    assert study.variables["lai"].clock == "days"
    assert study.block("lai", "dry").times.tolist() == [0, 10, 20]
    assert study.block("lai", "dry").values[:, 0].tolist() == [0, 0.125, 0.25]


def test_grid_cells_and_seasons_make_cases(convert, tmp_path):
    time = ("time", [0, 1], {"units": "growing seasons since 1990-01-01"})
    grain = (("time", "lat", "lon"), [[[2.5]], [[3.5]]], {"units": "t ha-1"})
    where = {"time": time, "lat": np.float32([49.1]), "lon": [-100.25]}
    xr.Dataset({"yield": grain}, where).to_netcdf(tmp_path / "grid.nc")
    assert convert(tmp_path).values("yield", case="1991 49.1 -100.25") == [3.5]


def test_times_without_units_are_not_guessed(convert, data, tmp_path):
    data.assign_coords(time=[1, 2, 3, 4]).to_netcdf(tmp_path / "runs.nc")
    with pytest.raises(InputError, match='"time" needs units'):
        convert(tmp_path)


@pytest.mark.filterwarnings("ignore:Cannot close a netcdf_file")
@pytest.mark.parametrize("form", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_a_file_cut_short_is_refused(convert, data, tmp_path, form):
    data.to_netcdf(tmp_path / "whole.nc", format=form)
    whole = (tmp_path / "whole.nc").read_bytes()
    for size in (len(whole) - 8, *np.random.default_rng(0).integers(10, len(whole) - 8, 15)):
        (tmp_path / f"{size}.nc").write_bytes(whole[:size])
        with pytest.raises(InputError, match="damaged or cut short"):
            convert(tmp_path / f"{size}.nc")


def test_a_file_a_model_keeps_the_models_name(convert, data, tmp_path):
    for number, model in enumerate("AB"):
        data[["yield"]].sel(model=model).to_netcdf(tmp_path / f"part{number}.nc")
    assert convert(tmp_path).study.manifest.models == {"A": 3, "B": 3}
