"""The few sums over pairs of simulated and observed values from which every index follows."""

from typing import NamedTuple

import numpy as np

from stook.core.compute.kernel import in_slices, kernel
from stook.core.model.arrays import Floats, Ints

# Series are taken this many at a time, so that their running sums stay in the fastest cache.
_TILE = 256


class Sums(NamedTuple):
    """Each is (sets, series). s is simulated, o observed, e = s − o, and ō the mean of o.

    Every mean and sum but `n` is weighted, if the pairs have weights.
    """

    n: Floats
    mean_o: Floats
    mean_s: Floats
    mean_e: Floats
    oo: Floats
    """Σ(o − ō)²"""
    ss: Floats
    """Σ(s − s̄)²"""
    so: Floats
    """Σ(s − s̄)(o − ō)"""
    ee: Floats
    """Σe²"""
    abs_e: Floats
    """Σ|e|"""
    abs_o: Floats
    """Σ|o − ō|"""
    reach: Floats
    """Σ(|s − ō| + |o − ō|)"""
    reach2: Floats
    """Σ(|s − ō| + |o − ō|)²"""
    weight: Floats
    """The pairs' total weight, which is `n` if they have none."""


class Sets(NamedTuple):
    """Groups or resamples of pairs: set k holds `rows[edges[k]:edges[k + 1]]`, repeats allowed."""

    rows: Ints
    edges: Ints

    @classmethod
    def of(cls, groups: Ints, count: int) -> "Sets":
        """The sets that each pair's group number defines."""
        if count == 1:
            return cls.whole(len(groups))
        sizes = np.bincount(groups, minlength=count)
        narrow = groups.astype(np.min_scalar_type(count))  # which NumPy sorts in linear time
        return cls(np.argsort(narrow, kind="stable"), np.concatenate([[0], np.cumsum(sizes)]))

    @classmethod
    def whole(cls, pairs: int) -> "Sets":
        """One set of all the pairs."""
        return cls(np.arange(pairs), np.array([0, pairs]))


