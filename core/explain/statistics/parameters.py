"""How much of an output's variance each parameter explains alone: Var(E[y | x]) / Var(y).

The members are taken as they are, with no special design. E[y | x] is a least-squares curve of
cosines of the parameter's rank (Plischke 2010), and R² is adjusted for the curve's terms, which
removes the upward bias that bins or an unadjusted curve have.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebvander
from scipy.special import fdtrc

from stook.core.model.arrays import Floats, Ints, Mask

FEWEST_MEMBERS = 10


@dataclass(frozen=True)
class FirstOrder:
    """Arrays by output, then by parameter; NaN where either is constant, or members are too few."""

    share: Floats
    """Chance can put it a little below 0. Clip it after averaging, or the mean is too high."""
    error: Floats
    """The share's standard error."""
    p: Floats
    """The chance of so large a share if the parameter had no effect (an F test)."""
    direction: Floats
    """The correlation of output and parameter."""


def first_order(parameters: Floats, outputs: Floats) -> FirstOrder:
    """Estimate each parameter's first-order share of each output's variance.

    Args:
        parameters: (members, parameters). A member with NaN is left out for that parameter.
        outputs: (outputs, members), such as a variable in each case and on each day. A member
            with NaN is left out for that output.

    >>> x = np.random.default_rng(0).uniform(size=(5000, 2))
    >>> first_order(x, (x @ [2, 1])[None]).share.round(1).tolist()
    [[0.8, 0.2]]
    """
    found = np.full((4, len(outputs), parameters.shape[1]), np.nan)
    for rows, has_output in _alike(~np.isnan(outputs)):
        for columns, has_parameter in _alike(~np.isnan(parameters.T)):
            members = has_output & has_parameter
            if members.sum() >= FEWEST_MEMBERS:
                x, y = parameters[np.ix_(members, columns)], outputs[rows].compress(members, 1)
                found[:, rows[:, None], columns] = _complete(x, y)
    return FirstOrder(*found)


def _alike(present: Mask) -> Iterator[tuple[Ints, Mask]]:
    """The rows that have the same members, with those members."""
    code, _ = pd.factorize(np.array([row.tobytes() for row in np.packbits(present, 1)], object))
    for rows in pd.Series(code).groupby(code).indices.values():
        yield rows, present[rows[0]]


def _complete(parameters: Floats, outputs: Floats) -> Floats:
    """The fields of `FirstOrder`, where nothing is missing."""
    n, outputs = len(parameters), _unit_rows(outputs)
    curves = [_curve_terms(x) for x in parameters.T]
    terms = np.array([curve.shape[1] or np.nan for curve in curves])
    owner = np.repeat(np.eye(len(curves)), [curve.shape[1] for curve in curves], axis=0)
    r2 = np.minimum(np.square(outputs @ np.hstack(curves)) @ owner, 1)
    free = n - 1 - terms
    share = 1 - (1 - r2) * (n - 1) / free
    error = (1 - r2) * np.sqrt(4 * np.maximum(share, 0) / free + 2 * terms / free**2)
    p = fdtrc(terms, free, r2 / terms / np.maximum((1 - r2) / free, 1e-300))
    return np.array([share, error, p, outputs @ _unit_rows(parameters.T).T])


def _unit_rows(values: Floats) -> Floats:
    """Rows less their mean, scaled to length 1; NaN for a constant one."""
    centred = values - values.mean(axis=1, keepdims=True)
    length = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    return np.asarray(centred / np.where(np.ptp(values, axis=1) > 0, length, np.nan)[:, None])


def _curve_terms(x: Floats) -> Floats:
    """(members, terms): orthonormal columns that span the curves of x, without their mean.

    More members afford more cosines. x itself is a term too, for the sake of a long tail.
    """
    levels, level, counts = np.unique(x, return_inverse=True, return_counts=True)
    if len(levels) == 1:
        return np.empty((len(x), 0))
    rank = (np.cumsum(counts) - counts / 2) / len(x)
    cosines = min(round(len(x) ** (1 / 3)), len(levels) - 1)
    waves = chebvander(np.cos(np.pi * rank), cosines)[:, 1:]  # T_k(cos t) = cos kt
    terms = np.column_stack([(levels - x.mean()) / x.std(), waves])[level]
    terms -= terms.mean(axis=0)
    size, axes = np.linalg.eigh(terms.T @ terms)
    kept = size > 1e-10 * size[-1]
    return np.asarray(terms @ (axes[:, kept] / np.sqrt(size[kept])))
