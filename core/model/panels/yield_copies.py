"""Predictors that are the yield under another name, and would hand a forecast the answer."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from stook.core.model.arrays import Floats
from stook.core.model.words import quoted

from .panel import Panel

_HARVEST = re.compile("yield|yld|prod", re.IGNORECASE)
_ALIKE = 0.995
_FEWEST_YEARS = 6


def without_copies(panel: Panel, trusted: Collection[str] = ()) -> Panel:
    """The panel without its `copies_in`, and with a note that names them."""
    if not (copies := copies_in(panel, trusted)):
        return panel
    kept = panel.with_predictors(np.array([p.name not in copies for p in panel.predictors]))
    return replace(kept, notes=(*panel.notes, about_copies(copies)))


def about_copies(names: Collection[str]) -> str:
    return f"Not predictors, as their values follow from the yield: {quoted(names)}."


def copies_in(panel: Panel, trusted: Collection[str] = ()) -> list[str]:
    """The predictors that rise and fall with the yield, its logarithm or the production.

    That is a correlation of 0.995 about the trend in the median region, which no forecast reaches
    and any unit, index or anomaly of the yield does. Exempt are those that are `trusted`, and
    those of one week that are not named as a yield.
    """
    logs = np.log(np.where(panel.yields > 0, panel.yields, np.nan))
    harvests = panel.yields, logs, panel.yields * panel.areas
    return [
        p.name
        for i, p in enumerate(panel.predictors)
        if p.name not in trusted
        and (p.first is None or _HARVEST.search(p.name))
        and any(_likeness(panel.values[..., i], harvest) >= _ALIKE for harvest in harvests)
    ]


def _likeness(first: Floats, second: Floats) -> float:
    """Of two (years, regions) arrays: the median size of the correlation about their trends."""
    both = np.isfinite(first) & np.isfinite(second)
    enough = both.sum(axis=0) >= _FEWEST_YEARS
    both = both[:, enough]

    def centred(values: Floats) -> Floats:
        values = np.where(both, values, 0)
        return np.asarray(both * (values - values.sum(axis=0) / both.sum(axis=0)))

    time = centred(np.arange(len(both), dtype=float)[:, None])
    time /= np.linalg.norm(time, axis=0)
    raw = [centred(values[:, enough]) for values in (first, second)]
    x, y = (values - time * (time * values).sum(axis=0) for values in raw)
    sizes = np.linalg.norm([x, y], axis=1).prod(axis=0)
    varies = sizes > 1e-6 * np.linalg.norm(raw, axis=1).prod(axis=0)
    correlations = np.abs((x * y).sum(axis=0))[varies] / sizes[varies]
    return float(np.median(correlations)) if varies.any() else 0
