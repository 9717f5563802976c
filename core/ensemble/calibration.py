"""The calibrated prediction: the models' centre and width, corrected by the observations.

As in Gneiting et al. (2005), the mean is linear in the models, the variance is linear in theirs,
and both are fitted by minimum CRPS. One best fit would chase the noise of a few cases. So each is
an average over corrections, from none to a full one, weighted by how well the cases support them.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import special

from stook.core.model.arrays import Floats, Ints, Mask

# Prior sds of the centre's corrections, each with its prior probability. The level's are a shift
# (in the models' RMSE), a share of their mean, and a slope about the middle of its range.
_LEVELS = {(0, 0, 0): 0.55, (1, 0, 0): 0.15, (0, 0.25, 0): 0.15, (1, 0.25, 0.4): 0.15}
# How far the models' weights move from equal, as the length of the whole change.
_REWEIGHTINGS = {0: 0.5, 0.25: 0.25, 0.75: 0.25}
# The variance's shares that are constant, that follow the models' and that follow their mean².
_MAKEUPS = np.array([s for s in itertools.product(range(4), repeat=3) if sum(s) == 3]) / 3
_SCALES = np.geomspace(1 / 4, 6, 33)
_SPREAD_IS_RIGHT = 0.4
"""The prior probability that the models' spread needs no correction."""
# Near its minimum, 2.6 n log(CRPS) holds as much about a width as n cases do.
_SHARPNESS = 2.6
_FREEDOM = 3, 10
"""The least and the most degrees of freedom of the errors' Student's t."""
_SHAPE_CAUTION = 30
"""With this many cases, the errors' shape is halfway from Student's t to that of the residuals."""
_BEND = 3
"""The most, in sds, that the residuals bend that shape, so that one gross error can't set it."""
_ROUNDS = 3
_MOST_CELLS = 3000
_GRID = (np.arange(250) + 0.5) / 250


@dataclass(frozen=True)
class Simulated:
    """What the models say in some cells."""

    means: Floats
    """(cells, models); NaN where a model has no value."""
    gap: Floats
    """(cells,): the mean gap between two runs of the equally weighted mixture."""
    dated: Mask
    """(cells,): whether it is a day of the season."""

    @property
    def idle(self) -> Mask:
        """Days on which every run is 0, as before emergence. They are left as they are."""
        return np.asarray(self.dated & (self.gap == 0) & (np.nansum(self.means, axis=1) == 0))

    def select(self, cells: Mask) -> "Simulated":
        return Simulated(self.means[cells], self.gap[cells], self.dated[cells])


@dataclass(frozen=True)
class Prediction:
    """By cell, `centre` + `scale` × an error of one `shape`, and at least `floor`."""

    centre: Floats
    scale: Floats
    floor: Floats
    shape: Floats
    """The error's quantiles at `_GRID`."""

    def quantiles(self, levels: Floats) -> Floats:
        """(cells, levels)"""
        reach = self.scale[:, None] * np.interp(levels, _GRID, self.shape)
        return np.maximum(self.centre[:, None] + reach, self.floor[:, None])

    @property
    def mean(self) -> Floats:
        raised = np.searchsorted(self.shape, (self.floor - self.centre) / self.scale.clip(1e-100))
        above = np.append(np.cumsum(self.shape[::-1])[::-1], 0)[raised]
        total = self.centre * (len(_GRID) - raised) + self.scale * above  # the floor adds 0
        return np.asarray(total / len(_GRID))

    def crps(self, observed: Floats) -> Floats:
        """The CRPS by cell: twice the quantile loss, averaged over the levels."""
        excess = self.quantiles(_GRID) - observed[:, None]
        return np.asarray(2 * (excess * ((excess > 0) - _GRID)).mean(axis=1))


