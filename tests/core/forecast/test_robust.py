import numpy as np
import pytest
from sklearn.linear_model import lars_path
from statsmodels.robust import norms
from statsmodels.robust.resistant_linear_model import RLMDetSMM
from statsmodels.robust.robust_linear_model import RLM

from stook.core.forecast.methods.iccyf import robust, selection


def spoiled(seed, rows=34, outliers=5):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(rows), rng.normal(size=(rows, 3))])
    y = design @ [1, 2, -1, 0] + 0.3 * rng.normal(size=rows)
    design[:outliers, 1] += 4
    return design, y, rng


@pytest.mark.parametrize("seed", range(3))
def test_the_mm_estimate_agrees_with_statsmodels_and_ignores_leverage_outliers(seed):
    design, y, rng = spoiled(seed)
    estimate, weights = robust.mm_regression(design, y, rng)
    assert estimate == pytest.approx(RLMDetSMM(y, design).fit().params, abs=0.02)
    assert weights[:5].max() == 0
    assert np.linalg.lstsq(design, y)[0][1] < 1.3 < 1.8 < estimate[1]


def test_the_m_step_equals_statsmodels_at_the_same_scale():
    design, y, _ = spoiled(0)
    start = np.array([1.0, 2, -1, 0])
    peer = RLM(y, design, norms.TukeyBiweight(robust.M_TUNING)).fit(
        start_params=start, start_scale=0.3, update_scale=False, conv="coefs", tol=1e-12
    )
    assert robust.m_estimate(design, y, start, 0.3)[0] == pytest.approx(peer.params, abs=1e-6)


def test_left_out_errors_equal_refitting_with_the_same_weights():
    design, y, _ = spoiled(1)
    root = np.sqrt(robust.mm_regression(design, y, np.random.default_rng(0))[1])
    errors = selection.left_out_errors(design, y, np.random.default_rng(0))
    for i in range(len(y)):
        fit = np.linalg.lstsq(np.delete(design * root[:, None], i, 0), np.delete(y * root, i))[0]
        assert errors[i] == pytest.approx(y[i] - design[i] @ fit, abs=1e-5)


def test_least_angle_order_equals_scikit_learns():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, 30, 40)), rng.normal(size=(20, 30))
    x -= x.mean(axis=1, keepdims=True)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    expected = [lars_path(a, b, max_iter=8)[1][:6] for a, b in zip(x, y, strict=True)]
    assert selection.least_angle_order(x, y, 6).tolist() == expected


def test_copies_and_constants_are_dropped():
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    table = np.column_stack([np.ones(30), a, b, -a + 0.1 * b, a + b])
    assert selection.uncorrelated(table, 0.95).tolist() == [1, 2, 4]


def test_selection_finds_the_two_that_matter_among_forty_despite_an_outlier():
    rng = np.random.default_rng(0)
    candidates = rng.normal(size=(34, 40))
    y = 2 * candidates[:, 7] - 1.5 * candidates[:, 21] + 0.5 * rng.normal(size=34)
    y[3] += 40
    later = np.zeros(candidates.shape[1], bool)
    chosen = selection.select_in_turn(np.ones((34, 1)), candidates, later, y, 5, 0.04, rng)
    assert set(chosen[:2]) == {7, 21}
    assert len(chosen) <= 5


def test_vegetation_is_ranked_after_allowing_for_the_weather():
    """The first index goes with the yield more, but only by echoing the rain."""
    rng = np.random.default_rng(0)
    rain, pests, blur, noise = rng.normal(size=(4, 40))
    y = 2 * rain + pests + 0.1 * noise
    candidates = np.column_stack([y - pests + 0.1 * blur, pests, rain])
    later = np.array([True, True, False])
    chosen = selection.select_in_turn(np.ones((40, 1)), candidates, later, y, 2, 0.04, rng)
    assert chosen.tolist() == [2, 1]
