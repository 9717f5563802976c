import pytest


@pytest.fixture(scope="module")
def farm(convert, samples):
    return convert(samples / "aquacrop")


def test_a_projects_files_are_one_case(farm):
    assert farm.cases == ["Farm"]
    assert farm.values("yield", "2018-07-01") == [3.5]
    assert farm.values("yield") == [6.75]


def test_names_may_hold_blanks_and_repeat(farm):
    assert farm.values("WC 2", "2018-06-30") == [27.5]
    assert farm.values("Tr", "2018-06-30") == [4.5]
    assert farm.study.variables["Tr"].unit == "mm"


def test_minus_nine_is_missing_unless_it_is_a_temperature(farm):
    assert farm.values("Tr", "2018-07-01") == []
    assert farm.values("WC 2", "2018-07-01") == []
    assert farm.values("Tmin", "2018-06-30") == [-9]


def test_field_days_count_from_the_date_in_the_header(farm):
    assert farm.observed("biomass", "2018-06-30") == [9.1]
    assert farm.study.observations_of("canopy cover")["sd"].tolist() == [2.5]
    assert len(farm.study.observations) == 2


def test_runs_over_the_same_days_are_cases(convert, samples, tmp_path):
    banner, run = (samples / "aquacrop" / "FarmPRMday.OUT").read_text().split("\n", 1)
    (tmp_path / "FarmPRMday.OUT").write_text(f"{banner}\n{run}{run.replace('3.500', '3.900')}")
    assert convert(tmp_path).values("yield", "2018-07-01", case="Farm run 2") == [3.9]


def test_a_legend_below_the_table_is_passed_over(convert, samples, tmp_path):
    table = (samples / "aquacrop" / "FarmPRMday.OUT").read_text()
    (tmp_path / "FarmCrop.OUT").write_text(f"{table}\nLegend\n  DAP   Days after planting\n")
    assert convert(tmp_path).values("yield", "2018-07-01") == [3.5]
