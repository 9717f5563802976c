"""The predictors as the model sees them: tamed departures from normal, in a few smooth means.

Every summary is a matrix of (predictors, any number) that multiplies the anomalies. So what the
model makes of a summary can be traced back to the predictors.
"""

from dataclasses import dataclass

import numpy as np

from stook.core.forecast.anomalies import columns_by_variable, usual
from stook.core.model.arrays import Floats, Ints
from stook.core.model.panels.panel import Predictor

# The sd of a window's bell and the step between windows, in weeks. Vegetation gets narrow ones,
# since it already sums up the weeks before.
_WEATHER_WINDOWS, _VEGETATION_WINDOWS = (2, 3), (1, 2)
_SHORT_SERIES = 4
"""So few values are taken as they are: one or two windows would blur them into each other."""
_TAMED_BEYOND = 3
"""In sds: further out, an anomaly counts by its logarithm."""
_MOST_VARIABLES = 12
_POOLED_COMPONENTS, _SEASON_COMPONENTS, _CLIMATE_COMPONENTS = 24, 32, 5
_SKETCH_ROWS = 300


@dataclass(frozen=True)
class Season:
    """The predictors of every region-year, and their summaries."""

    anomalies: Floats
    """(years, regions, predictors), without gaps."""
    windows: dict[str, Floats]
    """For each variable, its means over a few weeks, with a total variance of 1."""
    components: Floats
    """The principal components of all windows, largest first, with a total variance of 1."""
    climate: Floats
    """(regions, a few): how each region's usual season differs from the other regions'."""

    @classmethod
    def of(
        cls, predictors: tuple[Predictor, ...], anomalies: Floats, normals: Floats, response: Floats
    ) -> "Season":
        """Summarise the `anomalies`, which depart from each region's `normals`.

        All scales come from the region-years whose `response` is known.
        """
        known = np.isfinite(response)
        spreads = _spreads(anomalies[known])
        anomalies = _TAMED_BEYOND * spreads * np.arcsinh(anomalies / (_TAMED_BEYOND * spreads))
        rows = anomalies[known]

        variables = columns_by_variable(predictors)
        if len(variables) > _MOST_VARIABLES:
            variables = _most_telling(variables, anomalies, response)
        windows = {name: _windows(predictors, own) for name, own in variables.items()}
        kinds = [predictors[own[0]].is_vegetation for own in variables.values()]
        if (others := np.array([p.variable not in variables for p in predictors])).any():
            scales = others / spreads
            pooled = scales[:, None] * _leading(rows * scales, _POOLED_COMPONENTS)
            windows["all other variables"] = pooled
            kinds.append(False)
        windows = {name: w / size(rows @ w) for name, w in windows.items()}

        # Vegetation and weather count alike, however many variables each has.
        widened = [w * np.sqrt(w.shape[1]) for w in windows.values()]
        of_kind = np.repeat(kinds, [w.shape[1] for w in widened])
        together = np.hstack(widened) / np.sqrt(np.bincount(of_kind)[of_kind.astype(int)])
        components = together @ _leading(rows @ together, _SEASON_COMPONENTS)

        places = (normals - normals.mean(axis=0)) @ together
        # Normals that differ far less than the years do, such as ENSO's, tell no places apart.
        places /= np.hypot(places.std(axis=0), 0.1 * _spreads(rows @ together))
        climate = places @ _leading(places, _CLIMATE_COMPONENTS) / np.sqrt(places.shape[1])
        return cls(anomalies, windows, components / size(rows @ components), climate)


def size(rows: Floats) -> float:
    """The root mean square length of the rows, or 1 in place of 0."""
    length = float(np.sqrt((rows**2).sum(axis=-1).mean()))
    return length if length > 1e-12 else 1


def spread_out(rows: Floats, count: int) -> Floats:
    """At most `count` of the region-years, spread by the golden ratio over years and regions."""
    return rows[np.argsort(np.arange(len(rows)) * (5**0.5 - 1) / 2 % 1)[:count]]


def _windows(predictors: tuple[Predictor, ...], own: Ints) -> Floats:
    """Bell-shaped means of one variable's series, back from its latest week.

    Independent weights on these make a variable's effect change smoothly over the season.
    """
    if len(own) <= _SHORT_SERIES:
        return np.equal.outer(np.arange(len(predictors)), own).astype(float)
    sd, step = _VEGETATION_WINDOWS if predictors[own[0]].is_vegetation else _WEATHER_WINDOWS
    weeks = np.array([predictors[i].week for i in own])
    centres = [weeks.max()]
    for week in np.sort(weeks)[::-1]:
        if week <= centres[-1] - step:
            centres.append(week)
    bells = np.exp(-0.5 * ((weeks[:, None] - centres) / sd) ** 2)
    windows = np.zeros((len(predictors), len(centres)))
    windows[own] = bells / bells.sum(axis=0)
    return windows


def _most_telling(
    variables: dict[str, Ints], anomalies: Floats, response: Floats
) -> dict[str, Ints]:
    """The variables that go with the detrended yields more than the luckiest unrelated one would.

    A year counts as one case, since its regions move together.
    """
    surveyed = np.flatnonzero(np.isfinite(response).any(axis=1))
    departures, time = (response - usual(response))[surveyed], surveyed - surveyed.mean()
    departures -= time[:, None] * (time @ np.nanmean(departures, axis=1)) / (time @ time)
    yearly = np.einsum("yr,yrp->yp", np.nan_to_num(departures), anomalies[surveyed])
    means = yearly.mean(axis=0)
    t = np.abs(means) / _spreads(yearly - means) * np.sqrt(len(yearly) - 1)
    best = sorted(variables, key=lambda name: -t[variables[name]].max())[:_MOST_VARIABLES]
    luck = np.sqrt(2 * np.log(len(variables)))
    return {name: variables[name] for name in best if t[variables[name]].max() > luck}


def _spreads(rows: Floats) -> Floats:
    """Each column's root mean square, or 1 in place of 0."""
    spreads = np.sqrt((rows**2).mean(axis=0))
    return np.asarray(np.where(spreads > 0, spreads, 1))


def _leading(rows: Floats, most: int) -> Floats:
    """The directions of the rows' largest principal components, as columns.

    With very many columns they are sought among a sample's rows, which keeps the cost linear.
    """
    wide = rows.shape[1] > _SKETCH_ROWS
    basis = np.linalg.qr(spread_out(rows, _SKETCH_ROWS).T)[0] if wide else np.eye(rows.shape[1])
    within = rows @ basis
    return np.asarray(basis @ np.linalg.eigh(within.T @ within)[1][:, ::-1][:, :most])
