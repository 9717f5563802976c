import datetime as dt

import pytest


@pytest.fixture(scope="module")
def plots(convert, samples):
    return convert(samples / "stics")


def test_a_usm_pairs_its_files_by_name(plots):
    assert plots.values("lai", "2004-01-01", case="oats") == [0.45]
    assert plots.study.observations[["variable", "value"]].to_numpy().tolist() in (
        [["lai", 0.5], ["biomass", 8.25]],
        [["biomass", 8.25], ["lai", 0.5]],
    )
    assert plots.study.observations_of("lai")["sd"].tolist() == [0.05]


def test_stage_days_run_on_past_the_end_of_the_year(plots):
    expected = (dt.date(2004, 5, 20) - dt.date(1970, 1, 1)).days
    assert plots.values("anthesis date", case="oats") == [expected]


def test_a_report_ends_with_its_last_stage_and_zero_is_no_day(plots):
    assert plots.values("yield", case="rye") == [6.1]
    assert plots.values("biomass", "2004-03-30") == [0.9]
    assert plots.values("days to anthesis") == [220]
    assert plots.values("days to maturity") == [285, 70]


@pytest.mark.parametrize(
    ("files", "cases"),
    [(["mod_spea.sti"], ["pea"]), (["mod_spmix.sti", "mod_samix.sti"], ["mixa", "mixp"])],
)
def test_only_an_intercrop_has_a_letter_for_its_plant(convert, samples, tmp_path, files, cases):
    for name in files:
        (tmp_path / name).write_bytes((samples / "stics" / "mod_soats.sti").read_bytes())
    assert convert(tmp_path).cases == cases


def test_renamed_files_are_told_apart_by_their_content(convert, samples, tmp_path):
    days = (dt.date(2004, 1, 1) + dt.timedelta(n) for n in range(200))
    rows = "".join(f"{day.year};{day.month};{day.day};{day:%j};1.5\n" for day in days)
    (tmp_path / "oats.txt").write_text(f"ian;mo;jo;jul;lai(n)\n{rows}")
    (tmp_path / "oats.csv").write_bytes((samples / "stics" / "oats.obs").read_bytes())
    result = convert(tmp_path)
    assert result.values("lai", "2004-01-01", case="oats") == [1.5]
    assert result.observed("lai", "2004-01-01", case="oats") == [0.5]


def test_one_decimal_comma_among_points_makes_no_thousands(convert, tmp_path):
    rows = "ian;mo;jo;jul;lai(n);masec(n)\n2020;5;1;122;1.234;0.5\n2020;6;1;153;3,5;2.345\n"
    (tmp_path / "plot.obs").write_text(rows)
    field = convert(tmp_path / "plot.obs")
    assert field.observed("lai", "2020-05-01") == [1.234]
    assert field.observed("lai", "2020-06-01") == [3.5]
    assert field.observed("biomass", "2020-06-01") == [2.345]
