"""Predictors as departures from each region's usual values, with their gaps filled."""

import numpy as np

from ..arrays import Floats, Mask

# Keeps the covariance of many predictors over few years invertible.
_RIDGE = 0.05


def varying(values: Floats, rows: Mask) -> Mask:
    """The predictors that change from year to year in some region, over these (years, regions)."""
    seen = np.where(rows[..., None], values, np.nan)
    return np.asarray((np.fmax.reduce(seen, axis=0) > np.fmin.reduce(seen, axis=0)).any(axis=0))


def usual(values: Floats) -> Floats:
    """The mean over the years; for a region with no values, that of the other regions."""
    counts, totals = np.isfinite(values).sum(axis=0), np.nansum(values, axis=0)
    overall = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return np.asarray(np.where(counts > 0, totals / np.maximum(counts, 1), overall))


class GapFiller:
    """Fills a region-year's missing anomalies by regression on those that it has."""

    def __init__(self, anomalies: Floats) -> None:
        rows = np.concatenate(anomalies)
        scaled = np.nan_to_num(rows) / np.sqrt(np.maximum(np.isfinite(rows).sum(axis=0), 1))
        covariance = scaled.T @ scaled
        variances = np.where(covariance.diagonal() > 0, covariance.diagonal(), 1)
        self._precision = np.linalg.inv(covariance + _RIDGE * np.diag(variances))

    def __call__(self, anomalies: Floats) -> Floats:
        rows = np.concatenate(anomalies)
        filled, missing = np.nan_to_num(rows), np.isnan(rows)
        alike: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(missing.any(axis=1)).tolist():
            alike.setdefault(missing[row].tobytes(), []).append(row)
        for group in alike.values():
            precision = self._precision[gaps := missing[group[0]]]
            guess = np.linalg.solve(precision[:, gaps], -precision @ filled[group].T)
            filled[np.array(group)[:, None], gaps] = guess.T
        return filled.reshape(anomalies.shape)
