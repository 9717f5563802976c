"""What a hierarchical model is made of: terms, their prior, and groups of nearby regions."""

import functools
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stook.core.model.arrays import Floats, Ints

Sharing = Literal["shared", "car", "cell"]

# So many yields tell the sds well enough, and each step of finding them costs a whole solve.
_SAMPLED_YIELDS = 2500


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

    def sampled(self) -> "HierarchicalModel":
        """The model of a few groups from all over a large map; a small one is its own sample."""
        share = _SAMPLED_YIELDS / np.isfinite(self.response).sum()
        if (count := int(np.ceil(share * len(self.groups)))) >= len(self.groups):
            return self
        chosen = (2 * np.arange(count) + 1) * len(self.groups) // (2 * count)
        return replace(self, groups=tuple(self.groups[i] for i in chosen))
