"""What observed cells are worth as evidence, given that those of a case or a group err together."""

import numpy as np

from stook.core.model.arrays import Floats, Ints

_USUAL_CORRELATION, _MOST_CORRELATION = 0.5, 0.9


def shared_error(error: Floats, case: Ints, group: Ints) -> float:
    """The correlation between the errors of two cases of one group, by analysis of variance.

    Cases and groups are numbered from 0 with no gaps. Few groups pull it toward a half.
    """
    of_case = np.zeros(case.max() + 1, int)
    of_case[case] = group
    each, sizes = np.bincount(case, error) / np.bincount(case), np.bincount(of_case)
    cases, groups = len(each), len(sizes)
    if groups in (1, cases) or not np.ptp(each):
        return _USUAL_CORRELATION * (groups < cases)
    means = np.bincount(of_case, each) / sizes
    within = np.sum((each - means[of_case]) ** 2) / (cases - groups)
    between = sizes @ (means - each.mean()) ** 2 / (groups - 1)
    common = max(between - within, 0) * (groups - 1) / (cases - sizes @ sizes / cases)
    found = ((groups - 1) * common / (common + within) + _USUAL_CORRELATION) / groups
    return min(float(found), _MOST_CORRELATION)


def worth(case: Ints, weights: Floats) -> Floats:
    """How many independent observations each cell would be worth, were the cases independent.

    The dates of a case are taken as correlated by a half, and so are worth two cases at most.
    Unequal weights lower the total, to Kish's effective size.

    >>> worth(np.array([0, 0, 0, 1]), np.ones(4)).tolist()
    [0.5, 0.5, 0.5, 1.0]
    """
    dates = np.bincount(case)[case]
    of_case = np.bincount(case, weights / dates)
    return np.asarray(weights * of_case.sum() / (of_case @ of_case) * 2 / (1 + dates))


def decorrelated(
    columns: Floats, precision: Floats, group: Ints, sizes: Floats, correlation: float
) -> tuple[Floats, Floats]:
    """(columns, cells) values, and their groups' means, each scaled to have independent errors.

    This is generalised least squares for an error that a group shares: a group of many cases says
    much about their differences, and little more than one case about their level.
    """
    total = np.bincount(group, precision)
    means = np.array([np.bincount(group, precision * column) for column in columns]) / total
    inflation = 1 - correlation + correlation * sizes
    shared = means * (1 - np.sqrt((1 - correlation) / inflation))
    cells = (columns - shared.take(group, axis=1)) * np.sqrt(precision / (1 - correlation))
    return cells, means * np.sqrt(total / inflation)
