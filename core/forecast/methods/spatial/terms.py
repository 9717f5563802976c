"""The `spatial` model, stated once. The quick fit and NUTS both read this list."""

import numpy as np

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.panel import Predictor

from .hierarchy import Term

_WINDOW_SD, _WINDOW_STEP = 2, 3  # weeks
_MOST_VARIABLES = 16
_LANDMARKS = 200


def history_terms(years: Ints, areas: Floats, response: Floats) -> list[Term]:
    """The terms that need only yields: level, trend, slow change, good and bad years, and noise."""
    known = np.isfinite(response)
    surveyed = years[known.any(axis=1)]
    distinct, position = np.unique(years, return_inverse=True)

    def yearly(features: Floats) -> Floats:
        return np.broadcast_to(features[position, None], (*known.shape, features.shape[1]))

    one = np.ones((*known.shape, 1))
    levels = max(float(np.nanstd(response)), 1)
    decades = yearly((distinct[:, None] - surveyed.mean()) / 10)
    # The trend's slope takes a small step each year; these add up to about 1 over a decade.
    hinges = np.maximum(distinct[:, None] - distinct[1:-1], 0) * np.sqrt(3 / 10**3)
    bend = yearly(hinges - hinges[np.isin(distinct, surveyed)].mean(axis=0))
    drift = yearly(np.linalg.cholesky(np.exp(-np.abs(distinct[:, None] - distinct) / 10)))
    shock = yearly(np.eye(len(distinct)))
    terms = [
        Term("level", "shared", one, 1),
        Term("regional level", "car", one, 0.5 * levels),
        Term("trend", "shared", decades, 0.4),
        Term("regional trend", "car", decades, 0.1),
        Term("bend", "shared", bend, 0.15),
        Term("drift", "shared", drift, 0.15),
        Term("regional drift", "car", drift, 0.15),
    ]
    chance = [
        Term("shock", "shared", shock, 0.15),
        Term("regional shock", "car", shock, 0.2),
        Term("noise", "cell", one, 0.2),
    ]
    if np.isfinite(areas).any():
        # A survey's sampling variance falls with its area. Counting from the largest area keeps
        # this term apart from plain noise.
        smallness = np.nan_to_num(np.nanmedian(areas) * (1 / areas - 1 / np.nanmax(areas)), nan=1)
        chance.append(Term("survey noise", "cell", np.sqrt(smallness)[..., None], 0.05))
    # Scatter may grow over the record, as yields rise and surveys shrink.
    lateness = np.clip((years - surveyed.min()) / np.ptp(surveyed), 0, 1.2)[:, None, None]
    late = [
        Term(f"late {t.name}", t.sharing, t.features * lateness, t.typical, ("late",))
        for t in chance
    ]
    return [*terms, *chance, *late]


def predictor_terms(
    predictors: tuple[Predictor, ...],
    anomalies: Floats,
    usual: Floats,
    neighbours: Mask,
    known: Mask,
) -> list[Term]:
    """The terms of the predictors, whose `anomalies` depart from each region's `usual` values."""
    windows = {name: _windows(predictors, own) for name, own in _variables(predictors).items()}
    windows = {name: w / _size(anomalies @ w, known) for name, w in windows.items()}
    kinds: dict[str, list[Floats]] = {}
    for window in windows.values():
        is_vegetation = predictors[window.any(axis=1).argmax()].is_vegetation
        weighted = window * np.sqrt(window.shape[1])
        kinds.setdefault("vegetation" if is_vegetation else "weather", []).append(weighted)
    # Vegetation and weather count alike, however many variables each has.
    by_kind = {kind: np.hstack(parts) for kind, parts in kinds.items()}
    by_kind = {kind: w / _size(anomalies @ w, known) for kind, w in by_kind.items()}
    all_windows = np.hstack(list(by_kind.values()))

    season = anomalies @ all_windows
    spreads = _spreads(season, known)
    absolute = season + (usual - usual.mean(axis=0)) @ all_windows
    nearby = neighbours + np.eye(len(neighbours))
    nearby /= nearby.sum(axis=1, keepdims=True)
    single = np.clip(anomalies / _spreads(anomalies, known), -4, 4)

    excess = np.hypot(spreads, absolute)
    excess -= excess[known.any(axis=1)].mean(axis=0)
    slopes = windows if len(windows) <= _MOST_VARIABLES else by_kind
    terms = _slope_terms(slopes, anomalies, np.array([p.week for p in predictors]))
    for kind, window in by_kind.items():
        leading = _leading(anomalies @ window, known, 24)
        # What differs between years, such as a satellite's calibration, needn't act as what
        # differs between regions within a year does (Mundlak 1978).
        yearly = np.broadcast_to(leading.mean(axis=1, keepdims=True), leading.shape)
        terms.append(Term(f"regional {kind}", "car", leading, 0.1))
        terms.append(Term(f"whole-area {kind}", "shared", yearly, 0.15))
    return [
        *terms,
        Term("single weeks", "shared", _leading(single, known, 80), 0.05),
        Term("surroundings", "shared", _leading(nearby @ (nearby @ season), known, 40), 0.1),
        Term("too much or too little", "shared", _leading(excess, known, 40), 0.1),
        Term("like seasons", "shared", _likeness(season, known), 0.2),
        Term("like conditions", "shared", _likeness(absolute, known), 0.2),
    ]


