"""Small robust regressions, compiled: a hindcast by `iccyf` needs some fifty thousand."""

import numpy as np

from stook.core.compute.kernel import kernel
from stook.core.model.arrays import Floats, Ints

# Tukey's bisquare: a breakdown point of 50% for the scale, then 95% efficiency (Yohai 1987).
S_TUNING, M_TUNING = 1.547645, 4.685061
STARTS = 60
"""Random subsets that the S-estimate starts from."""
_REFINED = 3


def mm_regression(design: Floats, y: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The MM-estimate's coefficients, and each row's weight in it, from 0 (outlier) to 1."""
    design, y = np.ascontiguousarray(design), np.ascontiguousarray(y)
    subsets = rng.random((STARTS, len(y))).argsort(axis=1)[:, : design.shape[1] + 1].copy()
    start, scale = s_estimate(design, y, subsets)
    return m_estimate(design, y, start, scale)


@kernel
def s_estimate(design: Floats, y: Floats, subsets: Ints) -> tuple[Floats, float]:
    """The fit with the least robust scale, by Salibián-Barrera and Yohai's fast-S."""
    fits, scales = np.empty((len(subsets), design.shape[1])), np.empty(len(subsets))
    for i in range(len(subsets)):
        weights: Floats = np.zeros(len(y))
        for row in subsets[i]:
            weights[row] = 1
        scales[i] = _descend(design, y, weights, fits[i], 2)
    best, least = 0, np.inf
    for _ in range(_REFINED):
        i = np.argmin(scales).item()
        weights = _bisquare(_residuals(design, y, fits[i]), S_TUNING * scales[i])
        scales[i] = np.inf
        scale = _descend(design, y, weights, fits[i], 30)
        if scale < least:
            best, least = i, scale
    return fits[best], least


@kernel
def m_estimate(design: Floats, y: Floats, start: Floats, scale: float) -> tuple[Floats, Floats]:
    """Reweighted least squares from `start`, with the scale held."""
    fit = start.copy()
    weights = _bisquare(_residuals(design, y, fit), M_TUNING * scale)
    for _ in range(200):
        _least_squares(design, y, weights, fit)
        before, weights = weights, _bisquare(_residuals(design, y, fit), M_TUNING * scale)
        if ((weights - before) ** 2).sum() < 1e-14:
            break
    return fit, weights


@kernel
def _descend(design: Floats, y: Floats, weights: Floats, fit: Floats, steps: int) -> float:
    """Refit from these weights, in place, lowering the M-scale of the residuals; return it."""
    scale, freedom = 0.0, len(y) - design.shape[1]
    for _ in range(steps):
        _least_squares(design, y, weights, fit)
        residuals = _residuals(design, y, fit)
        scale = scale or np.abs(residuals).mean() + 1e-9
        for _ in range(6):
            loss = 0.0
            for residual in residuals:
                loss += 1 - max(1 - (residual / (S_TUNING * scale)) ** 2, 0) ** 3
            scale = max(scale * np.sqrt(2 * loss / freedom), 1e-9)
        weights = _bisquare(residuals, S_TUNING * scale)
    return scale


@kernel
def _bisquare(residuals: Floats, reach: float) -> Floats:
    weights = np.empty(len(residuals))
    for i in range(len(residuals)):
        weights[i] = max(1 - (residuals[i] / reach) ** 2, 0) ** 2
    return weights


@kernel
def _residuals(design: Floats, y: Floats, fit: Floats) -> Floats:
    residuals = y.copy()
    for i in range(len(y)):
        for j in range(len(fit)):
            residuals[i] -= design[i, j] * fit[j]
    return residuals


@kernel
def _least_squares(design: Floats, y: Floats, weights: Floats, fit: Floats) -> None:
    """Put the weighted fit in `fit`. A trace of ridge gives a singular subset a poor fit."""
    width = len(fit)
    system = np.zeros((width, width + 1))
    for i in range(len(y)):
        for j in range(width):
            weighted = weights[i] * design[i, j]
            system[j, width] += weighted * y[i]
            for k in range(j, width):
                system[j, k] += weighted * design[i, k]
    for j in range(width):
        system[j, j] += 1e-9
        for k in range(j + 1, width):
            for m in range(k, width + 1):
                system[k, m] -= system[j, k] / system[j, j] * system[j, m]
    for j in range(width - 1, -1, -1):
        fit[j] = system[j, width]
        for k in range(j + 1, width):
            fit[j] -= system[j, k] * fit[k]
        fit[j] /= system[j, j]
