"""Under each operation, a study equals the table that pandas cuts or transforms by hand."""

import pickle

import numpy as np
import pandas as pd
import pytest
from designed import assert_same_rows, crossed, observed_rows, rows_of, study_of

from stook.core.compute import codec
from stook.core.energy.comparison import compare
from stook.core.energy.distances import ComparisonSpec
from stook.core.model.block import END, Variable
from stook.core.model.errors import StookError
from stook.core.model.studies.operations import Operations
from stook.core.storage.study_files import writing
from stook.core.storage.views import spread

FACTORS = ["year", "scenario", "site"]
KEYS = [*FACTORS, "model", "member"]
SITES = ["Ulm", "Pusa, north", "007"]
TRAITS = pd.DataFrame({"family": ["x", "x", "y"]}, ["A", "B", "C"])


@pytest.fixture(autouse=True)
def many_parts(monkeypatch):
    monkeypatch.setattr(writing, "PART_VALUES", 40)
    monkeypatch.setattr(spread, "PART_VALUES", 90)


@pytest.fixture
def runs():
    """The past has the years 2000 to 2003, "mild" has two of those and two more, "hot" none."""
    rows = crossed(
        model="ABC", member="12", scenario=["past", "mild", "hot"], site=SITES, year=range(4)
    )
    rows["year"] += rows["scenario"].map({"past": 2000, "mild": 2002, "hot": 2050})
    rows["heat"] = rows["scenario"].map({"past": 18, "mild": 22, "hot": 26}) + rows["year"] % 4
    rows = rows.query("model != 'C' or member == '1'")
    rows = rows.query("model != 'B' or year != 2002 or scenario != 'past'")
    return rows.sample(frac=0.93, random_state=1)


@pytest.fixture
def seen(runs):
    return runs.query("model == 'A' and year < 2050")[[*FACTORS, "value"]].eval("value = value / 2")


@pytest.fixture
def study(tmp_path, runs, seen):
    return study_of(tmp_path / "whole", runs, FACTORS, seen, ["heat"], models=TRAITS)


def under(study, *where, over=(), baseline=None):
    return study.under(Operations.parse(where, over, baseline))


def changes(rows, by):
    base, rows = rows.query("scenario == 'past'"), rows.query("scenario != 'past'")
    same, any_year = (
        rows.join(base.groupby(keys)["value"].mean().rename("base"), on=keys)["base"]
        for keys in ([*by, "year"], by)
    )
    return rows.assign(value=rows["value"] - same.fillna(any_year), base=same.fillna(any_year))


def as_members(rows):
    return rows.assign(member=rows["year"].astype(str) + " " + rows["member"])


def assert_same_distances(view, by_hand):
    ours, theirs = (
        compare(each, ComparisonSpec(("yield",), "end", each.models)).pooled()
        for each in (view, by_hand)
    )
    assert ours.names == theirs.names
    for name in ("distance", "low", "high", "members"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6)


@pytest.mark.parametrize(
    ("where", "query"),
    [
        (["scenario=hot"], "scenario == 'hot'"),
        (['Site = ulm,"Pusa, north"', "year<=2003"], "site != '007' and year <= 2003"),
        (["site=Pusa, north"], "site == 'Pusa, north'"),
        (["site!=007", "heat>=24"], "site != '007' and heat >= 24"),
        (["year=2001..2004"], "2001 <= year <= 2004"),
        (["year=2051..2001"], "year >= 2051 or year <= 2001"),
        (["year=2003.0", "family=x"], "year == 2003 and model != 'C'"),
        (
            ["model=A,C", "case=2003 mild 007"],
            "model != 'B' and year == 2003 and heat > 22 and site == '007'",
        ),
    ],
)
def test_a_filter_equals_a_table_cut_by_hand(tmp_path, study, runs, seen, where, query):
    view, cut = under(study, *where), runs.query(query)
    by_hand = study_of(tmp_path / "cut", cut, FACTORS, seen, ["heat"])
    assert_same_rows(rows_of(view), cut, KEYS)
    assert view.cases.sort_index().equals(by_hand.cases.sort_index())
    assert view.design.levels("site") == by_hand.design.levels("site")
    assert_same_distances(view, by_hand)


