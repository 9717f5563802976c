"""Factors from NetCDF dimensions and from ISIMIP's and GGCMI's file names."""

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from stook.core.importing.study import Inputs, import_study
from stook.core.model.errors import InputError
from stook.core.readers.netcdf.file_names import parsed

MAP = {"lat": [60.25, 59.75], "lon": [1.25, 1.75]}
NAME = "{}_{}_w5e5_{}_{}_yield-whe-noirr_global_annual-gs_2001_2001.nc"


def write_map(path, value):
    values = np.array([[[value, np.nan], [value, value]]])
    xr.Dataset({"yield-whe-noirr": (["year", *MAP], values)}, {"year": [2001], **MAP}).to_netcdf(
        path
    )
    return path


@pytest.mark.parametrize(
    ("name", "told"),
    [
        (
            "epic-iiasa_mri-esm2-0_w5e5_ssp370_2015soc_default_yield-swh-firr_global_annual-gs_2015_2100.nc",
            "epic-iiasa mri-esm2-0 ssp370 firr swh",
        ),
        (
            "crover_gswp3-w5e5_obsclim_2015soc_default_yield-mai-noirr_global_annual-gs_1901_2016_cut.nc",
            "crover gswp3-w5e5 obsclim noirr mai",
        ),
        (
            "EU_gepic_miroc5_ewembi_rcp60_2005soc_new_co2_yield-ric-firr_annual_2006_2099.nc4",
            "gepic miroc5 rcp60 firr ric",
        ),
        (
            "lpjml_v2_mygcm_ewembi_rcp26_2005soc_co2_yield-soy-firr_global_annual_2006_2099.nc4",
            "lpjml mygcm rcp26 firr soy",
        ),
        (
            "epic_hadgem2-es_rcp2p6_ssp2_co2_firr_yield_whe_annual_2005_2099.nc4",
            "epic hadgem2-es rcp2p6 firr whe",
        ),
        (
            "pdssat_agmerra_hist_default_noirr_yield_mai_annual_anomaly_1981_2010.nc",
            "pdssat agmerra hist noirr mai",
        ),
        (
            "lpjml_agmerra_fullharm_yield_mai_global_annual_1980_2010_C360_T-1_Winf_N200_A0.nc4",
            "lpjml agmerra mai 360 -1 inf 200 0",
        ),
        ("my_runs_yield_mai_2001_2010.nc", None),
    ],
)
def test_a_protocols_file_name_tells_the_model_and_the_factors(name, told):
    found = parsed(name)
    assert (found and " ".join([found.model, *found.factors.values()])) == told


def test_isimips_files_make_one_design_with_areas(convert, tmp_path):
    for model, soc in (("lpjml", "2015soc"), ("pepic", "histsoc")):
        for gcm in ("gfdl-esm4", "miroc6"):
            for value, scenario in enumerate(("historical", "ssp585")):
                write_map(tmp_path / NAME.format(model, gcm, scenario, f"{soc}_default"), value)
    write_map(tmp_path / "observed.nc", 7)
    shares = np.array([0.1, 0.3]).reshape(2, 1, 1) * np.ones((2, 2))
    land = xr.Dataset({"temperate_cereals_rainfed": (["year", *MAP], shares)}, MAP)
    land.to_netcdf(tmp_path / "landuse.nc")
    result = convert(tmp_path)
    cases = result.study.design.cases
    assert (result.study.models, len(cases)) == (("lpjml", "pepic"), 12)
    assert result.study.design.label(0) == "2001 59.75 1.25 gfdl-esm4 historical"
    areas = cases.groupby("lat")["area"].first()  # a fifth of 55.6 km by about 28 km
    assert areas.tolist() == pytest.approx([31_144, 30_677], 1e-3)
    seen = result.rows[result.rows["model"] == "observed"]
    assert seen["scenario"].tolist() == ["historical"] * 6
    assert any("differ in their socioeconomics" in note for note in result.report.notes)


def test_a_sensitivity_is_a_factor_where_it_tells_files_apart(convert, tmp_path):
    for value, co2 in enumerate(("default", "2015co2")):
        write_map(tmp_path / NAME.format("lpjml", "miroc6", "ssp585", f"2015soc_{co2}"), value)
    assert convert(tmp_path).study.design.levels("sensitivity") == ["2015co2", "default"]


def test_variables_by_model_member_or_site_are_attributes(convert, tmp_path):
    dims = {"model": ["A", "B"], "member": [1, 2], "gcm": ["G", "H"], "site": ["X", "Y"]}
    data = xr.Dataset(
        {
            "yield": (list(dims), np.arange(16.0).reshape(2, 2, 2, 2)),
            "RUE": (["model", "member"], [[2.0, 2.5], [3.0, 3.5]]),
            "family": ("model", ["DSSAT", "EPIC"]),
        },
        dims | {"lat": ("site", [49.5, 30.0])},
    )
    data.to_netcdf(tmp_path / "runs.nc")
    result = convert(tmp_path)
    design = result.study.design
    assert (design.factors, list(result.study.variables)) == (("site", "gcm"), ["yield"])
    assert design.cases["lat"].tolist() == [49.5, 49.5, 30, 30]
    assert design.members["RUE"].tolist() == [2, 2.5, 3, 3.5]
    assert design.models["family"].tolist() == ["DSSAT", "EPIC"]
    assert result.values("yield", model="B", member="1", case="Y H") == [11]


@pytest.mark.parametrize("form", ["nc", "csv", "parquet"])
def test_a_grid_in_many_pieces_keeps_every_value_in_its_place(convert, tmp_path, monkeypatch, form):
    monkeypatch.setattr("stook.core.readers.netcdf.reader.PIECE", 150)
    monkeypatch.setattr("stook.core.importing.study.assembly.blocks._IN_MEMORY", 200)
    monkeypatch.setattr("stook.core.importing.study.rows.spill._BATCH", 100)
    monkeypatch.setattr("stook.core.importing.study.design.cases._IN_MEMORY", 100)
    rng = np.random.default_rng(0)
    dims = {
        "model": [*"ABC"],
        "lat": 3.25 - np.arange(8),
        "year": range(2001, 2005),
        "lon": np.arange(9) - 4.75,
    }
    values = np.where(
        rng.random((3, 8, 4, 9)) < 0.6, np.nan, rng.gamma(9, size=(3, 8, 4, 9)).round(2)
    )
    data = xr.Dataset({"yield": (list(dims), values)}, dims)
    rows = data.to_dataframe().reset_index().sample(frac=1, random_state=0)
    writers = {"nc": data.to_netcdf, "csv": rows.to_csv, "parquet": rows.to_parquet}
    writers[form](tmp_path / f"runs.{form}")
    found = convert(tmp_path).rows.astype({"model": str, "lat": float, "year": int, "lon": float})
    expected = rows.dropna().set_index(list(dims))["yield"].sort_index()
    pd.testing.assert_series_equal(
        found.set_index(list(dims))["value"].sort_index(), expected, check_names=False
    )


def test_too_many_cases_are_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("stook.core.readers.netcdf.reader._tables", None)
    for gcm in range(30):
        name = NAME.format("lpjml", f"gcm{gcm}", "ssp585", "co2").replace("2001.", "2100.")
        with netCDF4.Dataset(tmp_path / name, "w") as file:
            for dim, length in (("lat", 360), ("lon", 720)):
                file.createDimension(dim, length)
            file.createVariable("yield", "f4", ("lat", "lon"), zlib=True)
    with pytest.raises(InputError, match="777,600,000 cases"):
        import_study(tmp_path / "study", Inputs(sorted(tmp_path.iterdir())))
