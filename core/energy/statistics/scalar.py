"""Energy statistics in one dimension, for all pairs of models from one sort.

There D² = 2∫(F − G)² and E_ii = 2∫F(1 − F). Both are sums of positive terms, so nothing cancels
however alike two models are.
"""

import math
from dataclasses import dataclass

import numpy as np

from stook.core.compute.kernel import kernel
from stook.core.model.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class ScalarStatistics:
    """Energy statistics by step and model; NaN where a model has no member at that step."""

    count: Ints
    within: Floats
    """E_ii, dividing by n²."""
    squared: Floats
    """(steps, models, models): D², dividing by n·m."""
    ordered: Floats
    """(steps, runs): model i's values, rising, from column `starts[i]` on."""
    starts: Ints


def scalar_statistics(values: Floats, counts: Ints) -> ScalarStatistics:
    """D² and E_ii of the models in (steps, runs) `values`, with `counts` adjacent runs each."""
    values = np.fmin(values, np.inf, order="C")  # NumPy's vectorised argsort gives up on NaN
    steps, models = len(values), len(counts)
    starts = np.cumsum(counts) - counts
    count = np.zeros((steps, models), np.int64)
    within, squared = np.zeros((steps, models)), np.zeros((steps, models, models))
    ordered = np.empty_like(values)
    model_of = np.repeat(np.arange(models, dtype=np.uint32), counts)
    order = _order(values).view(np.uint64)  # unsigned indices need no wrap-around
    _integrate(values, order, model_of, starts, count, within, squared, ordered)
    squared = 2 * (squared + squared.transpose(0, 2, 1))
    absent = count == 0
    if absent.any():
        within[absent] = squared[absent] = squared.transpose(0, 2, 1)[absent] = np.nan
    return ScalarStatistics(count, within, squared, ordered, starts)


def _order(values: Floats) -> Ints:
    """`argsort` by rows. A plain sort is three times as quick, so in long rows each value carries
    its column in its last bits. A row whose order depends on those bits is sorted again."""
    if values.shape[1] < 1000:
        return np.argsort(values, axis=1)
    last_bits = 2 ** values.shape[1].bit_length() - 1
    order = _keys(values.view(np.int64), last_bits)
    order.sort(axis=1)
    unsorted = _unpack(order, last_bits, values)
    order[unsorted] = np.argsort(values[unsorted], axis=1)
    return order


@kernel
def _keys(bits: Ints, last_bits: int) -> Ints:
    """Integers that sort as the floats with these bits do, with the column in the last bits."""
    keys = np.empty(bits.shape, np.int64)
    for step in range(len(bits)):
        for run in range(bits.shape[1]):
            x = bits[step, run]  # as integers, negative floats run backwards
            keys[step, run] = (x ^ (2**63 - 1) if x < 0 else x) & ~last_bits | run
    return keys


@kernel
def _unpack(keys: Ints, last_bits: int, values: Floats) -> Mask:
    """Turn sorted keys into columns, and tell which rows they leave out of order."""
    unsorted = np.zeros(len(keys), np.bool_)
    for step in range(len(keys)):
        previous, falls = -np.inf, False
        for at in range(keys.shape[1]):
            keys[step, at] = run = keys[step, at] & last_bits
            falls |= values[step, run] < previous
            previous = values[step, run]
        unsorted[step] = falls
    return unsorted


@kernel
def _integrate(
    values: Floats,
    order: Ints,
    model_of: Ints,
    starts: Ints,
    count: Ints,
    within: Floats,
    area: Floats,
    ordered: Floats,
) -> None:
    """Walk up through all members. F_i − F_j only changes at a member of i or j, so each member
    closes one rectangle of (F_i − F_j)² against every model j, in a loop that vectorises."""
    models = len(starts)
    cdf, last, seen = np.empty(models), np.empty(models), np.empty(models, np.int64)
    for step in range(len(values)):
        row, n = values[step], count[step]
        for run in range(len(row)):
            n[model_of[run]] += row[run] < np.inf
        for j in range(models):
            cdf[j], last[j], seen[j] = 0.0, row[order[step, 0]], 0
        for run in order[step]:
            x, i = row[run], model_of[run]
            if x == np.inf:
                break
            below, previous = cdf[i], last[i]
            for j in range(models):
                since = previous if previous > last[j] else last[j]
                area[step, i, j] += (below - cdf[j]) ** 2 * (x - since)
            within[step, i] += 2 * below * (1 - below) * (x - previous)
            ordered[step, starts[i] + seen[i]] = x
            seen[i] += 1
            cdf[i], last[i] = seen[i] / n[i], x


@kernel
def mean_gap(members: Floats, points: Floats, sd: float) -> float:
    """E|X − Y|, where Y is one of the `points` plus a Gaussian error; in closed form."""
    total = 0.0
    for point in points:
        for x in members:
            if sd > 0:
                z = (x - point) / sd
                total += sd * (
                    z * math.erf(z / 2**0.5) + (2 / math.pi) ** 0.5 * math.exp(-z * z / 2)
                )
            else:
                total += abs(x - point)
    return total / (len(members) * len(points))


def bias(within: Floats, count: Ints) -> Floats:
    """What the fair E_ii adds to the plain one, and the fair D² loses: E_ii / (n − 1)."""
    return np.where(count > 1, within / np.maximum(count - 1, 1), within * 0)


def less_bias(squared: Floats, lost: Floats) -> Floats:
    """The fair D² from the plain one and each model's `bias`. It may be negative."""
    others = 1 - np.eye(lost.shape[-1])
    return squared - (lost[..., :, None] + lost[..., None, :]) * others


def root(squared: Floats) -> Floats:
    """d from D², clipped at 0."""
    return np.sqrt(np.maximum(squared, 0))


@kernel
def gaps_to_observed(
    ordered: Floats, starts: Ints, count: Ints, points: Floats, sd: Floats
) -> Floats:
    """E|X − Y| between each model and the observations."""
    gaps = np.empty(count.shape)
    for step in range(len(count)):
        replicates = 0
        for point in points[step]:
            replicates += point == point
        for model in range(len(starts)):
            members = ordered[step, starts[model] : starts[model] + count[step, model]]
            seen = points[step, :replicates]
            gaps[step, model] = mean_gap(members, seen, sd[step])  # 0/0 if either is empty
    return gaps
