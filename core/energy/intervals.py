"""How sure a pooled D² is: against other members, and against other cases."""

import numpy as np
from scipy.special import stdtrit

from ..arrays import Floats, Ints

LEVEL = 0.95
FEWEST_CASES = 3
MANY_MEMBERS = 12
"""From this many on, it can be told whether members stay high or low from case to case."""
_TAIL = (1 + LEVEL) / 2


def over_members(fair: Floats, bias: Floats, cases: Floats, members: Ints) -> tuple[Floats, Floats]:
    """The ends of an interval for the D² that endless members would give; NaN for single runs.

    `bias` is the plain D² less the `fair` one, and `cases` how many independent ones it rests on.
    The fair D² is unbiased, with a variance of at most (4·D²·bias + 2·bias²) / cases. The interval
    has every D² that is within Student's t standard errors of it, so it holds at 0 too.
    """
    freedom = np.where(members > 1, members - 1, np.inf)
    with np.errstate(invalid="ignore", divide="ignore"):
        t = stdtrit(np.where(bias > 0, cases * np.minimum.outer(freedom, freedom), np.nan), _TAIL)
        step = t**2 * bias / cases
        # At D² = 0 the error is as skewed as χ², whose tail lies beyond the Gaussian's.
        at_zero = np.maximum(2 * step * bias, (step - bias / cases) ** 2)
        middle = np.maximum(fair, 0) + 2 * step
        reach = np.sqrt(4 * step * (middle - step) + at_zero)
        ceiling = (np.sqrt(fair + bias) + t * np.sqrt(bias)) ** 2  # by the triangle inequality
    return middle - reach, np.fmin(middle + reach, ceiling)


def over_cases(squared: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The ends of a t interval, on a log scale, for the weighted mean of (cases, …) D².

    NaN with fewer than `FEWEST_CASES`.
    """
    squared, weights = squared[weights > 0], weights[weights > 0]
    if (n := len(weights)) < FEWEST_CASES:
        return (np.full(squared.shape[1:], np.nan),) * 2
    mean = np.tensordot(weights, squared, 1)
    variance = np.tensordot(weights**2, (squared - mean) ** 2, 1) * n / (n - 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        factor = np.exp(stdtrit(n - 1, _TAIL) * np.sqrt(variance) / mean)
    return mean / factor, mean * factor


def persistence(deviations: Floats, weights: Floats, members: Ints) -> Floats:
    """For each model, 1 ÷ the number of independent cases that its members' errors are worth.

    `deviations` are (cases, names, some members), each from its model's mean. A member that is
    high in all cases, as one parameter set often is, doesn't average out: that gives 1. The
    estimate is tr(Σ²)/tr(Σ)², for the covariance Σ between cases. It is 0 for few members.
    """
    found = np.zeros(len(members))
    for model in np.flatnonzero(members >= MANY_MEMBERS):
        some = np.nan_to_num(deviations[:, model, : members[model]]).astype(float)
        some -= some.mean(axis=1, keepdims=True)
        products = some.T * weights @ some
        if own := products.diagonal().mean():
            found[model] = min(products[np.triu_indices(len(products), 1)].var() / own**2, 1)
    return found
