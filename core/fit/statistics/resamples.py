"""The `Sums` of resamples that draw whole groups of pairs."""

from collections.abc import Iterator

import numpy as np

from stook.core.compute.kernel import one_blas_thread
from stook.core.model.arrays import Floats, Ints, Mask

from .sums import Sets, Sums, sums

_FEW_PAIRS = 300
_VALUES_AT_ONCE = 2_000_000


class Resampler:
    """Sums a few pairs anew for each resample. Many are summed once a group, and those sums pooled.

    Pooling is exact but for the three sums of absolute deviations from ō, which moves with the
    resample. With `absolute`, they follow a parabola through three values of ō.
    """

    def __init__(
        self,
        simulated: Floats,
        observed: Floats,
        groups: Sets,
        weights: Floats | None,
        absolute: bool,
    ) -> None:
        self.pairs, self.groups, self.weights = (simulated, observed), groups, weights
        self.each = each = sums(simulated, observed, groups, weights)
        self.pooled = len(observed) > _FEW_PAIRS
        if not self.pooled:
            return
        there = each.n > 0
        share = each.weight / each.weight.sum(axis=0).clip(1e-300)
        # Deviations from the first group that has a mean stay exactly 0 for what is constant.
        first = there.argmax(axis=0), np.arange(there.shape[1])
        self.origin = each.mean_o[first], each.mean_s[first]
        o, s, e = (
            np.where(there, mean - origin, 0)
            for mean, origin in zip(each[1:4], (*self.origin, 0), strict=True)
        )
        self.middle = self.origin[0] + (share * o).sum(axis=0)
        self.step = 1.5 * np.linalg.norm(share * (o + self.origin[0] - self.middle), axis=0)
        knots = [
            sums(simulated, observed, groups, weights, self.middle + side * self.step)
            for side in (-1, 0, 1) * absolute
        ]
        w = each.weight
        terms = [each.n, w, w * o, w * s, w * e, each.ee, each.abs_e]
        terms += [each.oo + w * o * o, each.ss + w * s * s, each.so + w * s * o]
        terms += [total for t in knots for total in (t.abs_o, t.reach, t.reach2)]
        self.terms = np.array(terms)

    def resampled(self, draws: Ints, kept: Mask) -> tuple[Iterator[Sums], int]:
        """The sums of each row of `draws` cut down by each row of `kept`, in so many pieces."""
        size = 12 * self.pairs[0].shape[1]
        size = max(size, draws.shape[1] if self.pooled else len(self.groups.rows))
        count = min(len(draws), 1 + len(draws) * len(kept) * size // _VALUES_AT_ONCE)
        add_up = self._from_groups if self.pooled else self._from_pairs
        sizes = kept.sum(axis=1)
        return (
            add_up(piece[:, np.nonzero(kept)[1]].ravel(), np.tile(sizes, len(piece)))
            for piece in np.array_split(draws, count)
        ), count

    def _from_pairs(self, drawn: Ints, sizes: Ints) -> Sums:
        """The sums of resamples that take the next `sizes` of the `drawn` groups."""
        pairs = np.diff(self.groups.edges)[drawn]
        ends = np.cumsum(pairs)
        rows = np.arange(ends[-1]) + np.repeat(self.groups.edges[drawn] - (ends - pairs), pairs)
        edges = np.concatenate([[0], ends[np.cumsum(sizes) - 1]])
        return sums(*self.pairs, Sets(self.groups.rows[rows], edges), self.weights)

    @one_blas_thread()  # its products are too small to gain from threads
    def _from_groups(self, drawn: Ints, sizes: Ints) -> Sums:
        count = self.terms.shape[1]
        places = np.repeat(np.arange(len(sizes)), sizes) * count + drawn
        times = np.bincount(places, minlength=len(sizes) * count).reshape(-1, count).astype(float)
        n, weight, o, s, e, ee, abs_e, oo, ss, so, *knots = times @ self.terms
        o, s, e = (total / np.where(n > 0, weight, np.nan) for total in (o, s, e))
        oo, ss, so = (
            (oo - weight * o * o).clip(0),
            (ss - weight * s * s).clip(0),
            so - weight * s * o,
        )
        o, s = o + self.origin[0], s + self.origin[1]
        absolute = [oo + ee] * 3  # like them, 0 only if all the values are equal
        if knots:
            x = (o - self.middle) / np.where(self.step > 0, self.step, np.inf)
            low, middle, high = np.reshape(knots, (3, 3, *x.shape))
            absolute = (middle + x * (high - low) / 2 + x**2 * ((high + low) / 2 - middle)).clip(0)
        return Sums(
            n, o, s, e, oo, ss, so, ee, abs_e, absolute[0], absolute[1], absolute[2], weight
        )
