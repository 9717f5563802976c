"""Arranging models by their distances: as a tree, and on a map."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.model.arrays import Floats
from stook.core.storage.study import Study

from .comparison import compare
from .distances import Comparison, ComparisonSpec, pool
from .statistics.scalar import root

RESAMPLES = 200


@dataclass(frozen=True)
class Tree:
    merges: Floats
    """SciPy's linkage matrix: two clusters, their distance and their size, for each merge."""
    leaves: list[int]

    @property
    def clades(self) -> list[frozenset[int]]:
        """The leaves under each merge."""
        return _clades(self.merges)


def tree(distance: Floats) -> Tree:
    """Average linkage, with the leaves in the order that puts like ones side by side."""
    if len(distance) < 2:
        return Tree(np.empty((0, 4)), [0])
    merges = hierarchy.linkage(squareform(distance, checks=False), "average", optimal_ordering=True)
    return Tree(merges, hierarchy.leaves_list(merges).tolist())


def case_trees(
    distances: Mapping[str, Floats], names: Sequence[str]
) -> dict[str, tuple[list[str], Tree]]:
    """Each case's names and their tree. Its distances are NaN for the `names` that it lacks."""
    trees = {}
    for case, matrix in distances.items():
        there = np.flatnonzero(~np.isnan(np.diag(matrix)))
        trees[case] = [names[i] for i in there.tolist()], tree(matrix[np.ix_(there, there)])
    return trees


def usual_order(comparison: Comparison) -> list[int]:
    """One order of the names for all cases: the pooled tree's, if the models share any case."""
    if not comparison.complete.any():
        return np.flatnonzero(comparison.members.any(axis=0)).tolist()
    pooled = comparison.pooled(intervals=False)
    leaves = [comparison.names.index(pooled.names[leaf]) for leaf in tree(pooled.distance).leaves]
    return list(dict.fromkeys([*leaves, *np.flatnonzero(comparison.members.any(axis=0)).tolist()]))


def _clades(merges: Floats) -> list[frozenset[int]]:
    clades = [frozenset([leaf]) for leaf in range(len(merges) + 1)]
    for left, right in merges[:, :2].astype(int).tolist():
        clades.append(clades[left] | clades[right])
    return clades[len(merges) + 1 :]


@cached(title="Support of the groups")
def pooled_support(
    study: Study, spec: ComparisonSpec, fair: bool, *, work: Work = LOCAL
) -> list[float]:
    """The `support` of a study's pooled tree."""
    return support(compare(study, spec, work=work), fair)


def support(comparison: Comparison, fair: bool = False, seed: int = 0) -> list[float]:
    """For each merge of the pooled tree, the share of resamplings of whole groups that have it."""
    actual = comparison.pooled(fair, intervals=False)
    names, complete = actual.names, comparison.complete
    weights = comparison.pooling_weights(complete)
    comparison = replace(comparison.at(complete), weights=weights).by_groups()
    cases = np.flatnonzero(comparison.weights.any(axis=1))
    cells, rng = comparison.weights[cases], np.random.default_rng(seed)
    # Observed and unobserved cases are drawn apart, so that every tree has all the leaves.
    times_drawn = np.zeros((RESAMPLES, len(cases)))
    counted, observed = cells.T > 0
    for group in (counted & observed, ~observed, ~counted):
        if n := group.sum():
            times_drawn[:, group] = rng.multinomial(n, np.full(n, 1 / n), RESAMPLES)
    slots = np.array([comparison.names.index(name) for name in names])
    first, second = (slots[side] for side in np.triu_indices(len(names), 1))
    pooled = pool(comparison.by_case(cases, fair), times_drawn[:, :, None] * cells)
    trees = (hierarchy.linkage(pairs, "average") for pairs in root(pooled[:, first, second]))
    found = Counter(clade for merges in trees for clade in _clades(merges))
    return [found[clade] / RESAMPLES for clade in tree(actual.distance).clades]


def plane(distance: Floats) -> tuple[Floats, float]:
    """Two coordinates for each, and Kruskal's stress-1: how far the map's distances are off.

    Classical scaling gives the start, which majorisation (SMACOF) improves.
    """
    n, wanted = len(distance), squareform(distance, checks=False)
    centring = np.eye(n) - 1 / n
    spread, axes = np.linalg.eigh(-centring @ distance**2 @ centring / 2)
    points = np.zeros((n, 2))
    points[:, :n] = (axes * root(spread))[:, ::-1][:, :2]
    if not wanted.any():
        return points, 0.0
    for _ in range(150):
        shown = cdist(points, points)
        pull = np.divide(distance, shown, out=np.zeros_like(shown), where=shown > 0)
        points = (pull.sum(axis=1, keepdims=True) * points - pull @ points) / n
    points *= np.where(points[0] > 0, -1, 1)  # an eigenvector's sign is arbitrary
    return points, float(np.linalg.norm(pdist(points) - wanted) / np.linalg.norm(wanted))
