"""Merging models that can't be told apart, and diluting the weights of those that are alike."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components

from stook.core.model.arrays import Floats, Ints
from stook.core.model.studies.versions import equal_shares

from .tally import Likeness


@dataclass(frozen=True)
class Distinct:
    group: Ints
    """(models,): each model's group, numbered in order of their first models."""
    shares: Floats
    """(models, groups): how a group's weight is split. A group is this mixture of its models."""
    independence: Floats
    """(groups,): 1 over the redundancy. It sums to the effective number of models."""
    lineage: Ints
    """(groups,): a code that the groups share which hold versions of one model."""
    equal: Floats
    """(models,): weights by which every model counts the same, split among its versions."""

    @property
    def dilution(self) -> Floats:
        return self.independence / float(self.independence.sum())


def distinct(likeness: Likeness, lineage: Ints) -> Distinct:
    """The groups of models that can't be told apart, and how independent each group is.

    Groups that hold versions of one model, by `lineage`, split the independence of their mixture.
    """
    squared, tolerance = likeness.squared, _tolerance(likeness)
    group, copies = _clusters(squared, tolerance), _clusters(squared, 1e-6 * tolerance)
    # Exact copies count once in their group, so that they don't gain on a near copy either.
    shares = _belonging(group) / np.bincount(copies)[copies, None]
    shares /= shares.sum(axis=0)
    holds = _belonging(group).T @ _belonging(lineage)
    joined = connected_components(holds @ holds.T, directed=False)[1]
    split = _belonging(joined) / np.bincount(joined)
    independence = _independence((shares @ split).T @ squared @ (shares @ split))
    return Distinct(group, shares, split @ independence, joined, equal_shares(lineage))


def _belonging(codes: Ints) -> Floats:
    return np.asarray(np.equal.outer(codes, np.unique(codes)), float)


def _independence(mixed: Floats) -> Floats:
    """1 over each mixture's redundancy, from the mean D² between the models of any two."""
    between = np.maximum(mixed - np.add.outer(np.diag(mixed), np.diag(mixed)) / 2, 0)
    if len(between) == 1:
        return np.ones(1)
    radius = float(np.median(np.sqrt(between[np.triu_indices(len(between), 1)]))) / 2  # σ_S
    return np.asarray(1 / np.exp(-between / max(radius**2, 1e-300)).sum(axis=1))


def _tolerance(likeness: Likeness) -> Floats:
    """The D² up to which two models can't be told apart. No copy of a model changes it.

    Two samples of one distribution have a mean D² of E_ii (1/n + 1/m), and seldom five times that;
    the cap keeps small ensembles of different models apart. Single runs have no such scale: they
    must differ by under 2% of their size, and by under a tenth of the widest gap.
    """
    noise = np.add.outer(1 / likeness.count, 1 / likeness.count)
    sampled = np.minimum.outer(likeness.within, likeness.within) * np.clip(5 * noise, 0.01, 0.15)
    size = np.add.outer(likeness.size, likeness.size)
    single = np.minimum(0.02 * size, likeness.squared.max() / 10)  # D² is twice the difference
    return np.asarray(np.where(sampled > 0, sampled, single) + 1e-9 * size)


def _clusters(squared: Floats, tolerance: Floats) -> Ints:
    """Groups in which every pair is within its tolerance."""
    if len(squared) == 1:
        return np.zeros(1, np.int64)
    pairs = np.triu_indices(len(squared), 1)
    excess = squared[pairs] / np.maximum(tolerance[pairs], 1e-100)
    labels = hierarchy.fcluster(hierarchy.linkage(excess, "complete"), 1, "distance")
    _, first, label = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[label]