def test_spreading_equals_a_table_with_the_year_as_member(tmp_path, study, runs, seen):
    view = under(study, over=["year"])
    by_hand = study_of(tmp_path / "hand", as_members(runs), FACTORS[1:], seen.drop(columns="year"))
    assert_same_rows(rows_of(view), as_members(runs), KEYS[1:])
    assert_same_rows(observed_rows(view), seen, FACTORS[1:])
    heat = runs.drop_duplicates(FACTORS).query("scenario == 'hot' and site == 'Ulm'")["heat"]
    assert view.cases.loc["hot Ulm", "heat"] == heat.mean()
    spec = ComparisonSpec(("yield",), "end", view.models)
    np.testing.assert_allclose(*(compare(s, spec).pooled().distance for s in (view, by_hand)))


def test_a_change_is_from_the_same_year_or_else_from_the_mean_of_years(tmp_path, study, runs, seen):
    view, expected = under(study, baseline="scenario=past"), changes(runs, ["model", "site"])
    assert_same_rows(rows_of(view), expected, KEYS)
    assert_same_rows(rows_of(view.baselines()), expected.assign(value=expected["base"]), KEYS)
    assert_same_rows(observed_rows(view), changes(seen, ["site"]), FACTORS)
    assert_same_distances(
        view, study_of(tmp_path / "h", expected, FACTORS, changes(seen, ["site"]))
    )


def test_no_filter_removes_the_baseline_and_all_three_combine(study, runs):
    view = under(study, "heat>=25", "family=x", over=["year"], baseline="scenario=past")
    expected = changes(runs, ["model", "site"]).query("heat >= 25 and model != 'C'")
    assert_same_rows(rows_of(view), as_members(expected), KEYS[1:])
    in_steps = under(
        under(under(study, "heat>=25", "family=x"), over=["year"]), baseline="scenario=past"
    )
    assert in_steps.digest == view.digest


def test_a_factor_that_restates_the_scenario_takes_no_part_in_matching(tmp_path, runs):
    runs = runs.query("scenario != 'mild'").eval("late = year > 2020").eval("co2 = heat * 20")
    view = under(study_of(tmp_path, runs, [*FACTORS, "late", "co2"]), baseline="scenario=past")
    assert_same_rows(rows_of(view), changes(runs, ["model", "site"]), KEYS)


def test_cases_without_a_baseline_are_left_out_and_counted(tmp_path, runs):
    runs = runs.query("scenario != 'past' or site != 'Ulm'")
    view = under(study_of(tmp_path, runs, FACTORS), baseline="scenario=past")
    assert_same_rows(rows_of(view), changes(runs, ["model", "site"]), KEYS)
    assert view.notes[0].startswith("8 of 24 cases are left out for want of a baseline")


def test_the_baselines_error_adds_to_an_observed_change(tmp_path):
    runs = crossed(model="A", n=[0, 80])
    seen = pd.DataFrame({"n": [0, 80], "value": [2, 5], "sd": [0.3, 0.4]})
    view = under(study_of(tmp_path, runs, ["n"], seen), baseline="n=0")
    assert observed_rows(view)[["n", "value", "sd"]].to_numpy().tolist() == [[80, 3, 0.5]]


def daily(tmp_path, name, rule, seasons, seen=None):
    """One model's values by year and scenario, from 1 May on."""
    rows = pd.DataFrame(
        ("A", year, scenario, np.datetime64(f"{year}-05-01").astype(int) + day, value)
        for (year, scenario), values in seasons.items()
        for day, value in enumerate(values)
    ).set_axis(["model", "year", "scenario", "time", "value"], axis=1)
    variable = Variable(name, "", "date", False, rule)
    return study_of(tmp_path, rows, ["year", "scenario"], seen, variable=variable)


@pytest.mark.parametrize(
    ("rule", "longer", "shorter"),
    [("keep", [0, 1, 3, 4], [3, 1]), ("zero", [0, 1, 5, 9], [3]), (None, [0, 1, 1, np.nan], [3])],
)
def test_daily_changes_go_by_the_day_of_the_season(tmp_path, rule, longer, shorter):
    seasons = {(2000, "past"): [1, 2], (2001, "past"): [3, 4, 8]}
    seasons |= {(2050, "hot"): [2, 4, 8 if rule == "keep" else 9, 9], (2051, "hot"): [5]}
    view = under(daily(tmp_path, "x", rule, seasons), baseline="scenario=past")
    np.testing.assert_array_equal(view.block("x", "2050 hot").values.ravel(), longer)
    assert view.block("x", "2051 hot").values.ravel().tolist() == [3, 0][: len(shorter)]


