from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stook.core.forecast.briefing.conditions import Season
from stook.core.model.panels.panel import Panel
from stook.core.prairies.demo import DEMO

PANEL = DEMO.panel("spring wheat")
WEIGHTS = pd.Series({"4711": 3.0, "4712": 1.0})


def weekly_rain():
    """Summed from the daily record, by region, year and week."""
    days = DEMO.frame("weather").query("region in @WEIGHTS.index")
    days = days.join(days["date"].dt.isocalendar())
    return days.groupby(["region", "year", "week"])["rain"].sum().unstack("week").loc[:, 18:39]


def test_rain_against_normal_is_that_of_the_daily_record():
    rain = weekly_rain()
    for period, weeks in (("", range(18, 31)), ("June", range(23, 27))):
        sums = rain[list(weeks)].sum(axis=1).unstack("region")
        now, normal = sums.loc[2002], sums.loc[1976:2001].mean()
        season = Season(PANEL, 2002, 30)
        regions = season.against_normal("Rain", period)[WEIGHTS.index]
        np.testing.assert_allclose(regions, 100 * now / normal, 0.01)
        together = 100 * (now @ WEIGHTS) / (normal @ WEIGHTS)
        assert season.together("Rain", WEIGHTS, period).departure == pytest.approx(together, 0.01)
    assert season.normal_years == (1976, 2001)
    assert Season(PANEL, 2012, 30).normal_years == (1982, 2011)


def test_the_curve_of_rain_adds_up_and_stops_at_the_week():
    totals = weekly_rain().cumsum(axis=1).mul(WEIGHTS / 4, level="region", axis=0)
    totals = totals.groupby("year").sum()
    curve = Season(PANEL, 2002, 30).curve("Rain", WEIGHTS).set_index("week")
    np.testing.assert_allclose(curve["this_year"].dropna(), totals.loc[2002, :30], 0.01)
    assert curve.loc[39, "q90"] == pytest.approx(totals.loc[:2001, 39].quantile(0.9), 0.01)


def test_later_weeks_and_years_change_nothing():
    values = PANEL.values.copy()
    values[PANEL.years > 2002] *= 3
    values[PANEL.years == 2002] *= [1 + 2 * (p.week > 26) for p in PANEL.predictors]
    yields = PANEL.yields * np.where(PANEL.years >= 2002, 2, 1)[:, None]
    one, other = (
        Season(p, 2002, 26) for p in (PANEL, replace(PANEL, values=values, yields=yields))
    )
    pd.testing.assert_frame_equal(one.similar(WEIGHTS), other.similar(WEIGHTS))
    pd.testing.assert_frame_equal(one.curve("GDD", WEIGHTS), other.curve("GDD", WEIGHTS))
    pd.testing.assert_series_equal(one.against_normal("Rain"), other.against_normal("Rain"))


def test_a_near_copy_of_the_season_is_the_most_similar():
    values = PANEL.values.copy()
    values[PANEL.years == 1990] = 1.01 * values[PANEL.years == 2002]
    similar = Season(replace(PANEL, values=values), 2002, 30).similar(WEIGHTS)
    assert similar["year"][0] == 1990
    assert similar["distance"][0] < 0.1 < 0.5 < similar["distance"][1]
    past = DEMO.frame("table").query("crop == 'spring wheat' and year < 2002")
    past = past.pivot(index="year", columns="region", values="yield_kg_ha")[WEIGHTS.index]
    each = (own.dropna() for _, own in past.items())
    lines = [np.polyval(np.polyfit(own.index, own, 1), 1990) for own in each]
    expected = 100 * (past.loc[1990] @ WEIGHTS) / np.dot(lines, WEIGHTS)
    assert similar["percent_of_trend"][0] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["tmax", "ndvi"])
def test_what_has_no_true_zero_is_compared_by_its_difference(name):
    rows = pd.DataFrame({"year": range(2000, 2005), f"{name}_May": [10, 12, 14, 12, 15]})
    season = Season(Panel.from_frame(rows.assign(region="A")), 2004, 30)
    assert season.together(name, pd.Series({"A": 1.0})) == (15, 12, 3)
