"""`iccyf`: the Integrated Canadian Crop Yield Forecaster of Newlands et al. (2014)."""

import threading
from dataclasses import dataclass
from itertools import compress

import numpy as np

from stook.core.compute.work import Work
from stook.core.forecast import anomalies
from stook.core.forecast.inputs import ForecastInputs, Prediction
from stook.core.forecast.methods import trend
from stook.core.forecast.methods.draws import correlated_normals
from stook.core.forecast.options import Options
from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.words import quoted

from .predictors import averaged, by_predictor, indices_of
from .robust import mm_regression
from .selection import projector, select_in_turn, trimmed_error, uncorrelated

MIN_YEARS = 10
_BASE = 3  # intercept, trend and last year's yield
_NEIGHBOURS = 3
_BOOTSTRAPS = 200
_FOLDS = 5
_TREES = 50
# scikit-learn resets the process's warning filters around each tree, which threads would garble.
_ONE_FOREST = threading.Lock()


def predict(
    inputs: ForecastInputs, options: Options, rng: np.random.Generator, work: Work
) -> Prediction:
    """Draws from a regression for each region, paired up across regions as past errors were."""
    panel, now = inputs.panel, inputs.now
    indices = indices_of(panel)
    departures = anomalies.departures(panel, now)[0]
    week = max((p.week for p in compress(panel.predictors, inputs.held)), default=-1)
    to_come = np.array([index.week > week for index in indices], bool)
    vegetation = np.array([panel.predictors[i.columns[0]].is_vegetation for i in indices], bool)

    counts = np.isfinite(panel.yields).sum(axis=0)
    fitted = np.flatnonzero(counts >= MIN_YEARS).tolist()
    records = {
        r: _Record.of(panel.yields[:, r], averaged(departures[:, r], indices)) for r in fitted
    }
    tasks = (
        _Task(
            records[r],
            tuple(
                records[n] for n in np.flatnonzero(inputs.neighbours[r]).tolist() if n in records
            ),
            averaged(np.where(np.isfinite(departures[now, r]), departures[:, r], np.nan), indices),
            to_come,
            vegetation,
            now,
            options,
            own_rng,
        )
        for r, own_rng in zip(fitted, rng.spawn(len(fitted)), strict=True)
    )
    draws = trend.predict(inputs, options, rng, work).draws
    errors = trend.fit_lines(inputs)[-1]
    effects = np.full((len(indices), len(panel.regions)), np.nan)
    for r, result in zip(
        fitted, work.map("Fitting regions", _run, tasks, len(fitted)), strict=True
    ):
        draws[:, r], errors[:, r], effects[:, r] = result

    ranks = correlated_normals(errors, options.size, rng).argsort(axis=0).argsort(axis=0)
    notes = []
    if short := [r for r, n in zip(panel.regions, counts, strict=True) if 0 < n < MIN_YEARS]:
        notes.append(f"With under {MIN_YEARS} yields, the trend stands in for {quoted(short)}.")
    return Prediction(
        np.take_along_axis(np.sort(draws, axis=0), ranks, axis=0),
        by_predictor(effects, indices, panel),
        notes=tuple(notes),
    )


@dataclass(frozen=True)
class _Record:
    """One region's years, scaled so that its coefficients compare with its neighbours'."""

    y: Floats
    centre: float
    scale: float
    base: Floats
    indices: Floats
    """Anomalies; 0 where they are missing."""
    usable: Mask

    @classmethod
    def of(cls, yields: Floats, indices: Floats) -> "_Record":
        known = np.isfinite(yields)
        centre = float(np.median(yields[known]))
        scale = _robust_size(yields[known] - centre) or 1
        y = (yields - centre) / scale
        time = (np.arange(len(y)) - np.flatnonzero(known).mean()) / 10
        # Last year's yield enters as its departure from the trend, so an unknown one is 0.
        tame = np.clip(y, -3, 3)
        departure = np.nan_to_num(tame - np.polyval(np.polyfit(time[known], tame[known], 1), time))
        base = np.column_stack([np.ones(len(y)), time, np.r_[0, departure[:-1]]])
        usable = np.isfinite(indices[known]).sum(axis=0) >= MIN_YEARS
        spreads = np.nan_to_num(indices[known]).std(axis=0)
        spreads[spreads == 0] = 1
        return cls(y, centre, scale, base, np.nan_to_num(indices) / spreads, usable)

    def design(self, chosen: Ints) -> Floats:
        return np.hstack([self.base, self.indices[:, chosen]])


