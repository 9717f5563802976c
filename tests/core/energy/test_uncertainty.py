import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from stook.core.energy.clustering import plane, support, tree
from stook.core.energy.comparison import compare
from stook.core.energy.difference import paired_difference, told_apart
from stook.core.energy.distances import ComparisonSpec

TRIALS = 400
# Three standard errors of a 5% rate over that many trials.
SLACK = 3 * (0.05 * 0.95 / TRIALS) ** 0.5


def comparison_of(make_study, cases):
    study = make_study({"x": {str(number): case for number, case in enumerate(cases)}})
    return compare(study, ComparisonSpec(("x",), "end", study.models))


def gaussian_distance(shift):
    """Between two standard Gaussians."""
    gap = stats.foldnorm.mean(shift / 2**0.5, scale=2**0.5)
    return np.sqrt(max(0, 2 * gap - 4 / np.pi**0.5 - 1e-12))


@pytest.mark.parametrize(("members", "shift"), [(5, 0), (40, 0), (5, 1), (40, 0.3), (200, 3)])
def test_intervals_cover_the_true_distance_also_at_zero(make_study, members, shift):
    rng = np.random.default_rng(members)
    cases = [
        {"A": rng.normal(size=members), "B": rng.normal(shift, size=2 * members)}
        for _ in range(TRIALS)
    ]
    true = gaussian_distance(shift)
    comparison = comparison_of(make_study, cases)
    found = [comparison.in_case(case) for case in comparison.cases]
    low, high = np.array([(d.low[0, 1], d.high[0, 1]) for d in found]).T
    assert np.mean((low <= true) & (true <= high)) >= 0.95
    assert np.median(high - low) < 6 / members**0.5
    assert (low > 0).all() or shift < 3


def pooled_intervals(make_study, cases, members, shift, lasting=0.0):
    """Of 39 pairs in each of three studies. `lasting` of a member's variance is in all cases."""
    rng, models, found = np.random.default_rng(cases + members), 40, []
    for _ in range(3):
        runs = rng.normal(size=(cases, models, members)) * (1 - lasting) ** 0.5
        runs += rng.normal(size=(models, members)) * lasting**0.5
        runs += shift * (np.arange(models) % 2)[:, None]
        named = [{f"M{i}": values for i, values in enumerate(case)} for case in runs]
        pooled = comparison_of(make_study, named).pooled(fair=True)
        found.append([np.diagonal(ends, 1) for ends in (pooled.low, pooled.high)])
    return np.hstack(found)


@pytest.mark.parametrize("shift", [0, 0.5, 2])
@pytest.mark.parametrize(("members", "lasting"), [(2, 0), (4, 0), (30, 0), (30, 0.7)])
def test_pooled_intervals_cover_and_narrow_with_independent_cases(
    make_study, members, lasting, shift
):
    true, widths = gaussian_distance(shift), []
    for cases in (2, 8, 64):
        low, high = pooled_intervals(make_study, cases, members, shift, lasting)
        assert np.mean((low <= true) & (true <= high)) >= 0.95
        widths.append(np.median(high - low))
    if not lasting:
        assert widths[0] > 1.3 * widths[1] > 1.3**2 * widths[2]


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
    assert np.isnan(comparison.in_case(0).low).all()


def rejected(make_study, runs, when="end"):
    """The share of pairs told apart. `runs` are (cases, models, [days,] members)."""
    models = [f"M{i}" for i in range(runs.shape[1])]
    cases = {str(i): dict(zip(models, case, strict=True)) for i, case in enumerate(runs)}
    study, pairs = make_study({"x": cases}), zip(models[::2], models[1::2], strict=True)
    verdicts = [told_apart(study, ComparisonSpec(("x",), when, pair), pair, None) for pair in pairs]
    return np.mean([verdict.p <= 0.05 for verdict in verdicts])


@pytest.mark.parametrize(
    ("cases", "members", "lasting", "when"),
    [(1, 8, 0, "end"), (10, 3, 0, "end"), (6, 20, 0.7, "end"), (3, 6, 0, "curve")],
)
def test_the_pooled_test_holds_its_level_and_has_power(make_study, cases, members, lasting, when):
    rng, shape = np.random.default_rng(cases), (members,) if when == "end" else (3, members)

    def null(pairs):
        own = rng.gamma(2, size=(cases, 2 * pairs, *shape)) * (1 - lasting)
        return own + lasting * rng.gamma(2, size=(2 * pairs, *shape))

    rates = [rejected(make_study, null(20), when) for _ in range(8)]
    assert 0 < np.mean(rates) < 0.1
    shifted = null(10)
    shifted[:, ::2] += 3 * (-1) ** np.arange(cases).reshape(-1, *[1] * (len(shape) + 1))
    assert rejected(make_study, shifted, when) >= 0.9


def test_paired_runs_are_told_apart_however_far_the_members_spread(make_study):
    runs = np.random.default_rng(0).normal(0, 5, (30, 1, 4))
    assert rejected(make_study, np.hstack([runs, runs + 0.5])) == 1
    assert rejected(make_study, np.hstack([runs, runs])) == 0


def test_the_paired_difference_is_students():
    x, y = np.random.default_rng(0).normal(size=(2, 9))
    gap = paired_difference(np.append(x, 1), np.append(y, np.nan))
    assert (gap.low, gap.high) == pytest.approx(stats.ttest_rel(x, y).confidence_interval())
    assert (gap.cases, gap.higher, gap.lower) == (9, sum(x > y), sum(x < y))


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
