"""How each way to predict does on cases that were left out of its fit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stook.core.compute.work import Work
from stook.core.energy.uncertainty import students_t
from stook.core.fit.bootstrap import LEVEL
from stook.core.fit.probabilistic import covered
from stook.core.fit.scored_pairs import REFERENCES
from stook.core.model.arrays import Floats

from .calibration import calibrate
from .matrices import TrackRecord
from .methods import BASELINE, CALIBRATED

MEDIAN, BEST_SINGLE = REFERENCES[1], "best single model"


class _Outcome(NamedTuple):
    scores: Floats
    """(folds,): the sum of the CRPS."""
    means: Floats
    """(cells,)"""
    coverage: float = np.nan


def mixture_crps(weights: Floats, gram: Floats) -> Floats:
    """The CRPS wᵀGw of (..., models) weights, with one Gram matrix or one each."""
    pulled = weights @ gram if gram.ndim == 2 else np.matmul(weights[..., None, :], gram)[..., 0, :]
    return np.asarray((pulled * weights).sum(axis=-1).clip(0))


def skill_table(record: TrackRecord, left_out: dict[str, Floats], work: Work) -> pd.DataFrame:
    """method, crps, rmse, coverage90; and `gain`, the percent by which its CRPS is below that of
    equal weights, with an interval. `left_out` has the weights fitted without each fold."""
    outcomes = {method: _weighted(record, weights) for method, weights in left_out.items()}
    outcomes[CALIBRATED] = _calibrated(record, work)
    outcomes[MEDIAN], outcomes[BEST_SINGLE] = _median(record), _best_single(record)
    rows = []
    for method, (scores, means, coverage) in outcomes.items():
        gain, reach = _gain(scores, outcomes[BASELINE].scores)
        crps, rmse = scores.sum() / len(means), np.sqrt(np.mean((means - record.observed) ** 2))
        rows.append((method, crps, rmse, coverage, gain, gain - reach, gain + reach))
    columns = ["method", "crps", "rmse", "coverage90", "gain", "gain_low", "gain_high"]
    return pd.DataFrame(rows, columns=columns)


def _weighted(record: TrackRecord, weights: Floats) -> _Outcome:
    """How mixtures did, given the (folds, models) weights that were fitted without each fold."""
    means, below, equal = (
        (weights[record.fold] * values).sum(axis=1)
        for values in (record.simulated.means, record.below, record.equal)
    )
    return _Outcome(
        mixture_crps(weights, record.gram), means, 100 * covered(below, equal, 90).mean()
    )


def _calibrated(record: TrackRecord, work: Work) -> _Outcome:
    scores, means, inside = np.zeros(len(record.gram)), np.zeros(len(record.fold)), 0
    for fold in work.track("Testing the calibration", range(len(scores))):
        out, rest = record.fold == fold, record.fold != fold
        fitted = calibrate(record.simulated.select(rest), record.observed[rest], record.case[rest])
        predicted, observed = fitted.predict(record.simulated.select(out)), record.observed[out]
        low, high = predicted.quantiles(np.array([0.05, 0.95])).T
        scores[fold], means[out] = predicted.crps(observed).sum(), predicted.mean
        inside += int(np.sum((low <= observed) & (observed <= high)))
    return _Outcome(scores, means, 100 * inside / len(means))


def _median(record: TrackRecord) -> _Outcome:
    medians = np.median(record.simulated.means, axis=1)
    errors = np.bincount(record.fold, np.abs(medians - record.observed))
    return _Outcome(errors.astype(float), medians)


def _best_single(record: TrackRecord) -> _Outcome:
    """How the model did that is best without each fold."""
    own = np.einsum("fii->fi", record.gram)
    rest = own.sum(axis=0) - own  # a tie goes to the first, as among the subsets
    best = np.argmax(rest <= rest.min(axis=1, keepdims=True) + 1e-12 * own.sum(axis=0), axis=1)
    return _weighted(record, np.eye(own.shape[1])[best])._replace(coverage=np.nan)


def _gain(scores: Floats, baseline: Floats) -> tuple[float, float]:
    """The percent gain, and half the width of its paired t interval over folds."""
    if not baseline.sum():
        return np.nan, np.nan
    folds, ratio = len(scores), scores.sum() / baseline.sum()
    error = (scores - ratio * baseline).std(ddof=1) / np.sqrt(folds) / baseline.mean()
    return 100 * (1 - ratio), 100 * error * float(students_t(folds - 1, LEVEL))
