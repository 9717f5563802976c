"""Other people's real files, against values read from them by eye."""

import datetime as dt
import functools
import math

import pandas as pd
import pytest

from stook.core import fit_indices
from stook.core.model.errors import StookError

KANSAS = "dssat/kansas_three_models"
HSC = "../agmip-hsc/raw"
OBSERVED = {"model": "observed"}
SC = "stics/croplotr"
SC_CASE = {"case": "SC_Wheat_2005-2006_N0"}
N160 = {"case": "Wheat_APS6_N160"}
DAILY_APSIM = "apsim_classic/wheat_aps6/Wheat_APS6_N160.out"
NIORO = (
    "agmip_acmo/galaxy_ACMO_Nioro_MAZ_His_APSIM.csv",
    "agmip_acmo/galaxy_ACMO_Nioro_MAZ_His_DSSAT.csv",
)
NPK = "pcse_wofost/wofost_npk_waterlimited.csv"
FORST = "expertn/Forst_SPASS_1_1_1_0.xno"
MAIZE = "apsim_nextgen/apsimNGpy_factorial.db", {"case": "ExperimentNitrogen100 1991"}


def days(first, last):
    return (dt.date.fromisoformat(last) - dt.date.fromisoformat(first)).days


# fmt: off
SPOTS = [  # files, labels, variable, date, values in Stook's units
    ("dssat/ceres_swsw7501", {"case": "SWSW7501 3"}, "lai", "1975-07-11", [2.01]),
    ("dssat/ceres_swsw7501", {"case": "SWSW7501 3"}, "biomass", "1975-07-11", [3.146]),
    ("dssat/ceres_swsw7501", {"case": "SWSW7501 1", **OBSERVED}, "lai", "1975-07-11", [1.22]),
    ("dssat/official_obs", {"case": "KSAS8101 3", **OBSERVED}, "yield", "", [4.521]),
    (("dssat/official_obs/KSAS8101.WHA", f"{KANSAS}/CSCER/Summary.OUT"),
     {"case": "KSAS8101 3", **OBSERVED}, "days to anthesis", "",
     [days("1981-10-16", "1982-05-21")]),
    ("dssat/v45_acmo", {"case": "UFGA8201 1"}, "yield", "", [2.201]),
    ("dssat/v45_acmo", {"case": "UFGA8201 1"}, "days to anthesis", "",
     [days("1982-02-26", "1982-05-13")]),
    ("dssat/tradssat", {}, "days to emergence", "", []),
    ("dssat/glue_cassava", {"case": "UYAB1901 1"}, "yield", "2019-08-04", [0.056]),
    ("dssat/glue_cassava", {"case": "UYAB1901 1"}, "HIAD", "2019-08-04", [-0.048]),
    ("dssat/glue_cassava/PlantGr2.OUT", {}, "SNWSD", "2019-06-30", [0]),
    ("dssat/glue_cassava/PlantGr2.OUT", {}, "SHRTD", "2019-06-30", []),
    ("dssat/glue_cassava/PlantGr2.OUT", {}, "SDWAD", "2019-06-30", [-750.7]),
    (KANSAS, {"case": "KSAS8101 3"}, "yield", "", [4.813, 4.940, 3.615]),
    (KANSAS, {"case": "KSAS8101 3", **OBSERVED}, "yield", "", [4.521]),
    (KANSAS, {}, "days to anthesis", "", [217] * 18),
    (KANSAS, {}, "days to maturity", "", [250] * 18),
    ("dssat_csv", {"case": "KSAS8101 3"}, "lai", "1982-05-21", [2.33424115]),
    ("dssat_csv", {"case": "KSAS8101 3"}, "biomass", "1982-05-21", [5.939]),
    ("dssat_csv", {"case": "KSAS8101 1", "model": "CSCER048"}, "yield", "", [2.417]),
    (DAILY_APSIM, N160, "lai", "1992-09-01", [5.507]),
    (DAILY_APSIM, N160, "biomass", "1992-09-01", [5.5218]),
    (DAILY_APSIM, N160, "yield", "1992-10-30", [5.6008]),
    ("apsim_classic/wheat_aps6", {"case": "Wheat_APS6_N000", **OBSERVED}, "yield", "", [0.8593]),
    (*MAIZE, "Yield (APSIM NG)", "", [8156.438]),
    (*MAIZE, "yield", "", [8.15644]),
    (SC, SC_CASE, "lai", "2006-05-15", [1.91582]),
    (SC, SC_CASE, "biomass", "2006-05-15", [7.32015]),
    (SC, SC_CASE | OBSERVED, "lai", "2006-05-15", [0.955]),
    (SC, SC_CASE | OBSERVED, "biomass", "2006-05-15", [7.165]),
    (SC, SC_CASE | OBSERVED, "yield", "2006-05-15", []),
    (SC, SC_CASE | OBSERVED, "yield", "2006-07-04", [3.825]),
    (NIORO, {"case": "NIORO001_1"}, "yield", "", [0.587635193, 0.672]),
    (NIORO, {"case": "NIORO001_1", **OBSERVED}, "yield", "", [0.8]),
    (HSC, {"model": "AE", "case": "14C"}, "yield", "", [7.44]),
    (HSC, {"model": "AE", "case": "14C"}, "days to anthesis", "",
     [days("2008-12-01", "2009-03-22")]),
    (HSC, {"model": "AE", "case": "11C"}, "yield", "", [2.16]),
    (HSC, {"model": "AE", "case": "11C"}, "days to anthesis", "", []),
    ("agmip_templates/cal2_results_numerical_MONICA.txt",
     {"case": "1"}, "days to BBCH30", "", [days("2011-11-10", "2012-03-29")]),
    (NPK, {}, "lai", "1976-05-30", [1.019234603]),
    (NPK, {}, "dvs", "1976-08-03", [2]),
    (NPK, {}, "yield", "1976-08-03", [1.247998106]),
    ("pcse_wofost/wofost_results.xls", {}, "lai", "2000-04-09", [4.80445]),
    ("aquacrop/OttawaPRMday.OUT", {}, "biomass", "2014-07-13", [4.792]),
    ("aquacrop/OttawaPRMday.OUT", {}, "yield", "2014-07-13", [4.633]),
    ("aquacrop/OttawaPRMseason.OUT", {"case": "Ottawa 2015"}, "yield", "", [11.943]),
    ("monica/min-out-monica.csv", {}, "lai", "1992-06-15", [4.9236]),
    ("monica/min-out-monica.csv", {}, "biomass", "1992-06-15", [12.0382]),
    ("monica/min-out-monica.csv", {"case": "min-out-monica 1992"}, "yield", "", [5.0099]),
    ("monica/min-out-monica.csv",
     {"case": "min-out-monica 1992"}, "days to harvest", "", [days("1991-09-23", "1992-07-27")]),
    (FORST, {}, "lai", "2016-01-02", [0.1511448680541]),
    (FORST, {}, "bbch", "2016-01-02", [22.9491949085]),
    (FORST, {}, "biomass", "2016-01-02", [0.07123539060253]),
]
# fmt: on
REFUSED = {
    "AMIE_template_MarcicopaWheatFACE_daily_output.txt": "not been filled in",
    "AMIE_template_MarcicopaWheatFACE_summary_output.txt": "not been filled in",
    "simulations_template.txt": "not been filled in",
    "cal_4_obs_French_units.csv": "explains the columns",
    "apsimx_WheatRye_empty.db": "no tables",
    "BabylonstorenTreemix_1_1_0_0_leachn_plant_measurement.xno": "an input to Expert-N",
    "empty.obs": "no rows",
}


