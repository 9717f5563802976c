import numpy as np
import pandas as pd
import pytest

from stook.core.agronomy.agroclimate import ndvi_means, weather_indices


def days(start="2021-01-01", end="2021-12-31", **columns):
    usual = {"region": "A", "station": "", "tmin": 10.0, "tmax": 24.0, "rain": 2.0}
    site = {"lat": 50.0, "capacity": 150.0}
    return pd.DataFrame({"date": pd.date_range(start, end)} | usual | site | columns)


def test_a_week_sums_its_rain_and_its_degrees_above_five():
    daily = days()
    daily.loc[daily["date"].between("2021-06-28", "2021-07-04"), "rain"] = 3.0  # ISO week 26
    row = weather_indices(daily).iloc[0]
    assert row[["Rain25", "Rain26", "Rain27", "GDD26"]].tolist() == [14, 21, 14, 7 * 12]


def test_the_deficit_is_nil_on_wet_soil_and_nears_one_in_a_drought():
    wet, dry = (weather_indices(days(rain=rain)).iloc[0] for rain in (12.0, 0.0))
    assert wet["WaterDeficit30"] == 0
    assert wet["SoilWater30"] > 95
    assert dry["WaterDeficit30"] > 0.9
    assert dry["SoilWater30"] < 5


def test_a_region_is_the_mean_of_its_stations():
    stations = [days(station="x", rain=0.5), days(station="y", rain=6.0)]
    apart = pd.concat(weather_indices(s) for s in stations).drop(columns="region").mean()
    together = weather_indices(pd.concat(stations)).drop(columns="region").iloc[0]
    np.testing.assert_allclose(together, apart, atol=1e-4)


def test_later_days_change_no_earlier_week_and_a_part_week_has_no_index():
    daily = days(rain=np.random.default_rng(0).gamma(0.3, 6, 365))
    daily.loc[daily["date"].between("2021-07-03", "2021-07-04"), "tmax"] = np.nan
    so_far = weather_indices(daily[daily["date"] <= "2021-07-09"])
    assert so_far.filter(like="27").empty
    pd.testing.assert_frame_equal(so_far, weather_indices(daily)[so_far.columns])


def test_a_missing_day_is_not_a_dry_day():
    daily = days()
    row = weather_indices(daily[daily["date"] != "2021-06-30"]).iloc[0]
    assert row["Rain26"] == 14
    assert row["GDD26"] == 84


def test_ndvi_means_cover_three_weeks_and_outlast_one_cloudy_week():
    weekly = pd.DataFrame({"week": [18, 19, 20, 22], "ndvi": [0.2, 0.3, 0.7, 0.5]})
    means = ndvi_means(weekly.assign(region="A", year=2021)).iloc[0]
    assert means.index.tolist() == ["region", "year", "NDVI18_20", "NDVI20_22"]
    assert means[2:].tolist() == pytest.approx([0.4, 0.6])