@dataclass(frozen=True)
class Calibration:
    middle: float
    """The models' mean over the observed cells."""
    offsets: Floats
    """(models,): how far each usually lies from the models' mean."""
    usual_gap: float
    coefficients: Floats
    """Of the `_terms`, whose sum is added to the models' mean."""
    covariance: Floats
    variances: Floats
    """Of the `_variance_terms`."""
    shape: Floats
    never_negative: bool

    def predict(self, simulated: Simulated) -> Prediction:
        """The calibrated prediction. A model with no value is put where it usually lies."""
        missing = np.isnan(simulated.means)
        level = np.nanmean(simulated.means - self.offsets, axis=1, keepdims=True)
        means = np.where(missing, level + self.offsets, simulated.means)
        gap = np.maximum(simulated.gap, self.usual_gap * missing.mean(axis=1) ** 0.5)
        terms = _terms(means, self.middle)
        variance = _variance_terms(means, gap) @ self.variances
        variance += (terms @ self.covariance * terms).sum(axis=1).clip(0)
        bounded = self.never_negative & ~(simulated.means < 0).any(axis=1)
        return Prediction(
            np.where(simulated.idle, 0, means.mean(axis=1) + terms @ self.coefficients),
            np.where(simulated.idle, 0, np.sqrt(variance)),
            np.where(bounded, 0, -np.inf),
            self.shape,
        )


def calibrate(simulated: Simulated, observed: Floats, case: Ints) -> Calibration:
    """Fit to observed cells in which every model has a value. `case` numbers each cell's case."""
    never_negative = bool(observed.min() >= 0 and simulated.means.min() >= 0)
    if (used := ~simulated.idle).any():
        simulated, observed, case = simulated.select(used), observed[used], case[used]
    # Dates of one case err together: as if correlated by a half, they are worth two cases at most.
    worth = 2 / (1 + np.bincount(case)[case])
    level = simulated.means.mean(axis=1)
    terms, error = _terms(simulated.means, level.mean()), observed - level
    spreads = _variance_terms(simulated.means, simulated.gap)
    rmse = float(np.sqrt(np.mean(error**2)))
    # Models that are exactly right still get a width, of the size of rounding errors.
    least = 1e-9 * (float(np.abs(level).max()) or 1)
    coefficients: Floats = np.zeros(terms.shape[1])
    sd: Floats = np.full(len(error), max(rmse, least))
    for _ in range(_ROUNDS):
        precision = worth * _influence(error - terms @ coefficients, sd)
        coefficients, covariance = _centre(terms, error, precision, worth.sum(), rmse)
        leverage = np.bincount(case, precision * (terms @ covariance * terms).sum(axis=1))[case]
        residual = (error - terms @ coefficients) / np.sqrt(1 - leverage.clip(0, 0.8))
        variances = _width(spreads, residual, worth, least)
        sd = np.sqrt(spreads @ variances).clip(least)
    return Calibration(
        middle=float(level.mean()),
        offsets=simulated.means.mean(axis=0) - level.mean(),
        usual_gap=float(simulated.gap.mean()),
        coefficients=coefficients,
        covariance=covariance,
        variances=variances,
        shape=_shape(residual / sd, worth.sum()),
        never_negative=never_negative,
    )


def _terms(means: Floats, middle: float) -> Floats:
    """(cells, 3 + models): the three terms of `_LEVELS`, and each model less the models' mean."""
    level = means.mean(axis=1)
    return np.column_stack([np.ones(len(level)), level, level - middle, means - level[:, None]])


def _variance_terms(means: Floats, gap: Floats) -> Floats:
    """(cells, 3), as in `_MAKEUPS`. The models' variance is that of a Gaussian with their mean gap,
    which one wild run moves less than it moves their own."""
    return np.column_stack([np.ones(len(gap)), np.pi / 4 * gap**2, means.mean(axis=1) ** 2])


def _influence(residual: Floats, sd: Floats) -> Floats:
    """The weights with which least squares minimises the CRPS, in units of a precision."""
    z = np.abs(residual / sd).clip(1e-6)
    return np.asarray(np.sqrt(np.pi) * special.erf(z / np.sqrt(2)) / z / sd / sd.mean())


