"""How each way to predict does on cases that were left out of its fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from stook.core.energy.uncertainty import students_t
from stook.core.fit.probabilistic import covered
from stook.core.fit.references import REFERENCES, with_references
from stook.core.fit.statistics.bootstrap import LEVEL
from stook.core.model.arrays import Floats, Ints, Mask

from .calibration import Calibration
from .methods import BASELINE, CALIBRATED
from .track_record import TrackRecord

MEDIAN, BEST_SINGLE = REFERENCES[1], "best single model"


class Fitted(NamedTuple):
    """All that is learnt from the observations of some cases."""

    weights: dict[str, Floats]
    """By method, and for the `BEST_SINGLE` model."""
    calibration: Calibration


class _Outcome(NamedTuple):
    scores: Floats
    """(folds,): the weighted sum of the CRPS."""
    means: Floats
    """(cells,)"""
    inside: Mask | None = None
    """(cells,): whether the 90% band holds the observation."""


def mixture_crps(weights: Floats, gram: Floats) -> Floats:
    """The CRPS wᵀGw of (..., models) weights, with one Gram matrix or one each."""
    pulled = weights @ gram if gram.ndim == 2 else np.matmul(weights[..., None, :], gram)[..., 0, :]
    return np.asarray((pulled * weights).sum(axis=-1).clip(0))


def skill_table(record: TrackRecord, fits: Sequence[Fitted], lineage: Ints) -> pd.DataFrame:
    """method, crps, rmse, coverage90; and `gain`, the percent by which its CRPS is below that of
    equal weights, with an interval. Each fold is predicted by its own one of the `fits`."""
    *methods, _ = fits[0].weights
    weights = {name: np.array([fit.weights[name] for fit in fits]) for name in fits[0].weights}
    outcomes = {method: _weighted(record, weights[method]) for method in methods}
    outcomes[CALIBRATED] = _calibrated(record, [fit.calibration for fit in fits])
    outcomes[MEDIAN] = _median(record, lineage)
    outcomes[BEST_SINGLE] = _weighted(record, weights[BEST_SINGLE])._replace(inside=None)
    rows = []
    for method, (scores, means, inside) in outcomes.items():
        gain, reach = _gain(scores, outcomes[BASELINE].scores)
        crps, rmse = scores.sum() / len(means), record.rmse(means)
        coverage = np.nan if inside is None else 100 * np.average(inside, weights=record.weight)
        rows.append((method, crps, rmse, coverage, gain, gain - reach, gain + reach))
    columns = ["method", "crps", "rmse", "coverage90", "gain", "gain_low", "gain_high"]
    return pd.DataFrame(rows, columns=columns)


def _weighted(record: TrackRecord, weights: Floats) -> _Outcome:
    """How mixtures did, given (folds, models) weights."""
    means, below, equal = (
        np.einsum("ij,ij->i", weights[record.fold], values)
        for values in (record.simulated.means, record.below, record.equal)
    )
    return _Outcome(mixture_crps(weights, record.gram), means, covered(below, equal, 90))


def _calibrated(record: TrackRecord, calibrations: Sequence[Calibration]) -> _Outcome:
    scores, means = np.zeros(len(record.gram)), np.zeros(len(record.fold))
    inside = np.zeros(len(means), bool)
    for fold, fitted in enumerate(calibrations):
        out = record.fold == fold
        predicted, observed = fitted.predict(record.simulated.select(out)), record.observed[out]
        low, high = predicted.quantiles(np.array([0.05, 0.95])).T
        scores[fold], means[out] = predicted.crps(observed) @ record.weight[out], predicted.mean
        inside[out] = (low <= observed) & (observed <= high)
    return _Outcome(scores, means, inside)


def _median(record: TrackRecord, lineage: Ints) -> _Outcome:
    medians = with_references(record.simulated.means, lineage)[:, -1]
    errors = np.bincount(record.fold, record.weight * np.abs(medians - record.observed))
    return _Outcome(errors.astype(float), medians)


def _gain(scores: Floats, baseline: Floats) -> tuple[float, float]:
    """The percent gain, and half the width of its paired t interval over folds."""
    if not baseline.sum():
        return np.nan, np.nan
    folds, ratio = len(scores), scores.sum() / baseline.sum()
    if folds == 1:
        return 100 * (1 - ratio), np.nan
    error = (scores - ratio * baseline).std(ddof=1) / np.sqrt(folds) / baseline.mean()
    return 100 * (1 - ratio), 100 * error * float(students_t(folds - 1, LEVEL))
