"""One case's daily summary, as the series that the Season page draws."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..block import END, Clock, season_days, time_labels
from .scalar import root
from .summary import Summary


@dataclass(frozen=True)
class Season:
    """Arrays by day, then by model."""

    models: tuple[str, ...]
    clock: Clock | None
    summary: Summary
    band: Floats
    mean: Floats
    spread: Floats
    """√E_ii"""
    distance: Floats
    """(days, models, models)"""
    to_observed: Floats
    """NaN on days without an observation."""

    @property
    def days(self) -> list[int]:
        return list(season_days(self.summary.time, self.clock).tolist())

    @property
    def labels(self) -> list[str]:
        return list(time_labels(self.summary.time, self.clock).tolist())

    def table(self) -> pd.DataFrame:
        """A row a day and model."""
        index = pd.MultiIndex.from_product([self.labels, self.models], names=["date", "model"])
        columns = dict(zip(("q05", "q50", "q95"), np.moveaxis(self.band, -1, 0), strict=True))
        columns |= {"mean": self.mean, "spread": self.spread, "to observed": self.to_observed}
        columns |= {f"to {model}": self.distance[:, :, i] for i, model in enumerate(self.models)}
        return pd.DataFrame(
            {name: values.ravel() for name, values in columns.items()}, index
        ).reset_index()


def season(
    summary: Summary, models: tuple[str, ...], clock: Clock | None, fair: bool = False
) -> Season:
    daily = summary.select(summary.time != END)
    models = tuple(model for model in models if daily.count[:, daily.names.index(model)].any())
    slots = np.array([daily.names.index(model) for model in models], int)
    squared, within = daily.estimate(fair)
    return Season(
        models,
        clock,
        daily,
        daily.band[:, slots],
        daily.mean[:, slots],
        root(within[:, slots]),
        root(squared[:, slots[:, None], slots]),
        root(squared[:, slots, -1]),
    )


def crossings(season: Season, threshold: float) -> dict[str, int]:
    """For each model whose mean crosses the threshold, the first step on the other side."""
    found = {}
    for model, mean in zip(season.models, season.mean.T, strict=True):
        steps = np.flatnonzero(~np.isnan(mean))
        above = mean[steps] >= threshold
        if (above != above[0]).any():
            found[model] = int(steps[np.argmax(above != above[0])])
    return found


def widest_step(season: Season) -> int:
    """When the models are furthest apart, on average over their pairs."""
    pairs = (~np.isnan(season.distance)).sum(axis=(1, 2))
    return int(np.argmax(np.nansum(season.distance, axis=(1, 2)) / np.maximum(pairs, 1)))
