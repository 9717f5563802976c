"""The calibrated prediction: the models' centre and width, corrected by the observations.

As in Gneiting et al. (2005), the mean is linear in the models, the variance is linear in theirs,
and both are fitted by minimum CRPS. One best fit would chase the noise of a few cases. So each is
an average over corrections, from none to a full one, weighted by how well the cases support them.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import special

from stook.core.compute.kernel import kernel
from stook.core.fit.statistics.bootstrap import renumbered
from stook.core.model.arrays import Floats, Ints, Mask

from .effective_size import decorrelated, shared_error, worth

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
# E|Z − z| − z for a standard Gaussian Z, at steps of z; past the last it is 0.
_STEP = 1 / 256
_Z = np.arange(0, 7, _STEP)
_EXCESS = np.sqrt(2 / np.pi) * np.exp(-(_Z**2) / 2) - _Z * special.erfc(_Z / np.sqrt(2))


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
    """A fitted correction of the models' centre and width."""

    shares: Floats
    """(models,): their weights in the mean that is corrected."""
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
        level = (
            np.nan_to_num(simulated.means - self.offsets) @ self.shares / (~missing @ self.shares)
        )
        means = np.where(missing, level[:, None] + self.offsets, simulated.means)
        gap = np.maximum(simulated.gap, self.usual_gap * (missing @ self.shares) ** 0.5)
        level = means @ self.shares
        terms = _terms(means, level, self.middle)
        variance = _variance_terms(level, gap) @ self.variances
        variance += (terms @ self.covariance * terms).sum(axis=1).clip(0)
        bounded = self.never_negative & ~(simulated.means < 0).any(axis=1)
        return Prediction(
            np.where(simulated.idle, 0, level + terms @ self.coefficients),
            np.where(simulated.idle, 0, np.sqrt(variance)),
            np.where(bounded, 0, -np.inf),
            self.shape,
        )


def calibrate(
    simulated: Simulated,
    observed: Floats,
    case: Ints,
    group: Ints | None = None,
    weights: Floats | None = None,
    shares: Floats | None = None,
) -> Calibration:
    """Fit to observed cells in which every model has a value.

    `case` and `group` number each cell's case and independent group, and `weights` are the cells'.
    `shares` are the models' weights before any correction. By default all are equal.
    """
    never_negative = bool(observed.min() >= 0 and simulated.means.min() >= 0)
    used = ~simulated.idle | simulated.idle.all()
    simulated, observed, models = simulated.select(used), observed[used], simulated.means.shape[1]
    case, group = (renumbered(codes[used])[0] for codes in (case, case if group is None else group))
    weights = np.ones(len(case)) if weights is None else weights[used]
    shares = np.full(models, 1 / models) if shares is None else shares
    level = simulated.means @ shares
    terms, error = _terms(simulated.means, level, level.mean()), observed - level
    spreads = _variance_terms(level, simulated.gap)
    rmse = float(np.sqrt(np.average(error**2, weights=weights)))
    counts, columns = worth(case, weights), np.vstack([terms.T, error])
    sizes = np.bincount(group, counts).astype(float)
    # Models that are exactly right still get a width, of the size of rounding errors.
    least = 1e-9 * (float(np.abs(level).max()) or 1)
    coefficients: Floats = np.zeros(terms.shape[1])
    sd: Floats = np.full(len(error), max(rmse, least))
    for _ in range(_ROUNDS):
        residual = error - terms @ coefficients
        together, precision = shared_error(residual, case, group), counts * _influence(residual, sd)
        cells, groups = decorrelated(columns, precision, group, sizes, together)
        coefficients, covariance = _centre(cells, counts.sum(), rmse, shares)
        own, shared = (np.einsum("ij,ij->j", covariance @ x[:-1], x[:-1]) for x in (cells, groups))
        leverage = (1 - together) * np.bincount(case, own)[case] + together * shared[group]
        residual = (error - terms @ coefficients) / np.sqrt(1 - leverage.clip(0, 0.8))
        # Squared errors are correlated by the square of the errors' correlation.
        for_width = counts / (1 + (sizes[group] - 1).clip(0) * together**2)
        variances = _width(spreads, residual, for_width, least)
        sd = np.sqrt(spreads @ variances).clip(least)
    return Calibration(
        shares=shares,
        middle=float(level.mean()),
        offsets=simulated.means.mean(axis=0) - level.mean(),
        usual_gap=float(simulated.gap.mean()),
        coefficients=coefficients,
        covariance=covariance,
        variances=variances,
        shape=_shape(residual / sd, weights, for_width.sum()),
        never_negative=never_negative,
    )


def _terms(means: Floats, level: Floats, middle: float) -> Floats:
    """(cells, 3 + models): the three terms of `_LEVELS`, and each model less the models' mean."""
    return np.column_stack([np.ones(len(level)), level, level - middle, means - level[:, None]])


def _variance_terms(level: Floats, gap: Floats) -> Floats:
    """(cells, 3), as in `_MAKEUPS`. The models' variance is that of a Gaussian with their mean gap,
    which one wild run moves less than it moves their own."""
    return np.column_stack([np.ones(len(gap)), np.pi / 4 * gap**2, level**2])


def _influence(residual: Floats, sd: Floats) -> Floats:
    """The weights with which least squares minimises the CRPS, in units of a precision."""
    z = np.abs(residual / sd).clip(1e-6)
    return np.asarray(np.sqrt(np.pi) * special.erf(z / np.sqrt(2)) / z / sd / sd.mean())


