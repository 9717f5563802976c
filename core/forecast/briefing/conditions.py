"""How the season has been so far, against the years before it. Later weeks play no part."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from stook.core.forecast.drivers import Quantity, driver_names, periods, quantities
from stook.core.model.arrays import Floats
from stook.core.model.panels.panel import Panel

from .totals import surveyed_yields

NORMAL_YEARS = 30
_FEWEST_YEARS = 3
_ENOUGH = 0.5
"""The share of the weeks, or of the area, that a figure needs to have been measured in."""
_KINDS = ("rain", "heat", "soil water", "vegetation")


class Reading(NamedTuple):
    """A variable's mean over some weeks, beside what is normal for them."""

    value: float
    normal: float
    departure: float
    """A percent of normal or, for a variable that is not `Season.in_percent`, a difference."""


@dataclass(frozen=True)
class Season:
    """One year's dated predictors up to a week, and what was normal in the years before."""

    panel: Panel
    year: int
    week: int

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        """What the variables measure, for those that have a value so far and a normal."""
        known = np.isfinite(self._now - self._normal).any(axis=0)
        held = {self.panel.predictors[i].variable for i in np.flatnonzero(known)}
        return {v: q for v, q in quantities(self.panel.predictors).items() if v in held}

    @property
    def main_variables(self) -> list[str]:
        """Up to four: one each for rain, heat, soil water and vegetation, and then any others."""
        measured = self.quantities
        ranked = sorted(measured, key=lambda v: (not measured[v].has_zero, v.upper() != "NDVI"))
        best = (next((v for v in ranked if measured[v].kind == k), None) for k in _KINDS)
        return list(dict.fromkeys([*filter(None, best), *measured]))[: len(_KINDS)]

    @property
    def normal_years(self) -> tuple[int, int]:
        """The first and the last of the years that make the normal."""
        years = self.panel.years[self._earlier & np.isfinite(self.panel.values).any(axis=(1, 2))]
        return int(years[0]), int(years[-1])

    @cached_property
    def periods(self) -> list[str]:
        """The months that have begun, in order."""
        known = np.flatnonzero(np.isfinite(self._now).any(axis=0))
        in_order = sorted(known, key=lambda i: self.panel.predictors[i].week)
        return list(dict.fromkeys(self._periods[in_order].tolist()))

    def in_percent(self, variable: str) -> bool:
        """Whether it is compared with normal by a ratio, and not by a difference."""
        normal = self._normal[:, self._columns(variable)]
        quantity = self.quantities[variable]
        is_coded = "NDVI" in quantity.words and (normal > 1).any()  # as a byte, with an offset
        return quantity.has_zero and not (is_coded or (normal < 0).any())

    def against_normal(self, variable: str, period: str = "") -> pd.Series:
        """Each region's `Reading.departure`, in the season so far or in one period."""
        value, normal = self._means(variable, period).T
        return pd.Series(self._departure(variable, value, normal), self.panel.regions)

    def together(self, variable: str, weights: pd.Series, period: str = "") -> Reading:
        """The reading of these regions together; NaN if too few have one."""
        means = self._means(variable, period)[self._positions(weights)]
        value, normal = _together(means, weights.to_numpy())
        return Reading(value, normal, float(self._departure(variable, value, normal)))

    def is_running_total(self, variable: str) -> bool:
        """Whether its curve adds up the weeks, which it can if they don't overlap."""
        spans = [self.panel.predictors[i] for i in self._columns(variable)]
        apart = all(b.first is not None and b.first > a.week for a, b in pairwise(spans))
        return self.quantities[variable].adds_up and apart

    def curve(self, variable: str, weights: pd.Series) -> pd.DataFrame:
        """week, this_year, and the earlier years' q10, q50 and q90, for these regions together."""
        columns, own = self._columns(variable), self._positions(weights)
        seasons = np.concatenate([self.panel.values[self._earlier], self._now[None]])
        normal = self._normal[own][:, columns]
        # Departures are averaged, so that a dry region's gap doesn't pass for a wet week.
        departures = _together(seasons[:, own][..., columns] - normal, weights.to_numpy())
        values = departures + _together(normal, weights.to_numpy())
        values = values.cumsum(axis=1) if self.is_running_total(variable) else values
        usual = pd.DataFrame(values[:-1]).quantile([0.1, 0.5, 0.9]).T
        usual = usual.set_axis(["q10", "q50", "q90"], axis=1)
        weeks = pd.DataFrame({"week": [self.panel.predictors[i].week for i in columns]})
        return weeks.assign(this_year=values[-1]).join(usual)

    def similar(self, weights: pd.Series, most: int = 5) -> pd.DataFrame:
        """The earlier years most like this one so far: year, distance, observed, percent_of_trend.

        The distance is the root mean square difference, over the regions and the drivers such as
        "July rain", in standard deviations.
        """
        earlier, own = self.panel.years < self.year, self._positions(weights)
        known = np.flatnonzero(np.isfinite(self._now - self._normal)[own].any(axis=0))
        if not len(known):
            return pd.DataFrame(columns=["year", "distance", "observed", "percent_of_trend"])
        seasons = np.concatenate([self.panel.values[earlier], self._now[None]]) - self._normal
        rows = pd.DataFrame(seasons[:, own][..., known].reshape(-1, len(known)))
        drivers = rows.T.groupby(np.array(driver_names(self.panel.predictors))[known]).mean().T
        scaled = (drivers / drivers.std()).dropna(axis=1, how="all")
        grid = scaled.to_numpy().reshape(len(seasons), len(own), -1)
        squares = pd.DataFrame(_together((grid[:-1] - grid[-1]) ** 2, weights.to_numpy()))
        squares = squares[squares.count(axis=1) >= _ENOUGH * squares.notna().any().sum()]
        years = self.panel.years[earlier][squares.index]
        table = pd.DataFrame({"year": years, "distance": squares.mean(axis=1) ** 0.5}).dropna()
        table = table.nsmallest(most, "distance").reset_index(drop=True)
        return table.assign(
            observed=table["year"].map(surveyed_yields(self.panel, weights)),
            percent_of_trend=table["year"].map(self._percent_of_trend(weights)),
        )

    @cached_property
    def _earlier(self) -> np.ndarray:
        ago = self.year - self.panel.years
        return np.asarray((ago > 0) & (ago <= NORMAL_YEARS))

    @cached_property
    def _normal(self) -> Floats:
        """(regions, predictors)."""
        past = self.panel.values[self._earlier]
        counts = np.isfinite(past).sum(axis=0)
        return np.asarray(
            np.nansum(past, axis=0) / np.where(counts >= _FEWEST_YEARS, counts, np.nan)
        )

    @cached_property
    def _now(self) -> Floats:
        """(regions, predictors), without what is undated or still to come."""
        known = [p.first is not None and p.week <= self.week for p in self.panel.predictors]
        return np.where(known, self.panel.with_years(self.year, self.year).values[0], np.nan)

    @cached_property
    def _periods(self) -> np.ndarray:
        return np.array(periods(self.panel.predictors))

    def _columns(self, variable: str) -> list[int]:
        """The variable's dated predictors, the earliest first."""
        predictors = self.panel.predictors
        own = (
            i for i, p in enumerate(predictors) if p.variable == variable and p.first is not None
        )
        return sorted(own, key=lambda i: predictors[i].week)

    def _positions(self, weights: pd.Series) -> np.ndarray:
        return np.asarray(pd.Index(self.panel.regions).get_indexer(weights.index))

    def _means(self, variable: str, period: str) -> Floats:
        """(regions, 2): the mean of the weeks that were measured, and of their normals."""
        columns = [i for i in self._columns(variable) if period in ("", self._periods[i])]
        pairs = np.stack([self._now[:, columns], self._normal[:, columns]], axis=-1)
        known = np.isfinite(pairs).all(axis=-1, keepdims=True)
        due = known.any(axis=(0, 2))
        return _together(np.where(known, pairs, np.nan)[:, due], np.ones(due.sum()))

    def _departure(self, variable: str, value: Floats, normal: Floats) -> Floats:
        if self.in_percent(variable):
            return np.asarray(100 * value / np.where(normal > 0, normal, np.nan))
        return value - normal

    def _percent_of_trend(self, weights: pd.Series) -> pd.Series:
        """By earlier year, the surveyed regions' yield over that of their own straight lines."""
        earlier = self.panel.years < self.year
        yields = pd.DataFrame(self.panel.yields[earlier][:, self._positions(weights)])
        yields.loc[:, yields.count() < _FEWEST_YEARS] = np.nan
        time = (0 * yields).add(yields.index, axis=0)
        time -= time.mean()
        lines = yields.mean() + time * (time * yields).sum() / (time**2).sum()
        means = _together(np.stack([yields, lines], axis=-1), weights.to_numpy())
        return pd.Series(100 * means[:, 0] / means[:, 1], self.panel.years[earlier])


def _together(values: Floats, weights: Floats) -> Floats:
    """The weighted mean over the last axis but one; NaN where too little of it has a value."""
    covered = weights @ np.isfinite(values)
    enough = np.where((covered >= _ENOUGH * weights.sum()) & (covered > 0), covered, np.nan)
    return np.asarray(weights @ np.nan_to_num(values) / enough)
