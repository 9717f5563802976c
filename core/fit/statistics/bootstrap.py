"""Bootstrap intervals for every index, and for the models' ranks, resampling whole groups.

A group holds the pairs that err together: those of one case, site-year or year. With a dozen, a
90% percentile interval covers about 80% of the time. So each resample is also studentised by its
own jackknife, and the interval spans both kinds.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from stook.core.compute.work import LOCAL, Work
from stook.core.energy.uncertainty import students_t
from stook.core.model.arrays import Floats, Ints, Mask

from .indices import INDICES, Index
from .resamples import Resampler
from .sums import Sets, quantiles

LEVEL = 0.9
FEWEST_GROUPS = 5
TIE = 1e-9
"""Scores that differ by less than this share are equal."""
_JACKKNIFE = 12
_MANY_GROUPS = 200  # from here on, studentising changes nothing
_MOST_GROUPS = 1000  # more are dealt into this many bundles, which are as independent


@dataclass(frozen=True)
class Interval:
    """One index's interval and rank, by series; NaN if it is undefined or groups are too few."""

    low: Floats
    high: Floats
    rank: Floats
    """1 is the best, and equal values share the better rank."""
    rank_low: Floats
    """Behind only those that are better in nearly every resample."""
    rank_high: Floats


def bootstrap_intervals(
    simulated: Floats,
    observed: Floats,
    group: Ints,
    ranked: int,
    seed: int = 0,
    resamples: int = 1000,
    weights: Floats | None = None,
    keys: Iterable[str] = INDICES,
    *,
    work: Work = LOCAL,
) -> dict[str, Interval]:
    """Intervals of the indices `keys` for (pairs, series) simulations, of which the first `ranked`
    series compete. `group` numbers each pair's independent group."""
    random, indices = np.random.default_rng(seed), {key: INDICES[key] for key in keys}
    group, count = renumbered(group)
    if count > _MOST_GROUPS:
        group, count = (random.permutation(count) % _MOST_GROUPS)[group], _MOST_GROUPS
    absolute = any(index.absolute for index in indices.values())
    resampler = Resampler(simulated, observed, Sets.of(group, count), weights, absolute)
    resamples = resamples if count >= FEWEST_GROUPS else 1  # then only the ranks are wanted
    draws = random.integers(count, size=(resamples + 1, count))
    draws[0] = np.arange(count)  # the sample itself
    kept = _jackknife(count)
    found: dict[str, list[Floats]] = {key: [] for key in indices}
    for totals in work.track("Resampling the cases", *resampler.resampled(draws, kept)):
        for key, index in indices.items():
            found[key].append(index(totals).reshape(-1, len(kept), simulated.shape[1]))
    enough = np.count_nonzero(resampler.each.n, axis=0) >= FEWEST_GROUPS
    return {
        key: _interval(index, np.concatenate(found[key]), enough, ranked, _tails(count))
        for key, index in work.track("Ranking the models", indices.items())
    }


def renumbered(codes: Ints) -> tuple[Ints, int]:
    """The codes counted from 0 with no gaps, and how many there are. It needs no sort.

    >>> renumbered(np.array([7, 2, 7]))
    (array([1, 0, 1]), 2)
    """
    used = np.bincount(codes) > 0
    return (np.cumsum(used) - 1)[codes], int(used.sum())


def _tails(count: int) -> Floats:
    """The levels of an interval's ends, widened as Student's t widens a normal interval."""
    from scipy.special import ndtr  # slow to load

    freedom = max(count - 1, 1)
    reach = students_t(freedom, LEVEL) * np.sqrt(count / freedom)
    return np.asarray(ndtr([-reach, reach]))


def _jackknife(count: int) -> Mask:
    """Which places of a resample to keep: all of them, and then all but each group in turn."""
    groups = min(count, _JACKKNIFE) if count < _MANY_GROUPS else 0
    return np.not_equal(np.arange(count) % _JACKKNIFE, np.arange(-1, groups)[:, None])


def _wins(shortfall: Floats) -> Ints:
    """(series, series): in how many rows one is ahead of the other by more than rounding error."""
    by_series = np.ascontiguousarray(shortfall.T)
    return np.array(
        [np.count_nonzero(own * (1 + TIE) + TIE**2 < by_series, 1) for own in by_series]
    )


def _interval(index: Index, values: Floats, enough: Mask, ranked: int, tails: Floats) -> Interval:
    """An index's intervals, from its (resamples, jackknife, series) values; the sample is first."""
    whole = values[:, 0]
    error = values[:, 1:].std(axis=1) if values.shape[1] > 1 else np.ones_like(whole)
    usable = error > 1e-9 * error[0]  # a resample of one or two groups may have no jackknife error
    t = np.divide(whole - whole[0], error, out=np.full_like(whole, np.nan), where=usable)
    studentised = whole[0] - error[0] * quantiles(t[1:], tails)
    ends = np.vstack([whole[:1], quantiles(whole[1:], tails), studentised]).clip(*index.bounds)

    shortfall = np.where(np.arange(len(enough)) < ranked, index.shortfall(whole), np.nan)
    beats, wins = _wins(shortfall[:1]) > 0, _wins(shortfall[1:])
    defined = (~np.isnan(shortfall[1:])).astype(np.float32)
    surely = (wins > tails[1] * (defined.T @ defined)) & beats
    surely &= enough & enough[:, None]
    competes = np.where(np.isnan(shortfall[0]), np.nan, 0)
    blank = np.where(enough & ~np.isnan(whole[0]), 0, np.nan)
    return Interval(
        low=np.fmin.reduce(ends) + blank,
        high=np.fmax.reduce(ends) + blank,
        rank=1 + beats.sum(axis=0) + competes,
        rank_low=1 + surely.sum(axis=0) + competes + blank,
        rank_high=np.sum(competes == 0) - surely.sum(axis=1) + competes + blank,
    )
