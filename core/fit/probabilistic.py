"""How well a model's members, taken as a distribution, describe the observations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.compute.kernel import in_slices
from stook.core.fit.statistics.indices import INDICES
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.studies.versions import equal_shares

from .scored_pairs import ScoredPairs

POOL = "all models pooled"
COVERAGES = (50, 80, 90)
_MOST_BINS = 10


@dataclass(frozen=True)
class _Positions:
    """By cell, the shares of some runs that are below and equal to the observation."""

    name: str
    below: Floats
    equal: Floats
    count: Ints


def covered(below: Floats, equal: Floats, level: float) -> Mask:
    """Whether observations lie in the central `level` percent of a distribution, given its shares
    below and equal to them."""
    tail = (100 - level) / 200 - 1e-9
    return (below + equal > tail) & (below < 1 - tail)


def _of_models(pairs: ScoredPairs) -> Iterator[_Positions]:
    """Those of each model's members; none if every model has one run."""
    if runs := pairs.members:
        for i, model in enumerate(pairs.models):
            yield _Positions(model, runs.below[:, i], runs.equal[:, i], runs.count[:, i])


def _of_pool(pairs: ScoredPairs) -> _Positions:
    """Those of all the runs. Every model weighs the same, and its versions split that weight."""
    shares, cells = equal_shares(pairs.lineage), len(pairs.case)
    pool = _Positions(POOL, np.empty(cells), np.empty(cells), np.empty(cells, int))

    def fill(at: slice) -> None:
        some = pairs.select(at)
        total, below, equal = (
            np.einsum("ij,j->i", values, shares) for values in (some.present, *some.placing())
        )
        runs = some.members.count if some.members else some.present
        pool.below[at], pool.equal[at] = below / total, equal / total
        pool.count[at] = np.einsum("ij->i", runs, dtype=int)

    in_slices(fill, cells, len(shares))
    return pool


def _mean_by_group(pairs: ScoredPairs, values: Floats | Mask, counted: Mask) -> Floats:
    weights = counted * (1.0 if pairs.weight is None else pairs.weight)
    total, summed = (
        np.bincount(pairs.group, each, len(pairs.groups)) if pairs.groups[1:] else each.sum()[None]
        for each in (weights, np.where(counted, values, 0) * weights)
    )
    return np.asarray(summed / np.where(total > 0, total, np.nan))


def _coverages(pairs: ScoredPairs, runs: _Positions) -> list[Floats]:
    inside = (covered(runs.below, runs.equal, level) for level in COVERAGES)
    return [100 * _mean_by_group(pairs, each, runs.count > 1) for each in inside]


def probabilistic_scores(pairs: ScoredPairs) -> dict[str, Floats]:
    """crps and coverage50, 80 and 90 (in percent), by group and model.

    One member has no coverage, and its CRPS is its MAE.
    """
    crps = INDICES["mae"](pairs.totals)[:, : len(pairs.models)]
    coverages = np.full((len(COVERAGES), *crps.shape), np.nan)
    for i, runs in enumerate(_of_models(pairs)):
        if pairs.members:
            crps[:, i] = _mean_by_group(pairs, pairs.members.crps[:, i], runs.count > 0)
        coverages[:, :, i] = _coverages(pairs, runs)
    return {"crps": crps} | {f"coverage{c}": x for c, x in zip(COVERAGES, coverages, strict=True)}


def probabilistic_fit(pairs: ScoredPairs) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For pairs of one group: a table of model, n, members, crps and the coverages, with the pool
    last, and the `_rank_histogram` of each that has several runs.

    The pool's CRPS is the Ensemble page's matter.
    """
    sizes = {
        "n": pairs.totals.n[0, : len(pairs.models)].astype(int),
        "members": pairs.members.count.max(axis=0) if pairs.members else 1,
    }
    scores = {name: values[0] for name, values in probabilistic_scores(pairs).items()}
    table, each = pd.DataFrame({"model": pairs.models, **sizes, **scores}), [*_of_models(pairs)]
    if len(pairs.models) > 1:
        each.append(pool := _of_pool(pairs))
        held = np.concatenate(_coverages(pairs, pool))
        table.loc[len(table)] = [POOL, len(pool.count), pool.count.max(), np.nan, *held]
    histograms = [_rank_histogram(runs, pairs.weight) for runs in each if runs.count.max() > 1]
    nothing = pd.DataFrame(columns=["model", "low", "middle", "high", "percent"])
    return table, pd.concat(histograms or [nothing], ignore_index=True)


def _rank_histogram(runs: _Positions, weight: Floats | None) -> pd.DataFrame:
    """model, low, middle, high, percent: where the observations rank among some runs.

    An observation is spread evenly over the ranks that it could have, so that ties and unequal
    numbers of members leave a calibrated model flat.
    """
    n = runs.count
    start, width = runs.below * n / (n + 1), (runs.equal * n + 1) / (n + 1)
    # Many observations have the same span of ranks, and each span is then worked out once.
    code, spans = pd.factorize(np.where(n > 1, start + 1j * width, np.nan))
    mass = np.bincount(code + 1, weight)[1:]
    edges = np.linspace(0, 1, int(min(_MOST_BINS, n.max() + 1)) + 1)
    share = np.diff(np.clip((edges[:, None] - spans.real) / spans.imag, 0, 1) @ mass) / mass.sum()
    low, high = 100 * edges[:-1], 100 * edges[1:]
    bins = {"low": low, "middle": (low + high) / 2, "high": high, "percent": 100 * share}
    return pd.DataFrame({"model": runs.name, **bins})
