"""Energy statistics beside SciPy, scikit-learn and scoringrules."""

import itertools
import tracemalloc

import numpy as np
import scoringrules
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from timing import best_time, report

from stook.core import distance_series, energy_distance, energy_score

rng = np.random.default_rng(0)


def series(models, members, steps):
    samples = [rng.gamma(4 + m / 5, size=(steps, members)) for m in range(models)]
    first, second = np.triu_indices(models, 1)

    def loop():
        pairs = list(itertools.combinations(samples, 2))
        return [[stats.energy_distance(a[t], b[t]) for a, b in pairs] for t in range(steps)]

    np.testing.assert_allclose(distance_series(samples)[:, first, second], loop(), rtol=1e-9)
    task = f"distance_series, {models} models × {members:,} members × {steps} steps"
    report(task, best_time(lambda: distance_series(samples)), "SciPy", best_time(loop, 2))


def joint_distance(dimensions, members=4000):
    x = rng.normal(size=(members, dimensions)).cumsum(axis=1)
    y = rng.normal(0.05, 1.1, size=(members, dimensions)).cumsum(axis=1)

    def by_sklearn():
        within = pairwise_distances(x).mean() + pairwise_distances(y).mean()
        return 2 * pairwise_distances(x, y).mean() - within

    task = f"energy_distance, {members:,} members × {dimensions} dimensions"
    report(task, best_time(lambda: energy_distance(x, y)), "scikit-learn", best_time(by_sklearn))
    for name, other in (("unlike models", y), ("a near copy", x + 1e-6 * y)):
        between = cdist(x, other).mean()
        exact = 2 * between - cdist(x, x).mean() - cdist(other, other).mean()
        error = abs(energy_distance(x, other) ** 2 - exact) / between
        print(f"  error of D² ÷ E_ij, {name}: {error:.1e}")


def joint_score(dimensions=260, members=1000):
    """scoringrules' NumPy backend needs members² × dimensions memory, so use its numba one."""
    x, y = rng.normal(size=(members, dimensions)), rng.normal(size=dimensions)

    def theirs():
        return scoringrules.es_ensemble(y, x, backend="numba")

    np.testing.assert_allclose(energy_score(x, y), theirs(), rtol=1e-6)
    task = f"energy_score, {members:,} members × {dimensions} dimensions"
    report(task, best_time(lambda: energy_score(x, y)), "scoringrules", best_time(theirs, 2))


def memory(members):
    x, y = rng.normal(size=(2, members, 12))
    tracemalloc.start()
    energy_distance(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    print(f"  peak memory at {members:,} members × 12: {peak / 1e6:.0f} MB")
    tracemalloc.stop()


if __name__ == "__main__":
    series(3, 10_000, 280)
    series(30, 1_000, 60)
    joint_distance(12)
    joint_distance(260)
    memory(4_000)
    memory(40_000)
    joint_score(members=1_000)
    joint_score(members=4_000)