def _centre(columns: Floats, cases: float, rmse: float, shares: Floats) -> tuple[Floats, Floats]:
    """The coefficients and their covariance, averaged over ridge regressions by their evidence.

    `columns` are the terms and then the error, scaled so that its variance is 1.
    """
    # As many rows as there are terms hold all that the regressions need of any number of cells.
    rows = np.asarray(np.linalg.qr(columns.T, mode="r"))
    design, target = rows[:, :-1], rows[:, -1]
    priors = list(itertools.product(_LEVELS, _REWEIGHTINGS))
    sd = np.array([np.append(np.multiply(a, [rmse, 1, 1]), b * np.sqrt(shares)) for a, b in priors])
    left, strength, right = np.linalg.svd(design * sd[:, None], full_matrices=False)
    learnt, axes, along = strength**2 / (1 + strength**2), right * sd[:, None], target @ left
    means = np.einsum("pk,pkt->pt", along * strength / (1 + strength**2), axes)
    unexplained = 1 - (learnt * along**2).sum(axis=1) / max(target @ target, 1e-300)
    misfit = cases * np.log(unexplained.clip(1e-12)) + np.log1p(strength**2).sum(axis=1)
    support = special.softmax(
        np.log([_LEVELS[a] * _REWEIGHTINGS[b] for a, b in priors]) - misfit / 2
    )
    mean = support @ means
    known = (axes * np.sqrt(support[:, None] * learnt)[:, :, None]).reshape(-1, len(mean))
    among = (means - mean).T * support @ (means - mean)
    return mean, np.diag(support @ sd**2) - known.T @ known + among


def _width(spreads: Floats, residual: Floats, counts: Floats, least: float) -> Floats:
    """The variance terms' coefficients, averaged over a grid of them by their CRPS."""
    cases, some = counts.sum(), _some(len(residual))
    spreads, residual, counts = spreads[some], residual[some], counts[some]
    usual = spreads.mean(axis=0)
    makeups = _MAKEUPS[(_MAKEUPS[:, usual == 0] == 0).all(axis=1)] / np.where(usual > 0, usual, 1)
    variances = (_SCALES * max(np.abs(residual).mean(), least)) ** 2
    grid = np.vstack([*(makeups * variance for variance in variances), [0, 1, 0]])
    prior = np.full(len(grid), (1 - _SPREAD_IS_RIGHT) / (len(grid) - 1))
    prior[-1] = _SPREAD_IS_RIGHT * (usual[1] > 0)
    sds = np.sqrt(np.vstack([makeups, grid[-1]]) @ spreads.T)
    loss = np.append(
        _gaussian_crps(np.abs(residual), counts, sds[:-1], np.sqrt(variances), least, _EXCESS),
        _gaussian_crps(np.abs(residual), counts, sds[-1:], np.ones(1), least, _EXCESS),
    )
    shares = prior * (loss[prior > 0].min() / loss).clip(max=1) ** (_SHARPNESS * cases)
    return np.asarray(shares @ grid / shares.sum())


def _some(cells: int) -> Ints:
    """Up to `_MOST_CELLS` of the cells, at steps that fall in with no cycle of years or sites."""
    if cells <= _MOST_CELLS:
        return np.arange(cells)
    return np.asarray(np.arange(_MOST_CELLS) * (np.sqrt(5) - 1) / 2 % 1 * cells, np.int64)


def _shape(residuals: Floats, weights: Floats, cases: float) -> Floats:
    """Student's t, bent toward the standardised residuals: yields near 0 err far more upward."""
    freedom = np.clip(cases + 1, *_FREEDOM)

    def student(levels: Floats) -> Floats:
        """Scaled so that the Gaussian which scores best on it has an sd of about 1."""
        return np.asarray(special.stdtrit(freedom, levels) * np.sqrt(1 - 1 / freedom))

    usual = student(_GRID)
    order = np.argsort(residuals)
    levels = (np.cumsum(weights[order]) - weights[order] / 2) / weights.mean() + 0.5
    # Beyond a few hundred, further order statistics don't move the curve.
    some = np.unique(np.linspace(0, len(order) - 1, 2 * len(_GRID)).round().astype(int))
    expected = student(levels[some] / (len(order) + 1))
    departure = np.interp(usual, expected, residuals[order[some]] - expected).clip(-_BEND, _BEND)
    return np.asarray(usual + cases / (cases + _SHAPE_CAUTION) * departure)


@kernel
def _gaussian_crps(
    errors: Floats, weights: Floats, sds: Floats, scales: Floats, least: float, excess: Floats
) -> Floats:
    """(scales, rows of `sds`): the weighted sum of the CRPS, given absolute errors."""
    total = np.zeros((len(scales), len(sds)))
    for i, scale in enumerate(scales):
        for j in range(len(sds)):
            loss = 0.0
            for cell in range(len(errors)):
                sd = max(scale * sds[j, cell], least)
                place = min(errors[cell] / (sd * _STEP), len(excess) - 2.0)
                k = int(place)
                more = excess[k] + (place - k) * (excess[k + 1] - excess[k])
                loss += weights[cell] * (errors[cell] + sd * (more - 1 / np.sqrt(np.pi)))
            total[i, j] = loss
    return total
