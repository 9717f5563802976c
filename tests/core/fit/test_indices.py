import re

import HydroErr
import numpy as np
import pytest
from scipy import stats

from stook.core.fit.statistics.indices import INDICES, fit_indices
from stook.core.fit.statistics.sums import Sets, sums
from stook.core.model.errors import StookError

HYDROERR = {
    "r2": HydroErr.r_squared,
    "me": HydroErr.me,
    "rmse": HydroErr.rmse,
    "rrmse": lambda s, o: 100 * HydroErr.nrmse_mean(s, o),
    "ef": HydroErr.nse,
    "d": HydroErr.d,
    "ef1": HydroErr.nse_mod,
    "d1": HydroErr.d1,
    "dr": HydroErr.dr,
    "mae": HydroErr.mae,
    "kge": HydroErr.kge_2009,
}


@pytest.fixture
def pairs():
    """Members from nearly perfect to far off, so that both branches of dr are taken."""
    random = np.random.default_rng(1)
    observed = random.gamma(9, 0.6, 25)
    noise = random.normal(0.5, 1, (25, 300)) * np.geomspace(0.01, 30, 300)
    return observed[:, None] + noise, observed


@pytest.mark.parametrize("key", HYDROERR)
def test_agrees_with_hydroerr(pairs, key):
    simulated, observed = pairs
    expected = [HYDROERR[key](member, observed) for member in simulated.T]
    np.testing.assert_allclose(fit_indices(simulated, observed)[key], expected, rtol=1e-9)


def test_the_indices_that_hydroerr_lacks_agree_with_scipy(pairs):
    s, o = pairs[0][:, 150], pairs[1]
    found, line = fit_indices(s, o), stats.linregress(o, s)
    ratio, shift = s.std() / o.std(), (s.mean() - o.mean()) / np.sqrt(s.std() * o.std())
    assert found["slope"] == pytest.approx(line.slope)
    assert found["intercept"] == pytest.approx(line.intercept)
    assert found["ccc"] == pytest.approx(line.rvalue * 2 / (ratio + 1 / ratio + shift**2))
    assert found["pbias"] == pytest.approx(100 * (s.sum() / o.sum() - 1))
    assert found["mse_spread"] == pytest.approx((s.std() - o.std()) ** 2)


def test_the_parts_of_the_mse_add_up(pairs):
    found = fit_indices(*pairs)
    parts = found["mse_bias"] + found["mse_spread"] + found["mse_correlation"]
    np.testing.assert_allclose(parts, found["rmse"] ** 2, rtol=1e-8)


def test_agrees_with_aquacrops_own_evaluation(reference):
    text = (reference / "native/aquacrop/OttawaPRM1evaluation.OUT").read_text("latin-1")
    observed, simulated = np.array(re.findall(r"([\d.]+) +-9\.000 +([\d.]+)", text), float).T
    found = fit_indices(simulated, observed)
    assert len(observed) == 15
    printed = {"rmse": (0.977, 3), "rrmse": (24.9, 1), "ef": (0.84, 2), "d": (0.96, 2)}
    for key, (value, digits) in printed.items():
        assert round(float(found[key]), digits) == value


@pytest.mark.parametrize("key", INDICES)
class TestEveryIndex:
    def test_a_perfect_model_has_the_best_value(self, pairs, key):
        assert fit_indices(pairs[1], pairs[1])[key] == pytest.approx(INDICES[key].best, abs=1e-12)

    def test_missing_values_are_skipped(self, pairs, key):
        simulated, observed = pairs
        expected = fit_indices(simulated[2:, 7], observed[2:])[key]
        simulated[0, 7] = observed[1] = np.nan
        assert fit_indices(simulated, observed)[key][7] == pytest.approx(expected)

    def test_it_scales_as_its_unit_says(self, pairs, key):
        power = {"{}": 1, "{}, squared": 2}.get(INDICES[key].unit, 0)
        scaled = fit_indices(pairs[0] * 1000, pairs[1] * 1000)[key]
        np.testing.assert_allclose(scaled, fit_indices(*pairs)[key] * 1000**power, rtol=1e-6)

    @pytest.mark.parametrize(
        ("simulated", "observed"),
        [
            ([1, 2, 4], [0.1, 0.1, 0.1]),
            ([0.1, 0.1, 0.1], [1, 2, 4]),
            ([0.1, 0.1, 0.1], [0.1, 0.1, 0.1]),
            ([1, 2, 4], [-0.1, 0.3, -0.2]),
            ([0, 0], [0, 0]),
            ([2], [3]),
            ([np.nan], [3]),
        ],
    )
    def test_it_is_modest_or_undefined_with_a_reason(self, key, simulated, observed):
        one_set = Sets.of(np.zeros(len(observed), int), 1)
        totals = sums(np.array(simulated)[:, None], np.array(observed, float), one_set)
        value, reason = INDICES[key](totals).item(), INDICES[key].reasons(totals).item()
        assert np.isnan(value) if reason else abs(value) < 1e4


def test_constant_observations_leave_the_efficiencies_undefined():
    found = fit_indices([1, 2, 4], [0.1, 0.1, 0.1])
    undefined = {key for key, value in found.items() if np.isnan(value)}
    assert undefined == {"r2", "ef", "ef1", "kge", "slope", "intercept"}


def test_a_large_offset_costs_no_precision(pairs):
    shifted = fit_indices(pairs[0] + 1e7, pairs[1] + 1e7)
    np.testing.assert_allclose(shifted["r2"], fit_indices(*pairs)["r2"], atol=1e-7)


def test_overestimation_is_positive_even_below_zero():
    found = fit_indices([-4, -9], [-5, -10])
    assert min(found["me"], found["pbias"], found["rrmse"]) > 0


def test_shapes_that_do_not_pair_are_refused():
    with pytest.raises(StookError, match="one row for each observation"):
        fit_indices(np.ones((3, 2)), np.ones(2))