@dataclass(frozen=True)
class _Task:
    """All that one region's fit needs, so that it can run on any worker."""

    own: _Record
    neighbours: tuple[_Record, ...]
    so_far: Floats
    """(years, indices), from just the weeks that the forecast year has; NaN if it has none."""
    to_come: Mask
    vegetation: Mask
    now: int
    options: Options
    rng: np.random.Generator


@dataclass(frozen=True)
class _Fit:
    """The normal-inverse-gamma posterior of one regression."""

    chosen: Ints
    mean: Floats
    root: Floats
    """Of the coefficients' covariance, over the error variance."""
    squares: float
    freedom: float


def _run(task: _Task) -> tuple[Floats, Floats, Floats]:
    """One region's draws, its errors in past years, and its indices' effects."""
    own, rng, size = task.own, task.rng, task.options.size
    known = np.isfinite(own.y)
    fit = _fit(task, np.ones(len(known), bool))
    design = own.design(fit.chosen)

    # Choosing predictors flatters the residuals, so the spread is checked on unseen years.
    errors = np.full(len(known), np.nan)
    for fold in range(_FOLDS):
        unseen = np.arange(len(known)) % _FOLDS == fold
        if (known & unseen).any() and (known & ~unseen).sum() > _BASE + 2:
            other = _fit(task, ~unseen)
            errors[unseen] = (own.y - own.design(other.chosen) @ other.mean)[unseen]
    stated = fit.squares / (fit.freedom - 2) * (1 + ((design[known] @ fit.root) ** 2).sum(1).mean())
    widening = max(1, _robust_size(errors[np.isfinite(errors)]) / np.sqrt(stated))

    row, fill_errors = design[task.now].copy(), np.zeros_like(design)
    if len(late := np.flatnonzero(task.to_come[fit.chosen])):
        row[_BASE + late], fill_errors[:, _BASE + late] = _fill(task, fit.chosen[late])
    rows = row + fill_errors[rng.choice(np.flatnonzero(known), size)]
    sds = widening * np.sqrt(fit.squares / rng.chisquare(fit.freedom, (size, 1)))
    coefficients = fit.mean + sds * rng.standard_normal((size, len(row))) @ fit.root.T
    draws = (rows * coefficients).sum(axis=1) + sds[:, 0] * rng.standard_normal(size)
    draws += row @ fit.mean - draws.mean()

    effects = np.full(len(task.to_come), np.nan)
    effects[fit.chosen] = own.scale * (row * fit.mean)[_BASE:]
    return own.centre + own.scale * draws, errors + fill_errors @ fit.mean, effects


def _robust_size(errors: Floats) -> float:
    """The root mean square, with no error counting for more than five typical ones."""
    return float((np.minimum(np.abs(errors), 5 * np.median(np.abs(errors))) ** 2).mean() ** 0.5)


