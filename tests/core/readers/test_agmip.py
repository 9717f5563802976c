import pytest


def test_acmo_files_share_their_observations(convert, samples):
    result = convert(samples / "acmo")
    assert result.values("yield", model="APSIM") == [1.6205, 1.10525]
    assert result.values("days to anthesis", model="DSSAT") == [55, 56]
    assert result.observed("yield", case="FARM01_1") == [1.5]
    assert ["DSSAT FARM03_1" in run for run in result.report.failed] == [True]


def test_acmo_climates_are_cases_and_never_members(convert, edited):
    folder = edited("acmo")
    (folder / "future.csv").write_text(
        (folder / "ACMO_one.csv").read_text().replace("0XFX", "IEFA")
    )
    result = convert(folder)
    assert result.study.manifest.models == {"APSIM": 1, "DSSAT": 1}
    assert result.cases == ["FARM01_1 0XFX", "FARM01_1 IEFA", "FARM02_1 0XFX", "FARM02_1 IEFA"]


def test_acmo_saved_by_a_spreadsheet_gives_the_same(convert, edited, samples):
    saved = {",": ";", ".5": ",5", "2010-06-20": "20.06.2010", "2010-06-25": "25.06.2010"}
    assert convert(edited("acmo", ACMO_one=saved)).rows.equals(convert(samples / "acmo").rows)


def test_a_version_is_a_model_and_an_ensemble_statistic_is_not(convert, samples):
    result = convert(samples / "agmip_wheat")
    assert result.study.manifest.models == {"XA": 1, "XA Improved": 1, "XB": 1}
    assert result.values("days to anthesis", case="3C") == [110, 114]
    assert result.observed("days to anthesis", case="3C") == [112]
    assert result.observed("HI") == [42]
    assert result.study.observations_of("yield")["sd"].tolist() == [0.4]


def test_a_filled_template_is_read_by_its_codes(convert, samples):
    result = convert(samples / "agmip_template")
    assert result.values("yield", "1995-04-02", model="FW XA", case="7") == [1.35]
    assert result.values("lai", "1995-04-01") == [3.5]
    assert result.values("zadoks", "1995-04-01") == [71]


def test_a_blank_template_is_refused(convert, edited):
    with pytest.raises(ValueError, match="not been filled in"):
        convert(edited("agmip_template", daily={"3.5\t1200\t71": "na\tna\tna", "1350": "na"}))


def test_calibration_harvests_match_whatever_their_dates(convert, samples):
    result = convert(samples / "agmip_calibration")
    assert not result.report.unmatched
    assert result.values("yield", model="XA") == [8.01]
    assert result.observed("yield") == [7.805]
    assert result.observed("biomass", "2016-04-02") == [2.105]
    assert result.values("days to BBCH30") == [188]
    assert result.observed("days to maturity") == [274]
    assert result.observed("ProteinContentGrain") == []


def test_text_in_a_known_variable_is_refused_even_in_the_only_row(convert, edited):
    with pytest.raises(ValueError, match='row 2, column "max_yield": "about 6" is not a number'):
        convert(edited("agmip_wheat", end_of_season={"6.3": "about 6"}))
