"""Means and slopes across cases, with intervals that go by independent groups of cases.

The standard error is the jackknife's: each group is left out in turn. Where a few groups carry
most of an estimate, Student's t has only as many degrees of freedom as those few afford.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from stook.core.compute.kernel import kernel
from stook.core.energy.uncertainty import LEVEL, students_t
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.studies.design import FEWEST_GROUPS

CHANCE = 1 - LEVEL
"""The rate of false findings that is allowed for, over all the tests behind one finding."""


@dataclass(frozen=True)
class Sample:
    """How some cases count: which of them err together, and what each weighs."""

    groups: Ints
    """(cases,): each one's independent group, numbered from 0."""
    weights: Floats
    inflation: float = 1.0
    """A mean's variance over what the groups show, where all cases share an error besides."""

    @staticmethod
    def independent(cases: int) -> "Sample":
        return Sample(np.arange(cases), np.ones(cases))

    def select(self, cases: Mask | Ints | slice) -> "Sample":
        return Sample(self.groups[cases], self.weights[cases], self.inflation)


@dataclass(frozen=True)
class Estimate:
    """Arrays with an entry for each column of values; NaN where there is too little to tell."""

    value: Floats
    low: Floats
    high: Floats
    p: Floats
    """The chance of a value so far from 0 if the true one were 0."""
    cases: Ints
    groups: Ints

    def named(self, name: str) -> dict[str, Floats]:
        """The value and its interval, as the columns name, name_low and name_high."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({field.name: getattr(self, field.name) for field in fields(self)})


def means(values: Floats, sample: Sample) -> Estimate:
    """The weighted mean of each column of (cases, columns) values, which may have NaN.

    >>> found = means(np.array([[1.0], [2.0], [3.0]]), Sample.independent(3))
    >>> found.table().round(2).iloc[0, :3].tolist()
    [2.0, -0.48, 4.48]
    """
    return of_means(lambda mean: mean, values, sample)


def of_means(statistic: Callable[[Floats], Floats], values: Floats, sample: Sample) -> Estimate:
    """A function of the columns' means, from (…, columns) to (…, results), such as their ratio.

    A single result rests on the cases of all the columns; of several, each on its own column's.
    """
    count, weight, _, total, *_ = group_sums(np.zeros(len(values)), values, sample)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = statistic(total.sum(axis=0) / weight.sum(axis=0))
        left_out = statistic((total.sum(axis=0) - total) / (weight.sum(axis=0) - weight))
    count, weight = (
        v[:, : len(value)] if len(value) > 1 else v.max(axis=1, keepdims=True)
        for v in (count, weight)
    )
    left_out = value + (left_out - value) * sample.inflation**0.5
    return _jackknife(value, left_out, count, _effective(weight) - 1)


def slopes(x: Floats, values: Floats, sample: Sample, less: Floats | None = None) -> Estimate:
    """The weighted least-squares slope on x of each column of values, `less` one value a case."""
    known = x[~np.isnan(x)]
    return slopes_from(group_sums(x - (known.mean() if len(known) else 0), values, sample, less))


def slopes_from(sums: Floats) -> Estimate:
    """`slopes`, given the `group_sums`."""
    whole = sums.sum(axis=1)

    def slope(_: Floats, w: Floats, x: Floats, y: Floats, xx: Floats, xy: Floats) -> Floats:
        spread = xx - x * x / w
        return (xy - x * y / w) / np.where(spread > 1e-10 * whole[4], spread, np.nan)

    count, weight, x, _, xx, _ = sums
    with np.errstate(invalid="ignore", divide="ignore"):
        value, left_out = slope(*whole), slope(*(whole[:, None] - sums))
        centre = whole[2] / whole[1]
        rounding = 1e-9 * np.abs(whole[3]) / np.sqrt(whole[4] * whole[1])
        leverage = xx - 2 * centre * x + centre**2 * weight
    freedom = np.minimum(_effective(leverage), (count > 0).sum(axis=0) - 1)
    return _jackknife(np.where(np.abs(value) < rounding, 0, value), left_out, count, freedom)


def group_sums(x: Floats, values: Floats, sample: Sample, less: Floats | None = None) -> Floats:
    """(6, groups, columns): the count of cases, and the weighted sums of 1, x, y, x² and xy."""
    sums = np.zeros((int(sample.groups.max(initial=0)) + 1, 6, values.shape[1]))
    x, values, weights = (np.ascontiguousarray(v, float) for v in (x, values, sample.weights))
    less = np.zeros(len(x)) if less is None else less
    _add_up(x, values, less, weights, sample.groups.astype(np.int64, copy=False), sums)
    return sums.transpose(1, 0, 2)


def allowing_for_search(p: Floats) -> Floats:
    """Holm's (1979) p values, which allow for all these tests having been tried. NaN is no test.

    >>> allowing_for_search(np.array([0.01, np.nan, 0.04, 0.03])).round(2).tolist()
    [0.03, nan, 0.06, 0.06]
    """
    order = np.argsort(p, axis=None)
    tests_left = np.count_nonzero(~np.isnan(p)) - np.arange(p.size)
    allowed = np.empty(p.size)
    allowed[order] = np.minimum(np.maximum.accumulate(p.ravel()[order] * tests_left), 1)
    return allowed.reshape(p.shape)


def _effective(shares: Floats) -> Floats:
    """How many equal groups these (groups, columns) shares of an estimate are worth."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(shares.sum(axis=0) ** 2 / np.square(shares).sum(axis=0))


def _jackknife(value: Floats, left_out: Floats, count: Floats, freedom: Floats) -> Estimate:
    from scipy.special import stdtr  # slow to load

    groups = (count > 0).sum(axis=0)
    freedom = np.where(groups < FEWEST_GROUPS, np.nan, np.maximum(freedom, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        squares = np.square(left_out - value).sum(axis=0, where=count > 0)
        error = np.sqrt(squares * (groups - 1) / groups)
        t = np.where((value == 0) & (error == 0), 0, np.abs(value) / error)
    reach = students_t(freedom) * error
    cases = count.sum(axis=0).astype(int)
    return Estimate(value, value - reach, value + reach, 2 * stdtr(freedom, -t), cases, groups)


@kernel
def _add_up(
    x: Floats, values: Floats, less: Floats, weights: Floats, groups: Ints, sums: Floats
) -> None:
    for case in range(len(x)):
        at, weight, own = x[case], weights[case], sums[groups[case]]
        if at != at or not weight > 0:
            continue
        for column in range(values.shape[1]):
            y = values[case, column] - less[case]
            there, y = (1.0, y) if y == y else (0.0, 0.0)
            w, wy = weight * there, weight * y
            own[0, column] += there
            own[1, column] += w
            own[2, column] += w * at
            own[3, column] += wy
            own[4, column] += w * at * at
            own[5, column] += wy * at
