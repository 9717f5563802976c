"""The `spatial` model, stated once as a list of terms. docs/forecasting.md has its equation."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from stook.core.model.arrays import Floats, Ints, Mask

from .hierarchy import Term
from .season import Season, size, spread_out

_DRIFT_YEARS = 10
_SMALLEST_AREA = 1 / 50
"""Of the median area: less is no noisier, or a single field's forecast would be unbounded."""
_CROSSED_COMPONENTS = 12
_LANDMARKS, _CURVES = 300, 120
_PATH_POINTS = 8


@dataclass(frozen=True)
class PredictorTerm(Term):
    """A shared term of the predictors, which can say what each of them adds."""

    added: Callable[[Floats, Floats], Floats] = field(kw_only=True)
    """Takes the term's weights and the forecast year's (regions, predictors) anomalies. Gives
    each anomaly's part in the term's departure from a usual season, and is linear in them."""


def history_terms(years: Ints, areas: Floats, response: Floats) -> list[Term]:
    """The terms that need only yields: level, trend, slow change, good and bad years, and noise."""
    surveyed = np.isfinite(response).any(axis=1)

    def yearly(features: Floats) -> Floats:
        return np.broadcast_to(features[:, None], (*response.shape, features.shape[1]))

    one = np.ones((len(years), 1))
    decades = (years[:, None] - years[surveyed].mean()) / 10
    # The trend's slope takes a small step each year; these add up to about 1 over a decade.
    hinges = np.maximum(years[:, None] - years[1:-1], 0) * np.sqrt(3 / 10**3)
    drift = np.linalg.cholesky(np.exp(-np.abs(years[:, None] - years) / _DRIFT_YEARS))
    shock = np.eye(len(years))
    terms = [
        Term("line", "shared", yearly(np.hstack([2 * one, decades])), 0.5),
        Term("bend", "shared", yearly(hinges - hinges[surveyed].mean(axis=0)), 0.3),
        Term("regional level", "car", yearly(one), 0.5 * max(float(np.nanstd(response)), 1)),
        Term("regional trend", "car", yearly(decades), 0.1),
        Term("regional drift", "car", yearly(drift - drift[surveyed].mean(axis=0)), 0.25),
        Term("shock", "shared", yearly(shock), 0.2),
        Term("regional shock", "car", yearly(shock), 0.35),
        Term("noise", "cell", yearly(one), 0.15),
    ]
    if (areas > 0).any():
        # A survey's sampling variance falls with its area.
        shares = np.nan_to_num(areas / np.median(areas[areas > 0]), nan=1)
        smallness = np.maximum(shares, _SMALLEST_AREA)[..., None] ** -0.5
        terms.append(Term("survey noise", "cell", smallness, 0.1))
    return terms


def gap_terms(missing: Floats) -> list[Term]:
    """More noise where predictors were filled in; `missing` is each region-year's share of them."""
    if not missing.any():
        return []
    doubt = np.sqrt(missing)[..., None]
    years = np.eye(len(missing))[:, None, missing.any(axis=1)]
    return [Term("gap noise", "cell", doubt, 0.2), Term("gap shock", "shared", doubt * years, 0.3)]


def predictor_terms(season: Season, response: Floats, now: int) -> list[PredictorTerm]:
    """The terms of the predictors, for a forecast of the year at position `now`."""
    known, typical = np.isfinite(response), 0.3 * np.sqrt(2 / len(season.windows))
    return [
        *(_slopes(name, season.anomalies, w, typical) for name, w in season.windows.items()),
        _whole_area(season, known),
        _by_climate(season),
        _like_seasons(season, known, now),
    ]


def _slopes(variable: str, anomalies: Floats, windows: Floats, typical: float) -> PredictorTerm:
    """One variable's straight effect. It has its own sd, so the fit learns which ones matter."""

    def added(weights: Floats, anomalies: Floats) -> Floats:
        return anomalies * (windows @ weights)

    features = anomalies @ windows
    return PredictorTerm(variable, "shared", features, typical, ("slopes",), added=added)


def _whole_area(season: Season, known: Mask) -> PredictorTerm:
    """Differences between years need not act as those between regions do (Mundlak 1978)."""
    means = season.anomalies.mean(axis=1, keepdims=True) @ season.components
    scale = size(means[known.any(axis=1)])

    def added(weights: Floats, anomalies: Floats) -> Floats:
        parts = anomalies.mean(axis=0) * (season.components @ weights) / scale
        return np.broadcast_to(parts, anomalies.shape)

    features = np.broadcast_to(means / scale, (*known.shape, means.shape[-1]))
    return PredictorTerm("whole area", "shared", features, 0.15, added=added)


def _by_climate(season: Season) -> PredictorTerm:
    """Slopes that change with a region's usual season: rain helps more where it is dry."""
    components, climate = season.components[:, :_CROSSED_COMPONENTS], season.climate

    def added(weights: Floats, anomalies: Floats) -> Floats:
        return anomalies * (climate @ weights.reshape(climate.shape[1], -1) @ components.T)

    crossed = climate[:, :, None] * (season.anomalies @ components)[:, :, None]
    features = crossed.reshape(*crossed.shape[:2], -1)
    return PredictorTerm("by climate", "shared", features, 0.15, added=added)


def _like_seasons(season: Season, known: Mask, now: int) -> PredictorTerm:
    """Curvature and interactions: Nyström features of the kernel exp(−distance²/4).

    A predictor's part is its anomaly times the mean slope on the way from a usual season to this
    one, so the parts add up (integrated gradients; Sundararajan, Taly and Yan 2017).
    """
    points = season.anomalies @ season.components
    landmarks = spread_out(points[known], _LANDMARKS)

    def kernel(points: Floats) -> Floats:
        squares = (points**2).sum(axis=-1)[..., None] + (landmarks**2).sum(axis=-1)
        return np.asarray(np.exp((2 * points @ landmarks.T - squares) / 4))

    variances, shapes = np.linalg.eigh(kernel(landmarks))
    kept = np.flatnonzero(variances > 1e-6)[-_CURVES:]
    curves = shapes[:, kept] / np.sqrt(variances[kept])
    nodes, shares = np.polynomial.legendre.leggauss(_PATH_POINTS)
    way = (nodes[:, None, None] + 1) / 2
    closeness = kernel(way * points[now]) * shares[:, None, None] / 2
    nearness, reached = closeness.sum(axis=0), (way * closeness).sum(axis=0)

    def added(weights: Floats, anomalies: Floats) -> Floats:
        heights = curves @ weights
        towards = nearness @ (heights[:, None] * landmarks)
        slopes = (towards - (reached @ heights)[:, None] * points[now]) / 2
        return np.asarray(anomalies * (slopes @ season.components.T))

    features = np.stack([kernel(year) @ curves for year in points])
    return PredictorTerm("like seasons", "shared", features, 0.5, added=added)
