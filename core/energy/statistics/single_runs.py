"""Energy statistics of models that have one run each, where D² is twice the plain difference."""

import math

import numpy as np

from stook.core.compute.kernel import kernel
from stook.core.model.arrays import Floats, Ints


@kernel
def add_distances(
    values: Floats,
    observed: Floats,
    sd: Floats,
    weights: Floats,
    rows: Ints,
    squared: Floats,
    mean: Floats,
    totals: Floats,
) -> None:
    """Add each cell of (cells, models) `values` that has no NaN to its row's weighted sums.

    `squared` takes D² below its diagonal; its last name is the observations, and their diagonal
    entry takes their E_ii. `totals` are (rows, cells or weight, all or observed).
    """
    models = values.shape[1]
    for cell in range(len(values)):
        x, row, weight, whole = values[cell], rows[cell], weights[cell], True
        for i in range(models):
            whole &= x[i] == x[i]
        if not whole:
            continue
        totals[row, 0, 0] += 1
        totals[row, 1, 0] += weight
        for i in range(models):
            mean[row, i] += weight * x[i]
            for j in range(i):
                squared[row, i, j] += 2 * weight * abs(x[i] - x[j])
        y, error = observed[cell], sd[cell]
        if y != y:
            continue
        own = 2 * error / math.sqrt(math.pi)
        totals[row, 0, 1] += 1
        totals[row, 1, 1] += weight
        mean[row, models] += weight * y
        squared[row, models, models] += weight * own
        for i in range(models):
            gap = abs(x[i] - y)
            if error > 0:
                z = gap / error
                gap = gap * math.erf(z / 2**0.5) + error * (2 / math.pi) ** 0.5 * math.exp(
                    -z * z / 2
                )
            squared[row, models, i] += weight * (2 * gap - own)


@kernel
def mean_gaps(values: Floats) -> Floats:
    """Each cell's mean difference between the models that have a value; NaN for under two."""
    gaps = np.empty(len(values))
    for cell in range(len(values)):
        x, total, n = values[cell], 0.0, 0
        for i in range(len(x)):
            if x[i] == x[i]:
                n += 1
                for j in range(i):
                    gap = abs(x[i] - x[j])
                    total += gap if gap == gap else 0.0
        gaps[cell] = total / (n * (n - 1) / 2)
    return gaps


@kernel
def count_given(values: Floats) -> tuple[Ints, int]:
    """How many cells each column has a value in, and how many cells have any."""
    counts, cells = np.zeros(values.shape[1], np.int64), 0
    for cell in range(len(values)):
        given = 0
        for i in range(len(counts)):
            there = values[cell, i] == values[cell, i]
            counts[i] += there
            given += there
        cells += given > 0
    return counts, cells
