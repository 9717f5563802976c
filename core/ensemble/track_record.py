"""How the models did in some observed cases."""

from dataclasses import dataclass

import numpy as np

from stook.core.fit.independence import Basis
from stook.core.fit.seasons import AT_END
from stook.core.model.arrays import Floats, Ints

from .calibration import Simulated


@dataclass(frozen=True)
class TrackRecord:
    """How the models did in the observed cells that they share. Whole groups make up a fold."""

    gram: Floats
    """(folds, models, models), a weighted sum over cells: weights w have a CRPS of wᵀGw."""
    to_observed: Floats
    """(folds, models): D² to the observations, summed likewise."""
    fold: Ints
    """(cells,), as are the next four."""
    case: Ints
    group: Ints
    """The independent group."""
    weight: Floats
    """They average 1."""
    observed: Floats
    simulated: Simulated
    below: Floats
    """(cells, models), as is the next. See `Members`."""
    equal: Floats
    basis: Basis
    cells: int
    """How many observed cells any of the models has."""
    parts: tuple[int, ...] = (AT_END,)
    """The `PARTS` of the season that the observations speak for."""
    drawn_from: int = 0
    """How many cases they are a sample of; 0 if they are no sample."""

    def rmse(self, predicted: Floats | float) -> float:
        return float(np.sqrt(np.average((predicted - self.observed) ** 2, weights=self.weight)))

    def naive_rmse(self, learnt: "TrackRecord") -> float:
        """The RMSE of predicting with no model: by the mean observation of the cases `learnt` on
        or, if they are these, of the other folds."""
        total = np.bincount(learnt.fold, learnt.observed * learnt.weight)
        count = np.bincount(learnt.fold, learnt.weight)
        if learnt is not self:
            return self.rmse(total.sum() / count.sum())
        return self.rmse(((total.sum() - total) / (count.sum() - count))[self.fold])
