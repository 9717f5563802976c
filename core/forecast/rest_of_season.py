"""What if: the weeks still to come, filled with the weather of dry, normal or wet years."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints, Mask
from stook.core.model.errors import StookError
from stook.core.model.panels.panel import Panel

from .drivers import quantities
from .inputs import ForecastInputs
from .registry import RESTS
from .results import weights_of

_WATER = ("rain", "soil water")
"""The kinds of variable that tell a dry year from a wet one, the best first."""


def with_rest(inputs: ForecastInputs, rest: str) -> tuple[ForecastInputs, str]:
    """The inputs with the year's remaining weather supposed, and a note on whose it is.

    The other years that the inputs hold are ranked by their rain in those weeks and cut in three,
    and each week takes the mean of one third. What lingers, as soil water does, starts from where
    it stands now. Vegetation is not weather, and stays unknown.
    """
    panel, now = inputs.panel, inputs.now
    to_come = weather_to_come(panel, inputs.held)
    variable = water_variable(panel, to_come)
    ranked = _driest_first(inputs, variable, to_come)
    chosen = np.array_split(ranked, len(RESTS))[list(RESTS).index(rest)]
    past, values = np.delete(panel.values, now, axis=0), panel.values.copy()
    usual = _mean(past)
    typical = np.where(np.isnan(typical := _mean(panel.values[chosen])), usual, typical)
    latest = {panel.predictors[i].variable: i for i in _by_week(panel, inputs.held)}
    for i in np.flatnonzero(to_come):
        supposed = typical[:, i]
        if (j := latest.get(panel.predictors[i].variable)) is not None:
            lingers = _persistence(past[..., j] - usual[:, j], past[..., i] - usual[:, i])
            supposed = supposed + lingers * np.nan_to_num(values[now, :, j] - typical[:, j])
        ever = np.fmin.reduce(past[..., i]), np.fmax.reduce(past[..., i])
        values[now, :, i] = np.clip(supposed, *ever)
    years = ", ".join(map(str, np.sort(panel.years[chosen])))
    note = (
        f"{inputs.year}: a {rest} rest of the season is the mean weather of the {RESTS[rest]} "
        f"third of {len(ranked)} years, by {quantities(panel.predictors)[variable].words} in "
        f"those weeks: {years}."
    )
    return replace(inputs, panel=replace(panel, values=values)), note


def weather_to_come(panel: Panel, held: Mask) -> Mask:
    """The dated predictors, but for vegetation, that follow all of their variable's `held` ones."""
    reached = {
        panel.predictors[i].variable: panel.predictors[i].week for i in _by_week(panel, held)
    }
    return np.array(
        [
            p.first is not None
            and not p.is_vegetation
            and p.week > reached.get(p.variable, max(reached.values(), default=-np.inf))
            for p in panel.predictors
        ],
        bool,
    )


def water_variable(panel: Panel, to_come: Mask) -> str:
    """The variable by which years are ranked as dry or wet. Raises if nothing can be supposed."""
    measured = quantities(panel.predictors)
    watery = [v for kind in _WATER for v in measured if measured[v].kind == kind]
    if not (dated := {p.variable for p in panel.predictors if p.first is not None} & {*watery}):
        raise StookError(
            "A dry or wet rest of the season needs rain or soil water by week or month among the "
            "predictors in use, and a method that uses them."
        )
    ahead = dated & {panel.predictors[i].variable for i in np.flatnonzero(to_come)}
    if not ahead:
        raise StookError("All of the season's weather is known. Forecast as of an earlier week.")
    return next(variable for variable in watery if variable in ahead)


def _driest_first(inputs: ForecastInputs, variable: str, to_come: Mask) -> Ints:
    """The positions of the other years in which half of the area has all of those weeks."""
    panel = inputs.panel
    columns = to_come & np.array([p.variable == variable for p in panel.predictors])
    others = np.delete(np.arange(len(panel.years)), inputs.now)
    ahead = panel.values[others][..., columns]
    amounts = pd.DataFrame(ahead[..., np.isfinite(ahead).any(axis=(0, 1))].sum(axis=-1), others)
    weights = weights_of(inputs.expected_areas)
    covered = amounts.notna() @ weights
    departures = ((amounts - amounts.mean()).fillna(0) @ weights) / covered
    wetness = -quantities(panel.predictors)[variable].harsh * departures
    wetness = wetness[covered >= weights.sum() / 2]
    if len(wetness) < len(RESTS) or not np.isfinite(ahead).any():
        raise StookError(f"Too few other years have {variable} for the rest of the season.")
    return np.asarray(wetness.sort_values(kind="stable").index)


def _by_week(panel: Panel, held: Mask) -> list[int]:
    """The positions of the dated predictors that are `held`, the earliest first."""
    dated = (i for i in np.flatnonzero(held).tolist() if panel.predictors[i].first is not None)
    return sorted(dated, key=lambda i: panel.predictors[i].week)


def _persistence(earlier: Floats, later: Floats) -> float:
    """The share of an earlier departure from usual that has remained later on, from 0 to 1."""
    both = np.isfinite(earlier + later)
    size = earlier[both] @ earlier[both]
    return float(np.clip(earlier[both] @ later[both] / size, 0, 1)) if size else 0


def _mean(values: Floats) -> Floats:
    """The mean over the years; NaN, and no warning, where there are none."""
    counts = np.isfinite(values).sum(axis=0)
    return np.asarray(np.nansum(values, axis=0) / np.where(counts, counts, np.nan))