def sums(
    simulated: Floats,
    observed: Floats,
    sets: Sets,
    weights: Floats | None = None,
    centre: Floats | None = None,
) -> Sums:
    """Sum (pairs, series) simulations against (pairs,) observations, skipping NaN simulations.

    A `centre` for each series takes the place of ō in the sums of deviations.
    """
    simulated = np.ascontiguousarray(simulated, dtype=float)
    count, series = len(sets.edges) - 1, simulated.shape[1]
    out = np.empty((len(Sums._fields), count, series))
    tiles = -(-series // _TILE)
    # Copies, since numba compiles anew for each array that is read-only or strided.
    o, w, c = (
        np.require(np.empty(0) if values is None else values, float, ["C", "W"])
        for values in (observed, weights, centre)
    )

    def fill(tasks: slice) -> None:
        _fill(simulated, o, w, c, sets.rows, sets.edges, tasks.start, tasks.stop, out)

    in_slices(fill, count * tiles, len(sets.rows) * min(series, _TILE) // max(count, 1))
    return Sums(*out)


def quantiles(values: Floats, levels: Floats) -> Floats:
    """`np.nanquantile` along the first axis, without its loop in Python over the other axes."""
    ordered = np.sort(values, axis=0)
    last = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    place = np.multiply.outer(levels, last)
    low = np.take_along_axis(ordered, np.floor(place).astype(int), axis=0)
    high = np.take_along_axis(ordered, np.ceil(place).astype(int), axis=0)
    return np.asarray(low + (high - low) * (place % 1))


@kernel
def _fill(
    simulated: Floats,
    observed: Floats,
    weights: Floats,
    centre: Floats,
    rows: Ints,
    edges: Ints,
    first: int,
    last: int,
    out: Floats,
) -> None:
    """Do the tasks from `first` to `last`; a task is one tile of series in one set."""
    series = simulated.shape[1]
    tiles = -(-series // _TILE)
    totals, ranges = np.empty((len(out), _TILE)), np.empty((4, _TILE))
    for task in range(first, last):
        k, start = task // tiles, task % tiles * _TILE
        stop, chosen = min(start + _TILE, series), rows[edges[k] : edges[k + 1]]
        totals[:, : stop - start] = 0
        _means(simulated, observed, weights, chosen, start, stop, totals, ranges)
        about = centre[start:stop] if len(centre) else totals[1]
        _deviations(simulated, observed, weights, about, chosen, start, stop, totals)
        for field in range(len(out)):
            for j in range(stop - start):
                out[field, k, start + j] = totals[field, j]


@kernel
def _means(
    simulated: Floats,
    observed: Floats,
    weights: Floats,
    rows: Ints,
    start: int,
    stop: int,
    totals: Floats,
    ranges: Floats,
) -> None:
    """Fill the count, weight and means of `totals`, for the series from `start` to `stop`."""
    n, mean_o, mean_s, mean_e, weight = totals[0], totals[1], totals[2], totals[3], totals[12]
    low_o, high_o, low_s, high_s = ranges[0], ranges[1], ranges[2], ranges[3]
    ranges[::2, : stop - start], ranges[1::2, : stop - start] = np.inf, -np.inf
    for row in rows:
        o, values = observed[row], simulated[row, start:stop]
        w = weights[row] if len(weights) else 1.0
        for j in range(len(values)):
            s = values[j]
            there = s == s
            n[j] += there
            weight[j] += w if there else 0.0
            mean_o[j] += w * o if there else 0.0
            mean_s[j] += w * s if there else 0.0
            mean_e[j] += w * (s - o) if there else 0.0
        for j in range(len(values)):
            s = values[j]
            low_o[j] = o if (s == s) & (o < low_o[j]) else low_o[j]
            high_o[j] = o if (s == s) & (o > high_o[j]) else high_o[j]
            low_s[j] = s if s < low_s[j] else low_s[j]
            high_s[j] = s if s > high_s[j] else high_s[j]
    for j in range(stop - start):
        mean_o[j] = _unrounded(mean_o[j] / weight[j], low_o[j], high_o[j])
        mean_s[j] = _unrounded(mean_s[j] / weight[j], low_s[j], high_s[j])
        mean_e[j] /= weight[j]


@kernel
def _unrounded(mean: float, low: float, high: float) -> float:
    """A mean rid of the rounding error that would turn a zero denominator into a tiny one."""
    if low == high:
        return low
    return 0.0 if abs(mean) <= 1e-14 * (high - low) else mean


@kernel
def _deviations(
    simulated: Floats,
    observed: Floats,
    weights: Floats,
    mean_o: Floats,
    rows: Ints,
    start: int,
    stop: int,
    totals: Floats,
) -> None:
    """Fill the rest of `totals`, given its means."""
    mean_s, oo, ss, so = totals[2], totals[4], totals[5], totals[6]
    ee, abs_e, abs_o, reach, reach2 = totals[7], totals[8], totals[9], totals[10], totals[11]
    for row in rows:
        o, values = observed[row], simulated[row, start:stop]
        w = weights[row] if len(weights) else 1.0
        for j in range(len(values)):
            s = values[j]
            do = o - mean_o[j] if s == s else 0.0
            ds = s - mean_s[j] if s == s else 0.0
            oo[j] += w * do * do
            ss[j] += w * ds * ds
            so[j] += w * ds * do
            abs_o[j] += w * abs(do)
        for j in range(len(values)):
            s = values[j]
            e = s - o if s == s else 0.0
            both = abs(s - mean_o[j]) + abs(o - mean_o[j]) if s == s else 0.0
            ee[j] += w * e * e
            abs_e[j] += w * abs(e)
            reach[j] += w * both
            reach2[j] += w * both * both
