import numpy as np
import pytest

from stook.core.explain.statistics.parameters import first_order


def ishigami(x):
    return np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2


def draws(members, seed):
    return np.random.default_rng(seed).uniform(-np.pi, np.pi, (members, 3))


def test_ishigamis_shares():
    x = draws(20_000, 0)
    found = first_order(x, ishigami(x)[None])
    assert found.share[0] == pytest.approx([0.314, 0.442, 0], abs=0.012)


def test_few_members_give_no_bias_and_an_error_that_holds():
    found = [first_order(x, ishigami(x)[None]) for x in (draws(200, s) for s in range(300))]
    shares, errors = np.vstack([f.share for f in found]), np.vstack([f.error for f in found])
    assert shares.mean(axis=0) == pytest.approx([0.314, 0.442, 0], abs=0.015)
    assert (np.abs(shares - [0.314, 0.442, 0]) < 1.96 * errors).mean(axis=0).min() > 0.88


def test_a_parameter_with_no_effect_is_found_at_the_stated_rate():
    random = np.random.default_rng(1)
    found = first_order(random.uniform(size=(50, 4)), random.gamma(2, size=(2000, 50)))
    assert (found.p < 0.05).mean() == pytest.approx(0.05, abs=0.012)
    assert found.share.mean() == pytest.approx(0, abs=0.005)


def test_a_long_tail_and_a_switch_are_explained_in_full():
    random = np.random.default_rng(2)
    x = np.column_stack([random.lognormal(0, 2, 300), random.integers(3, size=300)])
    found = first_order(x, np.array([-x[:, 0], x[:, 1] == 1]))
    assert np.diag(found.share) == pytest.approx([1, 1])
    assert found.direction[0, 0] == pytest.approx(-1)


def test_missing_members_are_left_out_and_constants_have_no_share():
    x = np.column_stack([draws(100, 3), np.ones(100)])
    y = np.array([ishigami(x), ishigami(x), np.full(100, 0.1)])
    y[1, :30] = np.nan
    found = first_order(x, y).share
    np.testing.assert_allclose(found[1], first_order(x[30:], y[:1, 30:]).share[0])
    assert np.isnan(found[2]).all()
    assert np.isnan(found[:, 3]).all()
    assert np.isfinite(found[:2, :3]).all()
