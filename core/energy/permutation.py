"""Permutation tests of whether two models can be told apart."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Floats
from ..study import Study
from ..work import LOCAL, Work, cached
from .comparison import spreads
from .distances import Question
from .joint import vectors

PERMUTATIONS = 999
MOST = 500
"""A test takes a random subsample of this many members of a model, or cases."""


@dataclass(frozen=True)
class Verdict:
    p: float
    """NaN if there was nothing to permute."""
    sizes: tuple[int, ...]


def members_differ(x: Floats, y: Floats, seed: int = 0) -> Verdict:
    """Do two (members, dimensions) samples come from one distribution? Székely and Rizzo's test."""
    rng = np.random.default_rng(seed)
    x, y = (rng.permutation(sample)[:MOST] for sample in (x, y))
    signs = np.repeat([1 / len(x), -1 / len(y)], [len(x), len(y)])
    both = np.vstack([x, y])
    shuffled = rng.permuted(np.tile(signs, (PERMUTATIONS, 1)), axis=1)
    return Verdict(_p(-cdist(both, both), signs, shuffled), (len(x), len(y)))


def cases_differ(x: Floats, y: Floats, seed: int = 0) -> Verdict:
    """Is one model's value a case systematically unlike the other's?

    If not, swapping the two within any case changes nothing, so the statistic is the energy
    distance between the differences and their mirror image.
    """
    rng = np.random.default_rng(seed)
    gaps = rng.permutation((x - y)[~np.isnan(x - y)])[:MOST]
    if len(gaps) < 2:
        return Verdict(np.nan, (len(gaps),))
    form = abs(np.add.outer(gaps, gaps)) - abs(np.subtract.outer(gaps, gaps))
    swaps = rng.choice([-1.0, 1.0], (PERMUTATIONS, len(gaps)))
    return Verdict(_p(form, np.ones(len(gaps)), swaps), (len(gaps),))


def _p(form: Floats, actual: Floats, shuffled: Floats) -> float:
    statistic, chance = actual @ form @ actual, np.einsum("pi,pi->p", shuffled @ form, shuffled)
    rounding = 1e-12 * abs(actual) @ abs(form) @ abs(actual)  # ties must count as ties
    return float((1 + np.sum(chance >= statistic - rounding)) / (1 + len(chance)))


@cached(version=1)
def pair_in_case(
    study: Study, question: Question, case: str, pair: tuple[str, str], *, work: Work = LOCAL
) -> Verdict:
    """The test on two models' members in one case; a pooled season is tested as one curve."""
    scales = {replace(q, models=pair): s for q, s in spreads(study, question, work=work).items()}
    found = next(vectors(study, scales, [case]), None)
    if found is None or len(found.models) < 2 or found.counts.min() < 2:
        return Verdict(np.nan, ())
    x, y = np.split(found.weighted()[0], found.counts[:1])
    return members_differ(x, y)
