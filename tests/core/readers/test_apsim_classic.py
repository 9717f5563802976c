import pytest


@pytest.fixture(scope="module")
def farm(convert, samples):
    return convert(samples / "apsim")


def test_dates_are_day_first_even_when_none_shows_it(farm):
    assert farm.values("lai", "2010-11-01") == [2.5]
    assert farm.observed("lai", "2010-11-01", case="North") == [2.4]


def test_the_zeros_after_harvest_are_not_the_seasons_yield(farm):
    assert farm.values("yield", "2010-11-03") == [0]
    assert farm.values("yield", case="North") == [4.2005]


def test_a_harvest_report_gives_a_case_a_season_with_no_dates(farm):
    assert farm.values("yield", case="South 2011") == [2.8025]
    assert farm.values("days to anthesis") == [130, 121]


def test_its_stage_is_kept_apart_from_any_other(farm):
    assert "stage" not in farm.study.variables
    assert farm.values("stage (APSIM)", "2010-11-02") == [9]


def test_repeated_observations_are_replicates(farm):
    assert farm.observed("biomass", "2010-11-01", case="North") == [8.805, 9.005]
    assert any("replicate" in note for note in farm.report.notes)


def test_a_misnamed_case_is_listed_with_the_nearest(farm):
    assert [(u.name, u.nearest[0]) for u in farm.report.unmatched] == [("Nroth", "North")]


def test_question_marks_are_missing_and_decimal_commas_are_numbers(convert, edited, farm):
    commas = convert(edited("apsim", daily={".": ","}))
    assert commas.rows.equals(farm.rows)
    assert commas.rows.query("variable == 'sw(1)'")["value"].tolist() == [0.31, 0.29]


def test_a_last_line_with_no_end_is_read_if_it_is_whole(convert, edited, farm):
    folder = edited("apsim", daily={"0.290\n": "0.290"}, harvests={"09-01\n": "09-01"})
    assert convert(folder).rows.equals(farm.rows)


def test_a_variable_may_be_named_by_its_whole_path(convert, tmp_path):
    lines = ("Date paddock.wheat.yield", "(dd/mm/yyyy) (kg/ha)", "10/10/2001 3500.0", "")
    (tmp_path / "farm.out").write_text("\n".join(("ApsimVersion = 7.8", "Title = Farm", *lines)))
    assert convert(tmp_path).values("yield") == [3.5]
