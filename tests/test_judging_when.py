"""The part of the season that Fit and Ensemble judge on, and models that lack some of it."""

import numpy as np
import pandas as pd
import pytest

from stook.core import StookError, judge_models, weigh_models
from stook.core.importing.study import Inputs
from stook.core.workspace.studies import import_into
from stook.pages import ensemble, fit

DAYS = pd.date_range("2020-04-01", periods=90)
GROWTH = np.clip((np.arange(90) - 10) / 70, 0, 1)


def daily(variable="yield", cases=8):
    """Runs with no undated value. "Course" is right until day 60, and "Harvest" after it."""
    late = np.arange(90) > 60
    factors = {"Course": np.where(late, 1.3, 1), "Harvest": np.where(late, 1.02, 0.2)}
    return pd.concat(
        pd.DataFrame({"model": model, "case": c, "date": DAYS, "value": (4 + c) * GROWTH * factor})
        for model, factor in factors.items()
        for c in range(cases)
    ).assign(variable=variable)


def sampled(days, variable="yield", cases=5):
    """A day of None is the harvest, with no date."""
    rows = [
        (c, None if day is None else DAYS[day], (4 + c) * GROWTH[-1 if day is None else day])
        for c in range(cases)
        for day in days
    ]
    return pd.DataFrame(rows, columns=["case", "date", "value"]).assign(variable=variable)


@pytest.fixture
def stored(workspace, tmp_path):
    def store(simulations, observations):
        simulations.to_csv(tmp_path / "runs.csv", index=False)
        observations.to_csv(tmp_path / "seen.csv", index=False)
        import_into(workspace, Inputs([tmp_path / "runs.csv"], [tmp_path / "seen.csv"]), "Trial")
        return workspace

    return store


def findings(view):
    return " ".join([*view.by_id["findings"].sentences, *view.by_id["findings"].more])


@pytest.mark.parametrize("harvest", [None, 85])
def test_what_accumulates_is_judged_on_its_harvest_with_or_without_a_date(harvest):
    files = daily(), sampled([40, 45, 50, 55, 60, harvest])
    with pytest.warns(UserWarning, match=r"judged at the end of the season.*\(25\)"):
        table = judge_models(*files).set_index("model")
    assert (table["rmse"].idxmin(), set(table["n"]), set(table["when"])) == (
        "Harvest",
        {5},
        {"end"},
    )
    pooled = judge_models(*files, when="all").set_index("model")["rmse"]
    assert pooled["Course"] < pooled["Harvest"]
    for when, best in (("end", "Harvest"), ("middle", "Course")):
        weights = weigh_models(*files, variable="yield", method="stacking", when=when)
        assert weights.set_index("model")["weight"].idxmax() == best


@pytest.mark.parametrize(
    ("variable", "days", "cases"),
    [("yield", [40, 70], 5), ("yield", [40, 85], 1), ("lai", [40, 85], 5), ("stage", [40, 85], 5)],
)
def test_all_dates_count_where_the_end_is_unobserved_or_says_little(variable, days, cases):
    table = judge_models(daily(variable), sampled(days, variable, cases))
    assert (set(table["when"]), set(table["n"])) == ({"all"}, {2 * cases})


def test_daily_runs_predict_the_harvest_of_unobserved_cases(stored, show):
    files = daily(), sampled([None])
    table = weigh_models(*files, variable="yield", show="prediction")
    ends = table[table["date"] == ""]
    assert ends["observed"].isna().tolist() == [False] * 5 + [True] * 3
    assert ends["mean"].tolist() == pytest.approx(range(4, 12), rel=0.1)
    assert set(ends["method"]) == {"calibrated"}
    assert set(table["method"][table["date"] != ""]) == {"equal"}  # harvests don't correct days
    assert len(show(ensemble.PAGE, stored(*files)).by_id["prediction"].numbers()) == 8
    unobserved = weigh_models(daily(), variable="yield", show="prediction").query("date == ''")
    assert unobserved["mean"].tolist() == pytest.approx(np.arange(4, 12) * 1.16)


def test_a_calibration_covers_its_own_part_of_the_season_and_spares_bare_soil():
    files = daily(), sampled([15, 25, 45, None])
    table = weigh_models(*files, variable="yield", show="prediction", when="early")
    case = table[table["case"] == "7"]
    assert (case["method"] == "calibrated").tolist() == [True] * 30 + [False] * 61
    assert not case[["mean", "q95"]][:11].any(axis=None)


@pytest.mark.parametrize("page", [fit.PAGE, ensemble.PAGE], ids=lambda page: page.path)
def test_both_pages_have_a_when_control(stored, show, page):
    workspace = stored(daily(), sampled([20, 45, 50, None]))
    usual, middle = show(page, workspace), show(page, workspace, "when=middle")
    assert (usual.values["when"], show(page, workspace, "when=late").values["when"]) == ("end",) * 2
    assert "at the end of the season; use When for the other 15 observations" in findings(usual)
    chart = middle.by_id["scatter" if page is fit.PAGE else "skill"]
    assert chart.caption == "yield in the middle of the season: 10 observations in 5 cases."


def test_a_part_with_no_observation_is_refused():
    files = daily(), sampled([45, None])
    with pytest.raises(StookError, match='No observation of "yield" early in the season'):
        judge_models(*files, when="early")
    with pytest.raises(StookError, match='No observation of "yield" early in the season'):
        weigh_models(*files, variable="yield", when="early")
    with pytest.raises(StookError, match='"harvest" is not one of'):
        judge_models(*files, when="harvest")


@pytest.mark.parametrize("days", [[44, 45, 46], [42, 45, 46]])
def test_a_weekly_model_is_named_and_thins_nobody_else(stored, show, days):
    runs, seen = daily("lai"), sampled(days, "lai")
    weekly = runs[(runs["model"] == "Course") & runs["date"].isin(DAYS[::7])].assign(model="Weekly")
    with pytest.warns(UserWarning, match='Set aside with no weight.*"Weekly"'):
        skill = weigh_models(pd.concat([runs, weekly]), seen, variable="lai", show="skill")
    pd.testing.assert_frame_equal(skill, weigh_models(runs, seen, variable="lai", show="skill"))
    said = findings(show(fit.PAGE, stored(pd.concat([runs, weekly]), seen)))
    assert said.startswith("Course is the closest")
    assert "Weekly" in said


def test_kansas_is_advised_by_its_harvests(stook, reference):
    kansas = reference / "native/dssat/kansas_three_models", "--variable", "yield"
    result = stook("weights", *kansas, "--show", "subsets")
    assert result.table()["models"][1] == "CSCER048; WHAPS048"
    assert "Keep all 3" in result.err
    assert set(stook("fit", *kansas).table()["n"]) == {6}
    assert set(stook("fit", *kansas, "--when", "all").table()["n"]) == {84}


def test_potato_has_an_early_a_middle_and_a_late_part(stook, reference):
    folder = reference / "potato"
    files = "fit", folder / "simulations.csv", "--observations", folder / "observations.csv"
    table = stook(*files, "--by", "part of season").table().query("model == 'case 1'")
    assert table["group"].tolist() == ["early", "middle", "late"]
    assert table["me"].tolist() == pytest.approx([200, 0, -200], abs=1e-9)
    assert stook(*files, "--when", "late").table()["me"][0] == pytest.approx(-200)
