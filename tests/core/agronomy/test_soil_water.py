"""Against the worked examples of FAO Irrigation and Drainage Paper 56."""

import numpy as np
import pytest

from stook.core.agronomy import soil_water


@pytest.mark.parametrize(
    ("latitude", "day", "published", "digits"),
    [(-20, 246, 32.2, 1), (50.8, 187, 41.09, 2), (45.72, 196, 40.55, 2)],
    ids=["example 8", "example 18, Uccle", "example 20, Lyon"],
)
def test_radiation_is_as_published(latitude, day, published, digits):
    assert soil_water.extraterrestrial_radiation(latitude, day).round(digits) == published


def test_the_polar_night_has_no_radiation_and_the_polar_day_has_plenty():
    night, day = soil_water.extraterrestrial_radiation(75, [355, 172])
    assert night == 0
    assert 40 < day < 46


def test_hargreaves_gives_lyons_july():
    assert soil_water.hargreaves(np.array(14.8), np.array(26.6), np.array(40.55)).round(1) == 5.0


def test_deep_frost_evaporates_nothing():
    assert soil_water.hargreaves(np.array(-35.0), np.array(-20.0), np.array(6.0)) == 0


def test_the_soil_dries_as_in_example_37():
    stored, used = soil_water.soil_budget(np.zeros(10), np.full(10, 6.0), 160.0, 105 / 160, 0.4)
    assert used.round(1).tolist() == [6.0, 6.0, 5.8, 5.4, 5.1, 4.8, 4.5, 4.2, 3.9, 3.7]
    assert round(160 - stored[-1], 1) == 104.5


def test_rain_beyond_the_capacity_drains():
    stored, _ = soil_water.soil_budget(np.array([500.0]), np.array([4.0]), 100.0, 0.5, 0.55)
    assert stored.tolist() == [96]


@pytest.mark.parametrize(("gap", "after"), [(5, 65), (31, 70)])
def test_a_short_break_holds_the_soil_and_a_long_one_starts_anew(gap, after):
    rain = np.array([0, *[np.nan] * gap, 0])
    stored, _ = soil_water.soil_budget(rain, np.full(len(rain), 5.0), 100.0, 0.75, 0.55)
    assert np.isnan(stored[1:-1]).all()
    assert stored[-1] == after
