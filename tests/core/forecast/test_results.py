from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scoringrules
import statsmodels.api as sm

from stook.core.forecast import Forecast, Options, forecast, hindcast
from stook.core.forecast.methods.iccyf.predictors import indices_of
from stook.core.forecast.validation import compare
from stook.core.model.panels.panel import name_predictors

TREND = Options("trend")


def test_the_trend_gives_the_textbook_prediction_interval(simulate):
    panel, regions = simulate(regions=3, years=10)
    table = forecast(panel, regions, 2000, replace(TREND, draws=20_000)).table()
    for r in range(3):
        line = sm.OLS(panel.yields[:-1, r], sm.add_constant(panel.years[:-1])).fit()
        expected = line.get_prediction([1, 2000]).summary_frame(alpha=0.2).iloc[0]
        assert table["mean"][r] == pytest.approx(expected["mean"], abs=1)
        half_width = expected["obs_ci_upper"] - expected["mean"]
        assert table["q90"][r] - table["mean"][r] == pytest.approx(half_width, rel=0.04)


def test_scores_agree_with_their_definitions(simulate):
    panel, regions = simulate(regions=3, years=16)
    years = (2003, 2004, 2005, 2006)
    result, line = (hindcast(panel, regions, years, o) for o in (Options(draws=200), TREND))
    draws = np.hstack([f.draws for f in result.forecasts]).astype(float)
    observed = panel.yields[-4:].ravel()
    error = draws.mean(axis=0) - observed
    low, high = np.quantile(draws, [0.1, 0.9], axis=0)
    expected = {
        "n": 12,
        "rmse": np.sqrt(np.mean(error**2)),
        "bias": error.mean(),
        "mape": 100 * np.mean(np.abs(error) / observed),
        "crps": scoringrules.crps_ensemble(
            observed, draws.T, estimator="nrg", backend="numpy"
        ).mean(),
        "coverage80": 100 * np.mean((low < observed) & (observed < high)),
        "skill": 1 - np.mean(error**2) / line.scores()["rmse"][0] ** 2,
    }
    assert result.scores().iloc[0][list(expected)].to_dict() == pytest.approx(expected)
    by_year = result.scores("year").set_index("year")["bias"]
    assert by_year[2004] == pytest.approx(error[3:6].mean())

    rival = pd.DataFrame({"region": ["R1", "R9"], "year": 2003, "predicted": observed[1] + 70})
    beside = result.scores(rival=rival).iloc[0]
    assert beside[["n", "rmse", "rival_rmse"]].tolist() == pytest.approx([1, abs(error[1]), 70])


def harvest(areas=(100, 300, 600), observed=(1000, 2000, 3000)):
    """Two draws, in which the first two regions move against each other."""
    draws = np.array([[1300.0, 1900, 3000], [700, 2100, 4000]])
    arrays = [np.array(values, float) for values in (areas, observed, (200, 300, 500))]
    made = Forecast(2012, TREND, ("a", "b", "c"), ("W", "W", "E"), draws, *arrays, pd.DataFrame())
    return made.totals().set_index(["total", "quantity"])


def test_totals_add_joint_draws_by_the_last_known_areas():
    totals = harvest()
    assert totals.loc[("W", "yield"), ["q05", "q95"]].tolist() == [1750, 1750]
    assert totals.loc[("All regions", "production"), "mean"] == 2800
    assert totals.loc[("All regions", "production"), "observed"] == 2300
    assert totals.loc[("W", "yield"), "departure_percent"] == pytest.approx(100 * (1750 / 1600 - 1))


def test_a_partial_survey_is_compared_over_the_same_regions():
    totals = harvest(observed=(np.nan, 2000, np.nan))
    west = totals.loc["W", "yield"]
    assert west[["observed", "surveyed_percent", "departure_percent"]].tolist() == [2000, 75, 0]
    assert np.isnan(totals.loc[("All regions", "yield"), "observed"])


def test_without_areas_regions_count_alike_and_there_is_no_production():
    totals = harvest(areas=[np.nan] * 3)
    assert totals.loc[("W", "yield"), "mean"] == 1500
    assert set(totals.index.get_level_values("quantity")) == {"yield"}


def test_the_weights_are_the_areas_of_the_year_before(simulate):
    panel, regions = simulate(regions=3)
    for scheme in ("forward", "leave-one-year-out"):
        areas = hindcast(panel, regions, (2001,), TREND, scheme).forecasts[0].areas
        assert areas.tolist() == [1009, 2009, 3009]


def test_a_region_that_five_surveys_leave_out_has_no_area(simulate):
    panel, regions = simulate(regions=4)
    yields, areas = panel.yields.copy(), panel.areas.copy()
    for region, since in ((0, 2005), (1, 2006), (2, 1900)):
        absent = (panel.years >= since) & (panel.years < 2010)
        yields[absent, region] = areas[absent, region] = np.nan
    made = forecast(replace(panel, yields=yields, areas=areas), regions, 2010)
    assert made.areas.tolist() == [0, areas[panel.years == 2005][0, 1], 0, 4018]
    production = made.totals().iloc[-1]
    assert production["mean"] == pytest.approx(made.table()["mean"] @ made.areas / 1000)
    harvested = (panel.yields * panel.areas)[panel.years == 2010][0] / 1000
    assert production["observed"] == pytest.approx(harvested[[1, 3]].sum())


def test_a_province_without_the_crop_has_a_yield_but_no_production():
    totals = harvest(areas=(0, 0, 600))
    assert totals.loc["W", "mean"].to_dict() == {"yield": 1500}
    assert totals.loc["All regions", "mean"].tolist() == [3500, 2100]


def test_comparisons_show_what_the_simulated_yield_depends_on(simulate):
    panel, regions = simulate(regions=4, years=20)

    def rmse(what, options=Options()):  # noqa: B008
        scores = compare(what, panel, regions, tuple(range(2005, 2011)), options)
        return scores.set_index("value")["rmse"]

    sets = rmse("predictors")
    assert sets["both"] < min(sets["weather"], sets["NDVI"]) < sets["none"]
    weeks = rmse("weeks")
    assert weeks["34"] < weeks["26"] < weeks["22"]
    without = rmse("sensitivity")
    assert without["rain"] > 1.3 * without["heat"]
    assert rmse("methods").idxmax() == "trend"
    left_out = rmse("left-out", TREND)
    assert list(left_out.index) == list("12345")
    assert left_out.is_unique


def test_the_papers_indices_are_months_of_weather_and_three_weeks_of_ndvi(simulate):
    names = ["P21", "P22", "P23", "EVI21", "EVI22", "EVI23", "NDVI20_22", "ENSO"]
    panel = replace(simulate()[0], predictors=name_predictors(names))
    found = {i.name: ([names[c] for c in i.columns], i.week) for i in indices_of(panel)}
    assert found["P May"] == (["P21", "P22"], 22)
    assert found["EVI21_23"] == (["EVI21", "EVI22", "EVI23"], 23)
    assert found["NDVI20_22"] == (["NDVI20_22"], 22)
    assert found["ENSO"] == (["ENSO"], 23)
