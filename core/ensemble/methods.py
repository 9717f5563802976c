"""The ways to weight models. A new one is one entry of `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize

from stook.core.model.arrays import Floats

from .redundancy import Distinct


class Training(NamedTuple):
    """The distinct models' record in some folds; the fields are sums of those in `Record`."""

    gram: Floats
    to_observed: Floats


@dataclass(frozen=True)
class Method:
    about: str
    fixed: Callable[[Distinct], Floats] | None = None
    """The weights of all models, for a method that needs no observations."""
    candidates: Callable[[Distinct, Training], Floats] | None = None
    """Otherwise the groups' weights at each of its `settings`, the most cautious first."""
    setting: str = ""
    """What a setting means, with {} for its value."""
    settings: tuple[float, ...] = ()


_AT_ONCE = 40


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


# σ_D, as multiples of the models' median distance to the observations.
_SKILL_RADII = np.geomspace(4, 0.125, 41)
# How far to go from the dilution weights toward the best mixture.
_TRUST = np.linspace(0, 1, 41)


def _climwip(models: Distinct, training: Training) -> Floats:
    squared = training.to_observed / max(
        float(np.median(np.sqrt(training.to_observed))) ** 2, 1e-100
    )
    weights = models.dilution * np.exp(-(squared - squared.min()) / _SKILL_RADII[:, None] ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _stacking(models: Distinct, training: Training) -> Floats:
    step = best_mixture(training.gram) - models.dilution
    return np.asarray(models.dilution + _TRUST[:, None] * step)


METHODS = {
    "equal": Method(
        "Every model counts the same.",
        fixed=lambda models: np.full(len(models.group), 1 / len(models.group)),
    ),
    "dilution": Method(
        "Models that resemble each other share their weight.",
        fixed=lambda models: models.shares @ models.dilution,
    ),
    "climwip": Method(
        "Dilution, times each model's closeness to the observations.",
        candidates=_climwip,
        setting="weights fall off at {:.2f} times the median distance to the observations",
        settings=tuple(_SKILL_RADII),
    ),
    "stacking": Method(
        "The mixture with the best CRPS, shrunk toward dilution.",
        candidates=_stacking,
        setting="it goes {:.0%} of the way from dilution to the best mixture",
        settings=tuple(_TRUST),
    ),
}
