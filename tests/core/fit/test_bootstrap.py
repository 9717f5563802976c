import numpy as np
import pytest

from stook.core.fit.statistics.bootstrap import LEVEL, bootstrap_intervals
from stook.core.fit.statistics.indices import INDICES, fit_indices
from stook.core.fit.statistics.sums import Sets, quantiles, sums


def trial(random, cases, dates):
    """Six models, whose errors are mostly shared by the dates of a case."""
    case = np.repeat(np.arange(cases), dates)
    observed = random.normal(6, 1.5, cases)[case] + random.normal(0, 0.5, len(case))
    noise = random.normal(size=(cases, 6))[case] + random.normal(0, 0.4, (len(case), 6))
    simulated = np.outer(observed, [1, 0.6, 1, 1, 1.1, 1]) + np.array([0, 3, 1, 0, 0, -0.3])
    return simulated + noise * [0.5, 0.8, 1.5, 0.7, 0.9, 1.2], observed, case


@pytest.mark.parametrize(("cases", "dates"), [(12, 1), (12, 4), (250, 1)])
def test_intervals_hold_their_level(cases, dates):
    random = np.random.default_rng(cases + dates)
    truth = fit_indices(*trial(random, 100_000, dates)[:2])
    true_rank = truth["rmse"].argsort().argsort() + 1
    hits, rank_hits = {key: [] for key in INDICES}, []
    for seed in range(150):
        found = bootstrap_intervals(*trial(random, cases, dates), 6, seed, resamples=200)
        for key, interval in found.items():
            hits[key].append((interval.low <= truth[key]) & (truth[key] <= interval.high))
        rank_hits.append(
            (found["rmse"].rank_low <= true_rank) & (true_rank <= found["rmse"].rank_high)
        )
    # 900 intervals an index: the standard error of their coverage is 1 point.
    coverage = {key: np.mean(hit) for key, hit in hits.items()}
    assert {key: c for key, c in coverage.items() if not LEVEL - 0.03 <= c <= 0.99} == {}
    assert np.mean(rank_hits) >= LEVEL


def test_repeating_dates_within_cases_does_not_narrow_an_interval():
    simulated, observed, case = trial(np.random.default_rng(0), 10, 1)
    once = bootstrap_intervals(simulated, observed, case, 6)["rmse"]
    often = bootstrap_intervals(
        np.tile(simulated, (9, 1)), np.tile(observed, 9), np.tile(case, 9), 6
    )["rmse"]
    np.testing.assert_allclose([often.low, often.high], [once.low, once.high])


def test_a_steady_lead_is_real_though_the_intervals_overlap():
    random = np.random.default_rng(0)
    observed, error = random.normal(6, 1, 12), random.normal(size=12)
    simulated = observed[:, None] + np.outer(error, [1, 1.05, 0.5])
    found = bootstrap_intervals(simulated, observed, np.arange(12), ranked=2)["rmse"]
    assert found.high[0] > found.low[1]
    np.testing.assert_equal([found.rank_low, found.rank_high], [[1, 2, np.nan]] * 2)


def test_a_model_with_under_five_cases_has_a_rank_but_no_interval():
    simulated, observed, case = trial(np.random.default_rng(0), 10, 3)
    simulated[case >= 4, 0] = np.nan
    found = bootstrap_intervals(simulated, observed, case, 6)["rmse"]
    assert np.isnan(found.low).tolist() == [True] + [False] * 5
    assert sorted(found.rank) == [1, 2, 3, 4, 5, 6]


def test_quantiles_agree_with_numpy():
    values = np.random.default_rng(0).normal(size=(9, 4))
    values[values > 0.8] = np.nan
    levels = np.array([0.05, 0.5, 1])
    np.testing.assert_allclose(quantiles(values, levels), np.nanquantile(values, levels, axis=0))


def grid(random, years, cells):
    """Three models with a share of their error common to a year; and the cells' areas."""
    year = np.tile(np.arange(years), cells)
    observed = random.normal(6, 1, len(year)) + random.normal(0, 0.7, years)[year]
    noise = random.normal(size=(years, 3))[year] + random.normal(size=(len(year), 3))
    area = np.repeat(np.linspace(0.2, 1, cells), years)
    return observed[:, None] + noise * [0.4, 0.6, 0.8] + [0, 0.3, -0.5], observed, year, area


def test_intervals_hold_their_level_by_years_where_those_by_cases_fail():
    random, keys = np.random.default_rng(0), ("rmse", "me", "ef", "d1")
    simulated, observed, _, area = grid(random, 20_000, 40)
    totals = sums(simulated, observed, Sets.whole(len(area)), area)
    truth, hits = np.array([INDICES[key](totals)[0] for key in keys]), []
    for seed in range(100):
        simulated, observed, year, area = grid(random, 15, 40)
        for group in (year, np.arange(len(year))):
            found = bootstrap_intervals(simulated, observed, group, 3, seed, 200, area, keys)
            low, high = np.array([(each.low, each.high) for each in found.values()]).swapaxes(0, 1)
            hits.append(((low <= truth) & (truth <= high)).mean(axis=1))
    by_years, by_cases = np.mean(hits[::2], axis=0), np.mean(hits[1::2], axis=0)
    assert ((by_years >= LEVEL - 0.03) & (by_years < 0.99)).all(), by_years
    assert (by_cases < 0.55).all(), by_cases


def test_pooling_the_groups_sums_agrees_with_summing_each_resample(monkeypatch):
    simulated, observed, year, area = grid(np.random.default_rng(1), 8, 40)
    simulated[year < 2, 0] = np.nan
    pooled = bootstrap_intervals(simulated, observed, year, 3, 0, 200, area)
    monkeypatch.setattr("stook.core.fit.statistics.resamples._FEW_PAIRS", 10**6)
    for key, exact in bootstrap_intervals(simulated, observed, year, 3, 0, 200, area).items():
        within = 0.05 * (exact.high - exact.low) if INDICES[key].absolute else 1e-7
        assert (abs(pooled[key].low - exact.low) <= within).all(), key
        assert (abs(pooled[key].high - exact.high) <= within).all(), key


def test_a_weight_counts_as_so_many_repeats():
    simulated, observed, _ = trial(np.random.default_rng(0), 9, 1)
    times = np.arange(1, 10)
    totals = sums(simulated, observed, Sets.whole(9), times / 7)
    repeated = fit_indices(simulated.repeat(times, axis=0), observed.repeat(times))
    for key, index in INDICES.items():
        np.testing.assert_allclose(index(totals)[0], repeated[key])