def _fit(task: _Task, years: Mask) -> _Fit:
    """Select predictors and fit them on these years, with the neighbours' prior (steps 1 to 4)."""
    own, options, rng = task.own, task.options, task.rng
    rows = years & np.isfinite(own.y)
    available = np.flatnonzero(own.usable & (task.to_come | np.isfinite(task.so_far[task.now])))
    available = available[uncorrelated(own.indices[rows][:, available], options.max_correlation)]
    y, candidates = own.y[rows], own.indices[rows][:, available]
    later, most = task.vegetation[available], options.max_predictors
    chosen = available[
        select_in_turn(own.base[rows], candidates, later, y, most, options.trim, rng)
    ]
    design = own.design(chosen)[rows]
    estimate, weights = mm_regression(design, y, rng)
    freedom = max(weights.sum() - design.shape[1], 1) + 2
    variance = max(float(weights @ (y - design @ estimate) ** 2) / (freedom - 2), 1e-8)

    prior_mean, prior_precision = _prior(task, chosen, years)
    precision = design.T * weights @ design + variance * prior_precision
    mean = np.linalg.solve(
        precision, design.T * weights @ y + variance * prior_precision @ prior_mean
    )
    squares = float(weights @ (y - design @ mean) ** 2) + 2 * variance
    return _Fit(chosen, mean, np.linalg.inv(np.linalg.cholesky(precision)).T, squares, freedom)


def _prior(task: _Task, chosen: Ints, years: Mask) -> tuple[Floats, Floats]:
    """The prior's mean and precision, from a residual bootstrap in the best-matching neighbours.

    The intercept is the region's own affair. With no neighbour, the prior is vague.
    """
    own, rng, width = task.own, task.rng, _BASE + len(chosen)
    own_rows = years & np.isfinite(own.y)
    found = []
    for other in task.neighbours:
        rows = years & np.isfinite(other.y)
        if rows.sum() < 2 * width or not other.usable[chosen].all():
            continue
        design, y = other.design(chosen)[rows], other.y[rows]
        estimate, weights = mm_regression(design, y, rng)
        residuals = (y - design @ estimate) * np.sqrt(weights * len(y) / (len(y) - width))
        resampled = rng.choice(residuals, (_BOOTSTRAPS, len(y)))
        errors = (own.y - own.design(chosen) @ estimate)[own_rows]
        error = trimmed_error(errors - np.median(errors), task.options.trim)
        found.append((error, estimate + resampled @ projector(design, weights).T))
    mean, precision = np.zeros(width), 0.01 * np.eye(width)
    if found:
        best = sorted(found, key=lambda pair: pair[0])[:_NEIGHBOURS]
        sample = np.concatenate([coefficients for _, coefficients in best])[:, 1:]
        mean[1:] = sample.mean(axis=0)
        precision[1:, 1:] = np.linalg.inv(np.cov(sample.T) + 1e-4 * np.eye(width - 1))
    return mean, precision


def _fill(task: _Task, late: Ints) -> tuple[Floats, Floats]:
    """Step 5: a forest's guess at the indices still to come, and its errors in each past year."""
    from sklearn.ensemble import RandomForestRegressor  # slow to load

    own, rng = task.own, task.rng
    known = np.isfinite(own.y)
    # A forest cannot extrapolate, so it sees departures from each index's own trend.
    line = own.base[:, :2]
    to_trend = line @ np.linalg.pinv(line[known])
    inputs = np.nan_to_num(task.so_far[:, np.isfinite(task.so_far[task.now])])
    inputs -= to_trend @ inputs[known]
    trends = to_trend @ own.indices[known][:, late]
    targets = (own.indices[:, late] - trends)[known]
    errors = np.zeros_like(trends)
    if not inputs.size:
        errors[known] = targets
        return trends[task.now], errors
    forest = RandomForestRegressor(
        _TREES,
        max_features=1 / 3,
        min_samples_leaf=2,
        oob_score=True,
        random_state=int(rng.integers(2**31)),
    )
    with _ONE_FOREST:
        forest.fit(inputs[known], targets if len(late) > 1 else targets[:, 0])
        guess = forest.predict(inputs[[task.now]]).ravel()
    errors[known] = targets - forest.oob_prediction_.reshape(targets.shape)
    return trends[task.now] + guess, errors
