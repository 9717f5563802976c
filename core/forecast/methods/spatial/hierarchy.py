"""What a hierarchical model is made of: terms, their prior, and groups of nearby regions."""

import functools
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stook.core.model.arrays import Floats, Ints, Mask

Sharing = Literal["shared", "car", "cell"]

CAR_DEPENDENCE = 0.95
# A group's covariance is dense, so its cost is cubic in its region-years. A map with more than
# this is cut into groups of at most half as many.
_DENSE_CELLS = 2000


@dataclass(frozen=True)
class Term:
    """Adds `features · weights` to each region-year. The weights are normal, with one sd.

    The sharing says who has the same weights: all regions (`shared`); each its own, like its
    neighbours' (`car`); or each region-year its own (`cell`: noise).
    """

    name: str
    sharing: Sharing
    features: Floats
    """(years, regions, any number)."""
    typical: float
    """The prior median of the sd, for a response of unit variance."""
    families: tuple[str, ...] = ()
    """Terms learn their sd from each other, the more so the more families they share."""


@dataclass(frozen=True)
class RegionGroup:
    """Nearby regions that are solved together, as one dense block of the covariance."""

    regions: Ints
    car: Floats
    """The covariance of the conditional autoregressive prior, scaled to a mean variance of 1."""


@dataclass(frozen=True)
class Prior:
    """The joint normal prior of the terms' log sds."""

    mean: Floats
    precision: Floats

    def log_density(self, log_sds: Floats) -> float:
        return -0.5 * float((log_sds - self.mean) @ self.precision @ (log_sds - self.mean))


@dataclass(frozen=True)
class HierarchicalModel:
    """A response, and the terms that add up to it."""

    terms: tuple[Term, ...]
    groups: tuple[RegionGroup, ...]
    response: Floats
    """(years, regions), NaN where it is unknown."""

    @functools.cached_property
    def prior(self) -> Prior:
        """The prior that puts each sd within a factor of e of its typical value, 2 times in 3."""
        kin = [{k, *term.families} for k, term in enumerate(self.terms)]
        covariance = [[len(a & b) / np.sqrt(len(a) * len(b)) for a in kin] for b in kin]
        return Prior(np.log([term.typical for term in self.terms]), np.linalg.inv(covariance))


def region_groups(neighbours: Mask, years: int) -> tuple[RegionGroup, ...]:
    """The map in groups small enough to solve, by halving it along its longest direction.

    `car` terms are independent between groups and `shared` terms span them, so the posterior
    stays exact while time and memory grow only in step with the number of regions.
    """
    whole = np.arange(len(neighbours))
    count = 1 if len(whole) * years <= _DENSE_CELLS else -(-2 * len(whole) * years // _DENSE_CELLS)
    pieces = _split(neighbours, whole, min(count, len(whole)))
    return tuple(RegionGroup(piece, _car(neighbours[np.ix_(piece, piece)])) for piece in pieces)


def _split(neighbours: Mask, regions: Ints, count: int) -> list[Ints]:
    if count == 1:
        return [np.sort(regions)]
    from scipy.sparse import csgraph, csr_array  # slow to load

    graph = csr_array(neighbours[np.ix_(regions, regions)])
    ordered = regions[csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True)]
    half = count // 2
    cut = len(regions) * half // count
    return _split(neighbours, ordered[:cut], half) + _split(neighbours, ordered[cut:], count - half)


def _car(neighbours: Mask) -> Floats:
    """The regions' CAR covariance. One with no neighbour is independent, with the mean variance."""
    counts = neighbours.sum(axis=1)
    covariance = np.linalg.inv(np.diag(np.maximum(counts, 1)) - CAR_DEPENDENCE * neighbours)
    if (linked := counts > 0).any():
        covariance[linked] /= covariance.diagonal()[linked].mean()
    return covariance
