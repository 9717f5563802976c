"""How well a model's members, taken as a distribution, describe the observations."""

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Mask

from .scored_pairs import ScoredPairs, mean_across

POOL = "all models pooled"
COVERAGES = (50, 80, 90)
_MOST_BINS = 10


def covered(below: Floats, equal: Floats, level: float) -> Mask:
    """Whether observations lie in the central `level` percent of a distribution, given its shares
    below and equal to them."""
    tail = (100 - level) / 200 - 1e-9
    return (below + equal > tail) & (below < 1 - tail)


def _positions(pairs: ScoredPairs) -> tuple[tuple[str, ...], Floats, Floats, Floats]:
    """Names, and by cell the shares of members below and equal to the observation, and their
    number. The last is the pool, in which every model weighs the same."""
    below, equal, count = pairs.below, pairs.equal, pairs.count.astype(float)
    if len(pairs.models) == 1:
        return pairs.models, below, equal, count
    below, equal = (np.column_stack([share, mean_across(share)]) for share in (below, equal))
    return (*pairs.models, POOL), below, equal, np.column_stack([count, count.sum(axis=1)])


def probabilistic_scores(pairs: ScoredPairs) -> dict[str, Floats]:
    """crps and coverage50, 80 and 90 (in percent), by group and model, with the pool last.

    Coverage is undefined where there is one member; the pool's CRPS is the Ensemble page's matter.
    """
    _, below, equal, count = _positions(pairs)

    def by_group(values: Floats) -> Floats:
        means = pd.DataFrame(values).groupby(pairs.group).mean()
        return np.asarray(means.reindex(columns=range(count.shape[1])))

    scores = {"crps": by_group(pairs.crps)}
    for level in COVERAGES:
        inside = covered(below, equal, level)
        scores[f"coverage{level}"] = by_group(np.where(count > 1, 100.0 * inside, np.nan))
    return scores


def probabilistic_table(pairs: ScoredPairs) -> pd.DataFrame:
    """model, n, members, crps and the coverages, for pairs of one group."""
    names, _, _, count = _positions(pairs)
    sizes = {"n": (count > 0).sum(axis=0), "members": count.max(axis=0).astype(int)}
    scores = {name: values[0] for name, values in probabilistic_scores(pairs).items()}
    return pd.DataFrame({"model": names, **sizes, **scores})


def rank_histograms(pairs: ScoredPairs) -> pd.DataFrame:
    """model, low, middle, high, percent: where the observations rank among a model's members.

    An observation is spread evenly over the ranks that it could have, so that ties and unequal
    numbers of members leave a calibrated model flat. Models of one member have none.
    """
    names, below, equal, count = _positions(pairs)
    tables = [pd.DataFrame({"model": [], "low": [], "middle": [], "high": [], "percent": []})]
    for i, name in enumerate(names):
        if (several := count[:, i] > 1).any():
            n = count[several, i]
            start, width = below[several, i] * n / (n + 1), (equal[several, i] * n + 1) / (n + 1)
            edges = np.linspace(0, 1, int(min(_MOST_BINS, n.max() + 1)) + 1)
            share = np.diff(np.clip((edges[:, None] - start) / width, 0, 1).mean(axis=1))
            low, high = 100 * edges[:-1], 100 * edges[1:]
            bins = {"low": low, "middle": (low + high) / 2, "high": high, "percent": 100 * share}
            tables.append(pd.DataFrame({"model": name, **bins}))
    return pd.concat(tables[1:] or tables, ignore_index=True)
