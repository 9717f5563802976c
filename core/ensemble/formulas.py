"""How each weighting of `WEIGHTINGS` computes its weights."""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from stook.core.model.arrays import Floats

from .redundancy import Distinct

_AT_ONCE = 40


class Training(NamedTuple):
    """The distinct models' record in some folds; the fields are sums of those in `TrackRecord`."""

    gram: Floats
    to_observed: Floats


def equal(models: Distinct) -> Floats:
    return models.equal


def dilution(models: Distinct) -> Floats:
    """Each group's independence, normalised, and split among its models."""
    return models.shares @ models.dilution


def climwip(models: Distinct, training: Training) -> tuple[Floats, Floats]:
    """Dilution times exp(−(d/σ)²), for each σ as a multiple of the median distance d to the
    observations."""
    radii, median = np.geomspace(4, 0.125, 41), float(np.median(np.sqrt(training.to_observed)))
    squared = training.to_observed / max(median**2, 1e-100)
    weights = models.dilution * np.exp(-(squared - squared.min()) / radii[:, None] ** 2)
    return radii, weights / weights.sum(axis=1, keepdims=True)


def stacking(models: Distinct, training: Training) -> tuple[Floats, Floats]:
    """The weights at each share of the way from dilution to the `best_mixture`."""
    trust, step = np.linspace(0, 1, 41), best_mixture(training.gram) - models.dilution
    return trust, models.dilution + trust[:, None] * step


def best_mixture(gram: Floats) -> Floats:
    """The weights on the simplex that minimise wᵀGw.

    Few of many models get any weight. So solve for some, and bring in those that would lower the
    score until there are none.
    """
    some, least = np.sort(np.argsort(np.diag(gram), kind="stable")[:_AT_ONCE]), np.inf
    while True:
        weights = np.zeros(len(gram))
        weights[some] = _nearest_origin(gram[np.ix_(some, some)])
        pull = gram @ weights
        score, most_promising = float(weights @ pull), np.argsort(pull)[:_AT_ONCE]
        helpful = np.setdiff1d(most_promising[pull[most_promising] < score * (1 - 1e-9)], some)
        if not len(helpful) or score >= least:
            return weights
        some, least = np.union1d(np.flatnonzero(weights), helpful), score


def _nearest_origin(gram: Floats) -> Floats:
    """The best mixture is the point of a convex hull nearest the origin, which Lawson and Hanson's
    non-negative least squares finds exactly."""
    values, vectors = np.linalg.eigh(gram / max(float(np.median(np.diag(gram))), 1e-100))
    points = np.vstack([np.sqrt(np.maximum(values, 0))[:, None] * vectors.T, np.ones(len(gram))])
    weights = optimize.nnls(points, np.eye(len(points))[-1], maxiter=100 * len(gram))[0]
    return np.asarray(weights / weights.sum())
