"""Whether a trait of the models, such as their family, explains the distances between them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints

from .attributes import Attribute
from .estimates import CHANCE, allowing_for_search

PERMUTATIONS = 1999
_COLUMNS = ["trait", "r2", "p", "p_adjusted", "r2_by_chance", "r2_limit", "models"]


def trait_tests(distance: Floats, traits: pd.DataFrame, lineages: Ints) -> pd.DataFrame:
    """The share of the squared distances that each trait explains, and a permutation test of it.

    This is Anderson's (2001) analysis of variance; a trait that is a number enters as a line.
    Models without the trait are left out, and so is a trait that no two models share.

    Args:
        distance: (models, models).
        traits: A row for each model.
        lineages: The same code for the versions of one model, which are not independent.

    Returns:
        A row a trait, the surest first. `p_adjusted` allows for all having been tried.
        `r2_by_chance` is the mean share under permutation, and `r2_limit` its 95% quantile.
    """
    rows = []
    for name, column in traits.items():
        trait = Attribute.of(column, np.arange(len(column)))
        known = np.flatnonzero(~np.isnan(trait.values))
        values, squared = trait.values[known], distance[np.ix_(known, known)] ** 2
        different = len(np.unique(values))
        if different > 1 and len(known) > (different if trait.levels else 2) and squared.any():
            share = _shares(squared, named := bool(trait.levels))
            (r2,), null = share(values[None]), share(_permuted(values, lineages[known], named))
            p = (1 + np.sum(null >= r2 - 1e-9)) / (1 + PERMUTATIONS)
            limit = np.quantile(null, 1 - CHANCE)
            rows.append((str(name), r2, p, np.nan, null.mean(), limit, len(known)))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    table = table.assign(p_adjusted=allowing_for_search(table["p"].to_numpy(float)))
    return table.sort_values(["p", "r2"], ascending=[True, False], ignore_index=True)


def _shares(squared: Floats, named: bool) -> Callable[[Floats], Floats]:
    """The function from (ways, models) values of a trait to the share that each way explains."""
    centred = squared - squared.mean(axis=0)
    gower = (centred.mean(axis=1, keepdims=True) - centred) / 2
    total = float(np.trace(gower))

    def explained(terms: Floats) -> Floats:
        return np.asarray(((terms @ gower) * terms).sum(axis=1) / (terms**2).sum(axis=1))

    def share(ways: Floats) -> Floats:
        if not named:
            return explained(ways - ways.mean(axis=1, keepdims=True)) / total
        levels = (explained((ways == level).astype(float)) for level in np.unique(ways[0]))
        return np.asarray(sum(levels) / total)

    return share


def _permuted(values: Floats, lineages: Ints, named: bool) -> Floats:
    """(`PERMUTATIONS`, models): the trait, dealt anew as chance could have dealt it.

    If a model's versions all share the trait, they get the same again. If it tells versions apart,
    they swap it among themselves. A name that only tells whose versions they are goes to any.
    """
    rng = np.random.default_rng(0)
    _, first, lineage = np.unique(lineages, return_index=True, return_inverse=True)
    if np.array_equal(values, values[first][lineage]):
        if named and len(np.unique(values)) == len(first):
            first = lineage = np.arange(len(values))
        return rng.permuted(np.tile(values[first], (PERMUTATIONS, 1)), axis=1)[:, lineage]
    shuffled = np.argsort(lineage + rng.random((PERMUTATIONS, len(values))), axis=1)
    return values[shuffled][:, np.argsort(np.argsort(lineage, kind="stable"))]