def _centre(
    terms: Floats, error: Floats, precision: Floats, cases: float, rmse: float
) -> tuple[Floats, Floats]:
    """The coefficients and their covariance, averaged over ridge regressions by their evidence."""
    models = terms.shape[1] - 3
    # As many rows as there are terms hold all that the regressions need of any number of cells.
    weighted = np.column_stack([terms, error]) * np.sqrt(precision)[:, None]
    rows = np.asarray(np.linalg.qr(weighted, mode="r"))
    design, target = rows[:, :-1], rows[:, -1]
    means, squares, supports = [], [], []
    for (level, p), (moved, q) in itertools.product(_LEVELS.items(), _REWEIGHTINGS.items()):
        sd = np.concatenate([np.multiply(level, [rmse, 1, 1]), [moved / np.sqrt(models)] * models])
        left, strength, right = np.linalg.svd(design * sd, full_matrices=False)
        learnt, axes, along = strength**2 / (1 + strength**2), right * sd, target @ left
        mean = along * strength / (1 + strength**2) @ axes
        unexplained = max(1 - learnt @ along**2 / max(target @ target, 1e-300), 1e-12)
        misfit = cases * np.log(unexplained) + np.log1p(strength**2).sum()
        supports.append(np.log(p * q) - misfit / 2)
        means.append(mean)
        squares.append(np.diag(sd**2) - axes.T * learnt @ axes + np.outer(mean, mean))
    shares = special.softmax(supports)
    mean = shares @ means
    return mean, np.tensordot(shares, squares, 1) - np.outer(mean, mean)


def _width(spreads: Floats, residual: Floats, worth: Floats, least: float) -> Floats:
    """The variance terms' coefficients, averaged over a grid of them by their CRPS."""
    cases, some = worth.sum(), slice(None, None, 1 + len(residual) // _MOST_CELLS)
    spreads, residual, worth = spreads[some], residual[some], worth[some]
    usual = spreads.mean(axis=0)
    makeups = _MAKEUPS[(_MAKEUPS[:, usual == 0] == 0).all(axis=1)] / np.where(usual > 0, usual, 1)
    variances = (_SCALES * max(np.abs(residual).mean(), least)) ** 2
    grid = np.vstack([*(makeups * variance for variance in variances), [0, 1, 0]])
    prior = np.full(len(grid), (1 - _SPREAD_IS_RIGHT) / (len(grid) - 1))
    prior[-1] = _SPREAD_IS_RIGHT * (usual[1] > 0)
    loss = _gaussian_crps(residual, np.sqrt(grid @ spreads.T).clip(least)) @ worth
    shares = prior * (loss[prior > 0].min() / loss).clip(max=1) ** (_SHARPNESS * cases)
    return np.asarray(shares @ grid / shares.sum())


def _shape(residuals: Floats, cases: float) -> Floats:
    """Student's t, bent toward the standardised residuals: yields near 0 err far more upward."""
    freedom = np.clip(cases + 1, *_FREEDOM)

    def student(levels: Floats) -> Floats:
        """Scaled so that the Gaussian which scores best on it has an sd of about 1."""
        return np.asarray(special.stdtrit(freedom, levels) * np.sqrt(1 - 1 / freedom))

    usual = student(_GRID)
    expected = student(np.arange(1, len(residuals) + 1) / (len(residuals) + 1))
    departure = np.interp(usual, expected, np.sort(residuals) - expected).clip(-_BEND, _BEND)
    return np.asarray(usual + cases / (cases + _SHAPE_CAUTION) * departure)


def _gaussian_crps(error: Floats, sd: Floats) -> Floats:
    z = error / sd
    gap = z * special.erf(z / np.sqrt(2)) + np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2)
    return np.asarray(sd * (gap - 1 / np.sqrt(np.pi)))
