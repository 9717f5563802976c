"""An ensemble: each method's weights, the calibration, and their skill."""

import functools
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stook.core.compute.kernel import one_blas_thread
from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.observed import PAPER, ErrorModel
from stook.core.fit.scoring import When
from stook.core.model.arrays import Floats
from stook.core.storage.study import Study

from .calibration import Calibration, calibrate
from .formulas import Training
from .matrices import TrackRecord, WeightingInputs, weighting_inputs
from .methods import BASELINE, CALIBRATED, WEIGHTINGS
from .mixture import Mixture
from .redundancy import Distinct, distinct
from .skill import mixture_crps, skill_table

# A setting tuned on few cases is mostly noise: the middle one has a say worth this many cases.
_CAUTION = 5
WORTHWHILE = 2
"""The least gain in CRPS, in percent, for which weights are worth their trouble."""


@dataclass(frozen=True)
class Ensemble:
    """Each weighting's weights, the calibration, and their skill on left-out cases."""

    inputs: WeightingInputs
    distinct: Distinct
    weights: dict[str, Floats]
    """By method; without observations, only for the methods that need none."""
    settings: dict[str, float]
    calibration: Calibration | None
    """None without observations."""
    skill: pd.DataFrame | None
    """See `skill_table`. None without two observed cases."""

    @property
    def effective_models(self) -> float:
        return float(self.distinct.independence.sum())

    @property
    def recommended(self) -> str:
        """The best weights that surely, and usefully, beat equal ones; or else `equal`."""
        if self.skill is None:
            return BASELINE
        methods = self.skill[self.skill["method"].isin(WEIGHTINGS)].set_index("method")
        better = methods["gain"][(methods["gain_low"] > 0) & (methods["gain"] >= WORTHWHILE)]
        return str(better.idxmax()) if len(better) else BASELINE

    @property
    def methods(self) -> list[str]:
        """The ways to predict, the default first."""
        return [CALIBRATED] * bool(self.calibration) + list(self.weights)

    def mixture(self, method: str) -> Mixture:
        """The mixture of models that one of the `methods` predicts with."""
        if method == CALIBRATED and (record := self.inputs.record):
            return replace(self.mixture(BASELINE), calibration=self.calibration, parts=record.parts)
        return Mixture(self.inputs.models, tuple(self.weights[method].tolist()), method)

    def table(self) -> pd.DataFrame:
        """method, model, weight. A model that was set aside weighs 0."""
        models, aside = self.inputs.models, self.inputs.set_aside
        weights = np.pad(list(self.weights.values()), [(0, 0), (0, len(aside))])
        rows = pd.MultiIndex.from_product([self.weights, models + aside], names=["method", "model"])
        return pd.DataFrame({"weight": weights.ravel()}, rows).reset_index()


@cached(title="Weighting the models")
def ensemble(
    study: Study,
    variable: str,
    models: tuple[str, ...] | None = None,
    errors: ErrorModel = PAPER,
    when: When | None = None,
    seed: int = 0,
    *,
    work: Work = LOCAL,
) -> Ensemble:
    """Weight and calibrate a study's models, or some of them, for one variable."""
    return weigh(weighting_inputs(study, variable, models, errors, seed, when, work=work), work)


@one_blas_thread()  # its hundreds of small matrices are several times slower on threads
def weigh(found: WeightingInputs, work: Work = LOCAL) -> Ensemble:
    """Fit every weighting and the calibration, and test each on left-out folds."""
    models, record = distinct(found.likeness), found.record
    weights, settings, left_out = {}, {}, {}
    folds = range(len(record.gram) if record else 0)
    for name, weighting in WEIGHTINGS.items():
        function = pkgutil.resolve_name(weighting.function)
        if not weighting.setting:
            weights[name] = function(models)
            left_out[name] = np.tile(weights[name], (len(folds), 1))
        elif record:
            tuner = _Tuner(function, models, record)
            if len(folds) > 1:
                each = work.track(f"Tuning the {name} weights", folds)
                left_out[name] = np.array([tuner.fit(frozenset(folds) - {f})[0] for f in each])
            weights[name], settings[name] = tuner.fit(frozenset(folds))
    calibration = calibrate(record.simulated, record.observed, record.case) if record else None
    skill = skill_table(record, left_out, work) if record and len(folds) > 1 else None
    return Ensemble(found, models, weights, settings, calibration, skill)


class _Tuner:
    """Fits a method to some folds, choosing its setting by leaving each of them out in turn."""

    def __init__(
        self, function: Callable[..., tuple[Floats, Floats]], models: Distinct, record: TrackRecord
    ) -> None:
        self.function, self.models, self.cases = function, models, record.cases
        self.gram = models.shares.T @ record.gram @ models.shares
        self.to_observed = record.to_observed @ models.shares
        self.candidates = functools.cache(self._candidates)

    def _candidates(self, folds: frozenset[int]) -> tuple[Floats, Floats]:
        """The settings, and the groups' weights at each, as fitted to these folds."""
        used = np.isin(np.arange(len(self.gram)), list(folds)).astype(float)
        training = Training(np.tensordot(used, self.gram, 1), used @ self.to_observed)
        return self.function(self.models, training)

    def fit(self, folds: frozenset[int]) -> tuple[Floats, float]:
        """The models' weights, and the setting."""
        settings, weights = self.candidates(folds)
        chosen = len(settings) // 2
        if len(folds) > 1:
            loss = sum(
                mixture_crps(self.candidates(folds - {f})[1], self.gram[f]) for f in sorted(folds)
            )
            best = np.argmax(loss <= np.min(loss) * (1 + 1e-9))  # ties go to the cautious one
            cases = self.cases * len(folds) / len(self.gram)
            chosen = round((cases * int(best) + _CAUTION * chosen) / (cases + _CAUTION))
        return self.models.shares @ weights[chosen], settings[chosen]