def _slope_terms(windows: dict[str, Floats], anomalies: Floats, weeks: Ints) -> list[Term]:
    """A term for each variable and quarter of the season.

    Their sds are tied by variable and by quarter, so the fit learns what matters and when.
    """
    terms = []
    for name, window in windows.items():
        since = (weeks - weeks.min()) @ window / window.sum(axis=0)
        quarters = (4 * since // (np.ptp(weeks) + 1)).astype(int)
        for quarter in np.unique(quarters):
            features = anomalies @ window[:, quarters == quarter]
            families = "slopes", f"variable {name}", f"quarter {quarter}"
            terms.append(Term(f"{name}, quarter {quarter + 1}", "shared", features, 0.15, families))
    return terms


def _variables(predictors: tuple[Predictor, ...]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for i, predictor in enumerate(predictors):
        groups.setdefault(predictor.variable, []).append(i)
    return groups


def _windows(predictors: tuple[Predictor, ...], own: list[int]) -> Floats:
    """(predictors, windows): bell-shaped means of a weekly series, back from its latest week.

    Independent weights on these make a variable's effect change smoothly over the season.
    """
    weeks = np.array([predictors[i].week for i in own])
    centres = [weeks.max()]
    for week in np.sort(weeks)[::-1]:
        if week <= centres[-1] - _WINDOW_STEP:
            centres.append(week)
    bells = np.exp(-0.5 * ((weeks[:, None] - centres) / _WINDOW_SD) ** 2)
    windows = np.zeros((len(predictors), len(centres)))
    windows[own] = bells / bells.sum(axis=0)
    return windows


def _spreads(features: Floats, known: Mask) -> Floats:
    """Each feature's root mean square over the known cells, or 1 in place of 0."""
    spreads = np.sqrt((features[known] ** 2).mean(axis=0))
    return np.asarray(np.where(spreads > 0, spreads, 1))


def _size(features: Floats, known: Mask) -> float:
    """The root mean square length of the known cells' features, or 1 in place of 0."""
    size = float(np.sqrt((features[known] ** 2).sum(axis=-1).mean()))
    return size if size > 1e-12 else 1


def _leading(features: Floats, known: Mask, most: int) -> Floats:
    """At most so many principal components, centred, with a total variance of 1.

    A small panel gets fewer, since it could not tell more apart.
    """
    features = features - features[known].mean(axis=0)
    most = min(most, max(int(known.sum()) // 4, 8))
    if features.shape[-1] > most:
        rows = features[known]
        features = features @ np.linalg.eigh(rows.T @ rows)[1][:, -most:]
    return np.asarray(features / _size(features, known))


def _likeness(features: Floats, known: Mask) -> Floats:
    """Nyström features of the kernel exp(−r²/3), with r in units of the features' total spread."""
    features = features - features[known].mean(axis=0)
    features /= _size(features, known)
    rows = features[known]
    # The golden ratio spreads the landmarks over both years and regions.
    landmarks = rows[np.argsort(np.arange(len(rows)) * (5**0.5 - 1) / 2 % 1)[:_LANDMARKS]]

    def kernel(points: Floats) -> Floats:
        squares = (points**2).sum(axis=-1)[..., None] + (landmarks**2).sum(axis=-1)
        return np.asarray(np.exp((2 * points @ landmarks.T - squares) / 3))

    variances, shapes = np.linalg.eigh(kernel(landmarks))
    kept = variances > 1e-6
    return _leading(kernel(features) @ (shapes[:, kept] / np.sqrt(variances[kept])), known, 120)
