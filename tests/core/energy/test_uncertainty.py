import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from stook.core.energy.arrangement import plane, support, tree
from stook.core.energy.comparison import compare
from stook.core.energy.distances import Question
from stook.core.energy.permutation import cases_differ, members_differ

TRIALS = 400
# Three standard errors of a 5% rate over that many trials.
SLACK = 3 * (0.05 * 0.95 / TRIALS) ** 0.5


def comparison_of(make_study, cases):
    study = make_study({"x": {str(number): case for number, case in enumerate(cases)}})
    return compare(study, Question(("x",), "end", study.models))


@pytest.mark.parametrize(("members", "shift"), [(5, 0), (40, 0), (5, 1), (40, 0.3), (200, 3)])
def test_intervals_cover_the_true_distance_also_at_zero(make_study, members, shift):
    rng = np.random.default_rng(members)
    cases = [
        {"A": rng.normal(size=members), "B": rng.normal(shift, size=2 * members)}
        for _ in range(TRIALS)
    ]
    true = np.sqrt(
        max(0, 2 * stats.foldnorm.mean(shift / 2**0.5, scale=2**0.5) - 4 / np.pi**0.5 - 1e-12)
    )
    comparison = comparison_of(make_study, cases)
    found = [comparison.in_case(case) for case in comparison.cases]
    low, high = np.array([(d.low[0, 1], d.high[0, 1]) for d in found]).T
    assert np.mean((low <= true) & (true <= high)) >= 0.95
    assert np.median(high - low) < 6 / members**0.5
    assert (low > 0).all() or shift < 3


def test_single_runs_get_their_interval_from_the_scatter_across_cases(make_study):
    rng = np.random.default_rng(1)
    models = [f"M{i}" for i in range(40)]
    covered = []
    for _ in range(10):
        cases = [{model: rng.normal(size=1) for model in models} for _ in range(15)]
        comparison = comparison_of(make_study, cases)
        pooled, true = comparison.pooled(), (4 / np.pi**0.5) ** 0.5
        covered += [pooled.low[i, i + 1] <= true <= pooled.high[i, i + 1] for i in range(39)]
    assert np.mean(covered) == pytest.approx(0.95, abs=SLACK)
    assert np.isnan(comparison.in_case("0").low).all()


@pytest.mark.parametrize("dimensions", [1, 4])
def test_the_test_on_members_holds_its_level_and_has_power(dimensions):
    rng = np.random.default_rng(dimensions)

    def rejected(scale, trials):
        samples = (
            (rng.gamma(2, size=(25, dimensions)), scale * rng.gamma(2, size=(15, dimensions)))
            for _ in range(trials)
        )
        return np.mean(
            [members_differ(x, y, seed).p <= 0.05 for seed, (x, y) in enumerate(samples)]
        )

    assert rejected(1, TRIALS) == pytest.approx(0.05, abs=SLACK)
    assert rejected(3, 40) > 0.9


def test_the_test_across_cases_holds_its_level_and_has_power():
    rng = np.random.default_rng(0)

    def rejected(bias, trials):
        runs = rng.normal(0, 9, (trials, 1, 15)) + rng.normal(size=(trials, 2, 15)) * np.linspace(
            0.5, 2, 15
        )
        return np.mean(
            [cases_differ(x + bias, y, seed).p <= 0.05 for seed, (x, y) in enumerate(runs)]
        )

    assert rejected(0, TRIALS) == pytest.approx(0.05, abs=SLACK)
    assert rejected(2, 40) > 0.9


def test_equal_models_cannot_be_told_apart():
    assert members_differ(np.ones((9, 1)), np.ones((9, 1))).p == 1
    assert cases_differ(np.arange(5.0), np.arange(5.0)).p == 1


def test_a_real_group_has_support_and_a_chance_one_does_not(make_study):
    rng = np.random.default_rng(0)
    cases = [{m: rng.normal(9 * (m in "AB"), size=1) for m in "ABCDEFGH"} for _ in range(20)]
    comparison = comparison_of(make_study, cases)
    shares = dict(zip(tree(comparison.pooled().distance).clades, support(comparison), strict=True))
    assert shares[frozenset({0, 1})] == shares[frozenset(range(2, 8))] == 1
    assert min(shares.values()) < 0.6


def test_a_flat_arrangement_is_mapped_without_stress_and_a_simplex_is_not():
    distances = pdist(np.random.default_rng(0).normal(size=(9, 2)))
    points, stress = plane(squareform(distances))
    assert pdist(points) == pytest.approx(distances)
    assert stress < 1e-9
    # The best map of a tetrahedron is a square.
    assert plane(1 - np.eye(4) + 1e-3 * squareform(np.arange(6)))[1] == pytest.approx(
        0.169, abs=0.003
    )
