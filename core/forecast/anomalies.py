"""Predictors as departures from each region's usual values, with their gaps filled."""

from dataclasses import replace

import numpy as np

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.panels.panel import Panel, Predictor

# Keeps the covariance of many predictors over few years invertible.
_RIDGE = 0.05
_WILD = 10


def columns_by_variable(predictors: tuple[Predictor, ...]) -> dict[str, Ints]:
    """The positions of each variable's predictors."""
    columns: dict[str, list[int]] = {}
    for position, predictor in enumerate(predictors):
        columns.setdefault(predictor.variable, []).append(position)
    return {variable: np.array(own) for variable, own in columns.items()}


def without_wild_values(panel: Panel) -> tuple[Panel, list[str]]:
    """Blank values ten times further out than their variable is in any other year, and say so.

    Such a value is a slip of the hand or of the unit, and would swamp a regression.
    """
    values, notes = panel.values.copy(), []
    for variable, own in columns_by_variable(panel.predictors).items():
        series = values[..., own]
        if not np.isfinite(series).any():
            continue
        distances = np.nan_to_num(np.abs(series - np.nanmedian(series)))
        yearly = distances.max(axis=(1, 2))
        limit = _WILD * np.sort(yearly)[-2]
        if 0 < limit < yearly.max():
            values[..., own] = np.where(distances > limit, np.nan, series)
            year = panel.years[yearly.argmax()]
            notes.append(f'Values of "{variable}" in {year} are wildly out of range, and left out.')
    return replace(panel, values=values), notes


def departures(panel: Panel, now: int) -> tuple[Floats, Floats]:
    """The anomalies, and the usual values that they depart from, which leave out year `now`."""
    means = usual(np.delete(panel.values, now, axis=0))
    return panel.values - means, means


def varying(values: Floats, rows: Mask) -> Mask:
    """The predictors that change from year to year in some region, over these (years, regions)."""
    seen = np.where(rows[..., None], values, np.nan)
    return np.asarray((np.fmax.reduce(seen, axis=0) > np.fmin.reduce(seen, axis=0)).any(axis=0))


def usual(values: Floats) -> Floats:
    """The mean over the years; for a region with no values, that of the other regions."""
    counts, totals = np.isfinite(values).sum(axis=0), np.nansum(values, axis=0)
    overall = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return np.asarray(np.where(counts > 0, totals / np.maximum(counts, 1), overall))


def known_range(anomalies: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest anomaly over the years; both are 0 where none is known."""
    return np.nan_to_num(np.fmin.reduce(anomalies)), np.nan_to_num(np.fmax.reduce(anomalies))


class GapFiller:
    """Fills a region-year's missing anomalies from its neighbours', and by regression on its own.

    What goes into the guess, and what comes out, is kept within the region's known range.
    Otherwise one record value of a predictor that hardly varies would throw the guess far out.
    """

    def __init__(self, anomalies: Floats, neighbours: Mask) -> None:
        self._range, self._neighbours = known_range(anomalies), neighbours
        nearby = self._nearby(anomalies) * np.isfinite(anomalies)
        shared, size = np.nansum(anomalies * nearby, axis=(0, 1)), (nearby**2).sum(axis=(0, 1))
        self._slopes = np.clip(shared / np.where(size > 0, size, 1), 0, 1)
        rows = np.concatenate(anomalies - self._slopes * nearby)
        scaled = np.nan_to_num(rows) / np.sqrt(np.maximum(np.isfinite(rows).sum(axis=0), 1))
        covariance = scaled.T @ scaled
        variances = np.where(covariance.diagonal() > 0, covariance.diagonal(), 1)
        self._precision = np.linalg.inv(covariance + _RIDGE * np.diag(variances))

    def __call__(self, anomalies: Floats) -> Floats:
        if not np.isnan(anomalies).any():
            return anomalies
        tame = np.clip(anomalies, *self._range)
        expected = self._slopes * self._nearby(tame)
        guesses = expected + self._regressed(np.concatenate(tame - expected)).reshape(tame.shape)
        return np.where(np.isnan(anomalies), np.clip(guesses, *self._range), anomalies)

    def _nearby(self, anomalies: Floats) -> Floats:
        """The mean over each region's neighbours that have a value; 0 if none has."""
        values, known = np.nan_to_num(anomalies), np.isfinite(anomalies)
        means = [
            values[:, own].sum(axis=1) / np.maximum(known[:, own].sum(axis=1), 1)
            for own in self._neighbours
        ]
        return np.stack(means, axis=1)

    def _regressed(self, rows: Floats) -> Floats:
        """Each row with the conditional mean of what it lacks, given what it has."""
        filled, missing = np.nan_to_num(rows), np.isnan(rows)
        alike: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(missing.any(axis=1)).tolist():
            alike.setdefault(missing[row].tobytes(), []).append(row)
        for group in alike.values():
            precision = self._precision[gaps := missing[group[0]]]
            guess = np.linalg.solve(precision[:, gaps], -precision @ filled[group].T)
            filled[np.array(group)[:, None], gaps] = guess.T
        return filled