def test_spread_years_meet_on_the_day_of_the_season_but_one_calendar_stays(tmp_path):
    seasons = {(2000, "a"): [1, 2], (2001, "a"): [3, 4, 8], (2000, "b"): [5], (2001, "b"): [6]}
    day = np.datetime64("2001-05-02").astype(int)
    seen = pd.DataFrame({"year": 2001, "scenario": "a", "time": [day, END], "value": 7.0})
    study = daily(tmp_path, "x", "keep", seasons, seen)
    years, scenarios = under(study, over=["year"]), under(study, over=["scenario"])
    assert (years.variable("x").clock, scenarios.variable("x").clock) == ("days", "date")
    assert years.block("x", "a").times.tolist() == [0, 1, 2, END]
    assert years.block("x", "a").values.tolist() == [[1, 3], [2, 4], [2, 8], [2, 8]]
    assert years.observations["time"].tolist() == [1, END]
    assert scenarios.block("x", "2001").times[1] == day


def test_parameters_follow_their_members(tmp_path, runs):
    members = pd.DataFrame({"model": ["A", "A", "C"], "member": list("121"), "rue": [1, 2, 3]})
    study = study_of(tmp_path, runs, FACTORS, members=members)
    view = under(study, "model=A", "scenario=hot", over=["year"])
    rue = view.design.members.set_index("member")["rue"]
    assert set(rows_of(view)["member"]) == set(rue.index)
    assert rue[["2050 1", "2053 2"]].tolist() == [1, 2]


def test_a_view_of_some_cases_is_a_view_of_those_that_are_left(study, runs):
    view = under(study, baseline="scenario=past")
    some = view.only((view.design.cases["site"] != "Ulm").to_numpy())
    fewer = some.only((some.cases["year"] < 2052).to_numpy())
    expected = changes(runs, ["model", "site"]).query("site != 'Ulm' and year < 2052")
    assert_same_rows(rows_of(fewer), expected, KEYS)
    assert len({study.digest, view.digest, some.digest, fewer.digest, view.baselines().digest}) == 5


def test_a_view_travels_as_its_place_and_operations(study):
    view = under(study, "site=Ulm", over=["year"], baseline="scenario=past")
    rows = rows_of(view)
    assert len(pickle.dumps(view)) < 2000
    for copy in (pickle.loads(pickle.dumps(view)), codec.unpack(codec.pack(view))):
        assert (copy, copy.whole) == (view, study)
        assert rows_of(copy).equals(rows)


def test_labels_keep_what_the_factors_dont_say(make_study, tmp_path):
    labels = [f"Ulm {year} {dose}" for year in (2001, 2002) for dose in ("N0", "N80")]
    years = pd.DataFrame({"year": pd.Categorical([2001, 2001, 2002, 2002])}, labels)
    study = make_study({"x": {c: {"A": [2**i]} for i, c in enumerate(labels)}}, cases=years)
    assert under(study, over=["year"]).block("x", "Ulm N80").values.tolist() == [[2, 8]]
    assert under(study, baseline="year=2001").block("x", labels[3]).values.tolist() == [[6]]


@pytest.mark.parametrize(
    ("operations", "message"),
    [
        (Operations.parse(["soil=clay"]), 'no "soil".*factors "year", "scenario", "site".*"heat"'),
        (Operations.parse(["scenario=cold"]), 'no level "cold". It has "hot", "mild", "past"'),
        (Operations.parse(["site>Ulm"]), '"Ulm" is not a number'),
        (Operations.parse(["scenario>1"]), "no order"),
        (
            Operations.parse(["scenario=hot", "year<2010"]),
            "no case where scenario is hot and year <",
        ),
        (Operations.parse(["family=x", "model=C"]), "no model where"),
        (Operations.parse([], ["heat"]), '"heat" is a covariate, not a factor. The factors are'),
        (Operations.parse(["scenario=past"], [], "scenario=past"), "no change to show"),
        (Operations.parse([], [], "scenario=now"), 'no level "now"'),
    ],
)
def test_what_cannot_be_done_is_refused_with_what_there_is(study, operations, message):
    with pytest.raises(StookError, match=message):
        study.under(operations)


def test_a_condition_needs_a_name_a_relation_and_a_value():
    with pytest.raises(StookError, match="like scenario=ssp585"):
        Operations.parse(["ssp585"])