@pytest.fixture(scope="module")
def real(reference, convert):
    @functools.cache
    def read(files):
        names = [files] if isinstance(files, str) else files
        return convert(*((reference / "native" / name).resolve() for name in names))

    return read


@pytest.mark.parametrize(("files", "labels", "variable", "date", "expected"), SPOTS)
def test_spot_value(real, files, labels, variable, date, expected):
    assert real(files).values(variable, date, **labels) == expected


def test_every_file_imports_or_is_refused_for_its_reason(reference, convert):
    refusals = {}
    for file in sorted(path for path in (reference / "native").rglob("*") if path.is_file()):
        try:
            assert len(convert(file).rows)
        except StookError as error:
            refusals[file.name] = str(error)
    assert refusals.keys() == REFUSED.keys()
    assert all(REFUSED[name] in message for name, message in refusals.items())


def test_a_treatments_name_keeps_its_blanks(real):
    assert real("dssat/v45_acmo").study.cases["treatment"].iloc[0] == "RAINFED LOW NITROGEN"


def test_glue_has_ten_members_in_twenty_cases(real):
    result = real("dssat/glue_cassava")
    assert result.study.manifest.models == {"CSYCA048": 1, "CSYCA048 GLUE": 10}
    assert len(result.cases) == 20


def test_kansas_is_three_models_in_six_observed_cases(real):
    result = real(KANSAS)
    assert result.study.manifest.models == {"CSCER048": 1, "CSCRP048": 1, "WHAPS048": 1}
    assert result.cases == [f"KSAS8101 {number}" for number in range(1, 7)]
    assert len(result.study.observations_of("yield")) == 6 + 78
    stages = result.rows.query("variable == 'zadoks' and date == '1982-05-21'")["value"]
    assert len(stages) == 18
    assert stages.between(55, 70).all()


def test_the_raw_agmip_files_agree_with_their_tidy_copy(real, reference):
    rows, keys = real(HSC).rows, ["model", "case", "variable"]
    tidy = pd.concat(
        [
            pd.read_csv(reference / "agmip-hsc" / "simulations.csv"),
            pd.read_csv(reference / "agmip-hsc" / "observations.csv").assign(model="observed"),
        ]
    ).set_index(keys)
    found = rows.set_index(keys).loc[tidy.index]
    assert found["value"].tolist() == pytest.approx(tidy["value"].tolist())
    assert found["sd"].tolist() == pytest.approx(tidy["sd"].tolist(), nan_ok=True)
    assert len(real(HSC).study.models) == 30 + 15


def test_aquacrops_own_statistics_come_back(real):
    rows = real(("aquacrop/Ottawa.OBS", "aquacrop/OttawaPRMday.OUT")).rows
    season = rows.query("variable == 'biomass' and '2014' < date < '2015'")
    pairs = season.pivot(index="date", columns="model", values="value").dropna()
    indices = fit_indices(pairs["AquaCrop"].to_numpy(), pairs["observed"].to_numpy())
    assert len(pairs) == 15
    for index, expected in {"rmse": 0.9774, "ef": 0.8377, "d": 0.9612}.items():
        assert math.isclose(indices[index], expected, abs_tol=5e-5)
