import numpy as np
import pandas as pd
import pytest
from prairie_rows import under_way
from scipy import stats
from statsmodels.tsa.stattools import acf

from stook.core.forecast import Options, forecast
from stook.core.forecast.briefing import summaries
from stook.core.forecast.briefing.totals import through_the_season
from stook.core.forecast.dataset_results import ForecastSummary
from stook.core.forecast.issue_weeks import Calendar
from stook.core.model.panels.panel import Panel
from stook.core.prairies.demo import DEMO

PANEL = DEMO.panel("spring wheat")


@pytest.fixture(scope="module")
def result():
    return forecast(PANEL, DEMO.regions, 2012, Options("trend"))


def regional(result, threshold):
    return summaries.regional(
        PANEL, DEMO.regions, [ForecastSummary.of(30, result)], threshold, None
    )


def test_layers_follow_from_the_draws_and_the_five_years_before(result):
    table = regional(result, summaries.Threshold(90, relative=True))
    past = DEMO.frame("table").query("crop == 'spring wheat' and 2007 <= year <= 2011")
    surveys = past.groupby("region")["yield_kg_ha"]
    usual = surveys.mean().where(surveys.count() >= 3).reindex(result.regions).to_numpy()
    np.testing.assert_allclose(
        table["percent_of_mean"], 100 * result.draws.mean(axis=0) / usual, 1e-4
    )
    np.testing.assert_allclose(table["cv_percent"], 100 * stats.variation(result.draws), 1e-3)
    below = 100 * (result.draws < 0.9 * usual).mean(axis=0) + 0 * usual
    np.testing.assert_allclose(table["chance_below_percent"], below, atol=0.5)
    assert table[["change", "rmse", "skill"]].isna().all(axis=None)


@pytest.mark.parametrize(("kg_ha", "chance"), [(-1, 0), (10**5, 100)])
def test_a_threshold_beyond_all_draws_is_never_or_always_missed(result, kg_ha, chance):
    assert set(regional(result, summaries.Threshold(kg_ha, False))["chance_below_percent"]) == {
        chance
    }


def test_production_in_bushels_is_yield_in_bushels_times_acres(result):
    unit = summaries.units_for("spring wheat")["bu/ac"]
    issues, calendar = [ForecastSummary.of(30, result)], Calendar.of(PANEL, 2012)
    whole = through_the_season(issues, calendar, unit).iloc[0]
    assert whole[["total", "forecast", "production_unit"]].tolist() == [
        "All regions",
        "August",
        "million bu",
    ]
    assert whole["mean"] == pytest.approx(result.totals()["mean"].iloc[-2] / 67.25, 1e-4)
    assert whole["production_mean"] == pytest.approx(
        whole["mean"] * whole["area_ha"] * 2.47105e-6, 1e-4
    )


def test_a_crop_without_a_bushel_is_not_offered_one():
    assert list(summaries.units_for("potato")) == ["kg/ha", "t/ha"]


def test_autocorrelation_is_statsmodels_also_across_missing_years():
    series = (
        pd.Series(np.random.default_rng(0).normal(size=25).cumsum())
        .drop([3, 11])
        .reindex(range(25))
    )
    expected = acf(series, nlags=8, missing="conservative")[1:]
    np.testing.assert_allclose(summaries.autocorrelation(series)["autocorrelation"], expected)


def test_a_months_dot_waits_for_the_month_to_end():
    rain = summaries.by_month(PANEL, 2012, 28).query("variable == 'Rain'").set_index("month")
    june = DEMO.frame("indices").set_index("year")[[f"Rain{w}" for w in range(23, 27)]]
    june = june.mean(axis=1, skipna=False)
    assert rain.loc["June", ["q50", "this_year"]].tolist() == pytest.approx(
        [june.median(), june[2012].median()]
    )
    assert rain["this_year"].dropna().index.tolist() == ["May", "June"]


def test_a_months_running_means_are_those_known_when_it_ends():
    spans = [f"NDVI{week - 2}_{week}" for week in range(20, 40)]
    rows = pd.DataFrame(np.random.default_rng(0).random((13, 20)), range(2000, 2013), spans)
    panel = Panel.from_frame(rows.assign(region="A").reset_index(names="year"))
    ndvi = summaries.by_month(panel, 2012, 30).query("variable == 'NDVI'").set_index("month")
    july = rows[["NDVI26_28", "NDVI27_29", "NDVI28_30"]].mean(axis=1)
    assert ndvi.loc["July", ["q50", "this_year"]].tolist() == pytest.approx(
        [july.median(), july[2012]]
    )
    assert ndvi["this_year"].dropna().index.tolist() == ["May", "June", "July"]


def test_a_season_is_forecast_monthly_as_far_as_its_data_go():
    assert Calendar.of(PANEL, 2012).so_far(28) == (22, 26, 27, 28)
    assert Calendar.of(Panel.from_frame(under_way()), 2026).held == 30
    assert list(Calendar.of(PANEL, 2027).choices) == [17]


def test_a_running_maximum_does_not_end_the_season():
    rows = pd.DataFrame({"year": [2020, 2021], "NDVI24": 1, "NDVI30": [1, np.nan], "NDVI_MAX": 1})
    assert Calendar.of(Panel.from_frame(rows.assign(region="A")), 2021).held == 24


def test_a_season_that_crosses_the_new_year_is_labelled_by_its_dates():
    rows = pd.DataFrame({"year": [2020], **{f"NDVI{w}": 1 for w in ("44_prev", "50_prev", 6, 20)}})
    calendar = Calendar.of(Panel.from_frame(rows.assign(region="A")), 2020)
    assert calendar.so_far(8) == (-4, -2, 0, 4, 8)
    assert [calendar.label(week) for week in (-2, 0)] == [
        "Data to 15 Dec 2019",
        "January forecast (data to 29 Dec 2019)",
    ]
