"""The paper's predictors: step 1 of `iccyf`. Monthly weather, and 3-week means of NDVI."""

from dataclasses import dataclass

import numpy as np

from stook.core.forecast.anomalies import known_range
from stook.core.model.arrays import Floats
from stook.core.model.panels.months import month_of
from stook.core.model.panels.panel import Panel


@dataclass(frozen=True)
class Index:
    """One of the paper's predictors, known from `week`."""

    name: str
    columns: tuple[int, ...]
    """The panel's predictors that it is the mean of."""
    week: int


def indices_of(panel: Panel) -> list[Index]:
    """The paper's predictors, in the order in which they become known.

    A predictor of the panel that is not of a single week stays as it is.
    """
    groups: dict[str, list[int]] = {}
    weekly = {(p.variable, p.week): i for i, p in enumerate(panel.predictors) if p.first == p.week}
    for i, p in enumerate(panel.predictors):
        if p.first != p.week:
            groups[p.name] = [i]
        elif p.is_vegetation:
            weeks = [week for week in range(p.week - 2, p.week + 1) if (p.variable, week) in weekly]
            name = f"{p.variable}{weeks[0]}_{p.week}" if len(weeks) > 1 else p.name
            groups[name] = [weekly[p.variable, week] for week in weeks]
        else:
            groups.setdefault(f"{p.variable} {month_of(p.week)[:3]}", []).append(i)
    found = [
        Index(name, tuple(own), max(panel.predictors[i].week for i in own))
        for name, own in groups.items()
    ]
    return sorted(found, key=lambda index: index.week)


def averaged(anomalies: Floats, indices: list[Index]) -> Floats:
    """(years, indices): each as the mean of those of its weeks that are there; NaN if none is.

    A mean of some weeks is kept within the range of the years that have the most, since a single
    stormy week is not a month of storms.
    """
    members = np.zeros((anomalies.shape[-1], len(indices)))
    for j, index in enumerate(indices):
        members[list(index.columns), j] = 1
    counts = np.isfinite(anomalies) @ members
    means = np.nan_to_num(anomalies) @ members / np.where(counts > 0, counts, np.nan)
    fullest = np.where(counts == counts.max(axis=0), means, np.nan)
    return np.asarray(np.clip(means, *known_range(fullest)))


def by_predictor(effects: Floats, indices: list[Index], panel: Panel) -> dict[str, Floats]:
    """The (indices, regions) effects, each shared equally among its weeks. NaN marks the unused."""
    shares: dict[str, Floats] = {}
    for index, effect in zip(indices, effects, strict=True):
        for column in index.columns:
            name, share = panel.predictors[column].name, effect / len(index.columns)
            before = shares.get(name, np.nan)
            shares[name] = np.where(np.isnan(share), before, share + np.nan_to_num(before))
    return shares
