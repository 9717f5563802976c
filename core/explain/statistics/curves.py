"""Values against a condition: their means at its levels or in bins of it, and smooth curves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints

from .attributes import Attribute
from .estimates import Sample, group_sums

_MOST_POINTS, _BINS, _STEPS = 40, 24, 30
FEWEST_TO_SMOOTH = 10
"""With fewer different values of the condition, a curve only joins the means."""


@dataclass(frozen=True)
class Curves:
    """Frames with a column a name, indexed by the condition's number or the index of its level."""

    condition: str
    levels: tuple[str, ...]
    points: pd.DataFrame
    """Weighted means."""
    lines: pd.DataFrame
    binned: bool
    """Whether a point stands for a range of the condition, and not one value."""

    @property
    def smooth(self) -> bool:
        return not self.levels and len(self.points) >= FEWEST_TO_SMOOTH

    def labels(self, places: pd.Index | pd.Series) -> list[str | float]:
        """Places on the condition's axis, as its numbers or the names of its levels."""
        return [self.levels[int(place)] if self.levels else place for place in places]

    def table(self, beside_lines: pd.DataFrame | None = None) -> pd.DataFrame:
        """The points and any smooth lines as one table, whose column "kind" tells them apart."""
        lines = pd.concat([self.lines, beside_lines], axis=1)
        kinds = {"mean": self.points, "curve": lines} if self.smooth else {"mean": lines}
        table = pd.concat(kinds.values(), ignore_index=True)
        places = [label for each in kinds.values() for label in self.labels(each.index)]
        kind = np.repeat(list(kinds), [len(each) for each in kinds.values()])
        return pd.concat([pd.DataFrame({"kind": kind, self.condition: places}), table], axis=1)


def curves(condition: Attribute, values: Floats, names: list[str], sample: Sample) -> Curves:
    """Summarise (cases, names) values against a condition.

    A smooth curve is a local linear regression with a Gaussian kernel, within the name's range.
    """
    code, binned = bins(condition)
    origin = np.fmin.reduce(condition.values)
    sums = group_sums(condition.values - origin, values, Sample(code, sample.weights))
    sums = sums[:, sums[0].any(axis=1)]
    count, weight, x, y, *_ = sums
    at = x.sum(axis=1) / weight.sum(axis=1)
    with np.errstate(invalid="ignore"):
        points = pd.DataFrame(y / weight, (origin + at).round(10), names)
    found = Curves(condition.name, condition.levels, points, points, binned)
    if not found.smooth:
        return found
    steps = np.linspace(at[0], at[-1], _STEPS)
    lines = _local_lines(steps, at, sums, cases=int(count.sum(axis=0).max()))
    return Curves(condition.name, (), points, pd.DataFrame(lines, origin + steps, names), binned)


def bins(condition: Attribute) -> tuple[Ints, bool]:
    """A rising code for each case, and whether these are ranges with equally many cases."""
    values = condition.values
    if condition.levels:
        return np.nan_to_num(values).astype(np.int64), False
    different = pd.unique(values)
    edges = np.sort(different[~np.isnan(different)])
    if binned := len(edges) > _MOST_POINTS:
        some = values if len(values) < 50_000 else np.random.default_rng(0).choice(values, 50_000)
        edges = np.unique(np.nanquantile(some, np.arange(1, _BINS + 1) / _BINS))
    return np.searchsorted(edges[:-1], values), binned


def _local_lines(steps: Floats, at: Floats, sums: Floats, cases: int) -> Floats:
    """(steps, names): the smooth curves, from the `group_sums` of the points `at`."""
    away = np.abs(steps[:, None] - at)
    usual = np.ptp(at) * max(0.22 * cases**-0.2, 0.03)
    width = np.maximum(usual, np.sort(away, axis=1)[:, 2:3] / 2)  # wider across a gap
    _, w, x, y, xx, xy = np.exp(-0.5 * (away / width) ** 2) @ sums
    with np.errstate(invalid="ignore", divide="ignore"):
        lines = y / w + (xy - x * y / w) / (xx - x * x / w) * (steps[:, None] - x / w)
        means = sums[3] / sums[1]
    reached = np.where(sums[0] > 0, at[:, None], np.nan)
    inside = (steps[:, None] >= np.fmin.reduce(reached)) & (
        steps[:, None] <= np.fmax.reduce(reached)
    )
    lines = lines.clip(np.fmin.reduce(means), np.fmax.reduce(means))  # or a yield may go below 0
    return np.where(inside & np.isfinite(lines), lines, np.nan)
