import numpy as np
import pytest
import scoringrules
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

from stook.core import distance_series, energy_distance, energy_score
from stook.core.model.errors import StookError

samples = st.lists(st.floats(-1e6, 1e6).map(lambda x: round(x, 3)), min_size=1, max_size=12)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def brute_force(x, y, fair=False):
    """D² and E_ij from every pair of members."""
    x, y = (np.reshape(v, (len(v), -1)) for v in (x, y))
    within = [cdist(v, v).sum() / (len(v) * max(len(v) - fair, 1)) for v in (x, y)]
    between = cdist(x, y).mean()
    return 2 * between - sum(within), between


def test_the_known_value_of_a_line_against_its_square():
    x = np.arange(100)
    assert energy_distance(x, x**2) ** 2 == pytest.approx(3146.5236, abs=1e-9)


@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 40), (7, 300), (500, 500)])
def test_distances_agree_with_scipy_and_dcor(n, m):
    import dcor  # here alone: its first import compiles, and crashes if two processes do so at once

    rng = np.random.default_rng(n + m)
    x, y = rng.gamma(2, size=n).round(1), rng.normal(2, size=m).round(1)
    assert energy_distance(x, y) == pytest.approx(stats.energy_distance(x, y), rel=1e-12)
    assert energy_distance(x, y) ** 2 == pytest.approx(dcor.energy_distance(x, y), rel=1e-10)
    x, y = rng.normal(size=(n, 3)), rng.normal(size=(m, 3))
    assert energy_distance(x, y) ** 2 == pytest.approx(dcor.energy_distance(x, y), rel=1e-10)


@pytest.mark.parametrize("dimensions", [1, 2, 17])
@pytest.mark.parametrize("fair", [False, True])
@pytest.mark.parametrize("n", [1, 2, 900])
def test_both_estimators_agree_with_a_sum_over_all_pairs(dimensions, fair, n):
    rng = np.random.default_rng(dimensions)
    x, y = rng.normal(size=(n, dimensions)), rng.normal(3, 2, size=(31, dimensions))
    expected = brute_force(x, y, fair)[0]
    assert energy_distance(x, y, fair=fair) ** 2 == pytest.approx(expected, rel=1e-10)


def hard_cases():
    rng = np.random.default_rng(5)
    x = rng.normal(size=(1200, 60))
    curves = np.outer(rng.lognormal(size=2400), np.sin(np.linspace(0, 3, 60)))
    clumps = np.repeat([x[0], x[0] + 0.07 * x[1], -x[0]], 800, axis=0)
    yield pytest.param(x, x + 1e-6 * rng.normal(size=x.shape), id="near copy")
    yield pytest.param(x + 1e9, x[::-1] * 1.01 + 1e9, id="far from zero")
    yield pytest.param(x * 1e-30, x[:1000] * 2e-30, id="tiny")
    yield pytest.param(curves[:1200], curves[1200:], id="one shape")
    yield pytest.param(clumps[:1300], clumps[1100:], id="clumps")


@pytest.mark.parametrize(("x", "y"), list(hard_cases()))
def test_large_joint_samples_keep_six_digits(x, y):
    squared, between = brute_force(x, y)
    assert abs(energy_distance(x, y) ** 2 - squared) < 1e-6 * between


def test_a_tiny_shift_of_large_values_does_not_cancel():
    x = 1e9 + np.arange(1000.0)
    assert energy_distance(x, x + 0.25) ** 2 == pytest.approx(2 * 0.25 / 1000, rel=1e-9)


@pytest.mark.parametrize(("fair", "estimator"), [(False, "nrg"), (True, "fair")])
def test_scores_agree_with_scoringrules(fair, estimator):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(60, 5)), rng.normal(size=5)
    joint = scoringrules.es_ensemble(y, x, estimator=estimator, backend="numpy")
    crps = scoringrules.crps_ensemble(y[0], x[:, 0], estimator=estimator, backend="numpy")
    assert energy_score(x, y, fair=fair) == pytest.approx(joint, rel=1e-12)
    assert energy_score(x[:, 0], y[0], fair=fair) == pytest.approx(crps, rel=1e-12)


def test_a_series_with_gaps_and_unequal_members_agrees_with_scipy():
    rng = np.random.default_rng(2)
    models = [rng.normal(i, size=(40, n)) for i, n in enumerate([1, 5, 300, 12000])]
    for model in models:
        model[rng.random(model.shape) < 0.2] = np.nan
    distances = distance_series(models)
    for step, i, j in np.ndindex(distances.shape):
        x, y = (v[~np.isnan(v)] for v in (models[i][step], models[j][step]))
        expected = stats.energy_distance(x, y) if len(x) and len(y) else np.nan
        assert distances[step, i, j] == pytest.approx(expected, rel=1e-10, nan_ok=True)


def test_the_fair_distance_of_like_models_is_clipped_at_zero():
    assert distance_series([[[1, 2, 3]], [[1, 2, 3]]], fair=True).tolist() == [[[0, 0], [0, 0]]]


@seeded
@given(samples, samples, samples)
def test_the_distance_is_a_metric(x, y, z):
    d = distance_series([[x], [y], [z], [x[::-1] * 2]])[0]
    assert (d >= 0).all()
    assert (d == d.T).all()
    assert d[0, 3] == 0
    assert d[0, 2] <= (d[0, 1] + d[1, 2]) * (1 + 1e-12)
    assert d[0, 1] > 0 or set(x) == set(y)


@seeded
@given(samples, samples, st.floats(0.01, 100), st.floats(-100, 100))
def test_the_distance_has_the_root_of_the_unit(x, y, scale, shift):
    moved = energy_distance(scale * np.array(x) + shift, scale * np.array(y) + shift)
    assert moved == pytest.approx(scale**0.5 * energy_distance(x, y), rel=1e-6)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: energy_distance([], [1]), "at least one member"),
        (lambda: energy_distance([np.nan], [1]), "at least one member"),
        (lambda: energy_distance([np.inf], [1]), "finite"),
        (lambda: energy_distance([[1, 2]], [1]), "dimensions differ"),
        (lambda: energy_score([1], np.nan), "missing"),
        (lambda: distance_series([np.ones((2, 3)), np.ones((3, 3))]), "equal steps"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(StookError, match=cause):
        call()


@pytest.mark.parametrize("centre", [-3.0, 0.0, 1e6])
def test_members_that_differ_only_in_their_last_digits_are_still_put_in_order(centre):
    rng = np.random.default_rng(0)
    close = centre + np.spacing(centre or 1e-300) * rng.integers(-500, 500, (2, 800))
    x, y = np.stack([close, rng.normal(centre, 1, (2, 800)), rng.normal(size=(2, 800)).round()], 1)
    x[:, ::7] = np.nan
    expected = [stats.energy_distance(a[~np.isnan(a)], b) for a, b in zip(x, y, strict=True)]
    np.testing.assert_allclose(distance_series([x, y])[:, 0, 1], expected, rtol=1e-9)
