"""How the season has been so far, against the years before it. Later weeks play no part."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from stook.core.forecast.drivers import Quantity, driver_names, periods, quantities
from stook.core.model.arrays import Floats
from stook.core.model.panel import Panel

from .totals import surveyed_yields

NORMAL_YEARS = 30
_FEWEST_YEARS = 3
_ENOUGH = 0.5
"""The share of the weeks, or of the area, that a figure needs to have been measured in."""
_KINDS = ("rain", "heat", "soil water", "vegetation")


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
        ranked = sorted(self.quantities, key=lambda v: not self.quantities[v].has_zero)
        best = (next((v for v in ranked if self.quantities[v].kind == k), None) for k in _KINDS)
        return list(dict.fromkeys([*filter(None, best), *self.quantities]))[: len(_KINDS)]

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
        return self.quantities[variable].has_zero and not (normal < 0).any()

    def against_normal(self, variable: str, period: str = "") -> pd.DataFrame:
        """By region: the mean so far or in one period, the normal for those weeks, and the
        departure: a percent of normal, or a difference."""
        columns = self._columns(variable)
        columns = [i for i in columns if period in ("", self._periods[i])]
        now = pd.DataFrame((self._now + 0 * self._normal)[:, columns], self.panel.regions)
        normal = pd.DataFrame(self._normal[:, columns], self.panel.regions).where(now.notna())
        table = pd.DataFrame({"value": now.mean(axis=1), "normal": normal.mean(axis=1)})
        table = table.where(now.count(axis=1) >= _ENOUGH * now.notna().any().sum(), axis=0)
        return self._with_departure(variable, table)

    def together(self, variable: str, weights: pd.Series, period: str = "") -> pd.Series:
        """A row of `against_normal` for these regions together; NaN if too few have one."""
        rows = self.against_normal(variable, period).loc[weights.index, ["value", "normal"]]
        means = pd.DataFrame([_together(rows.to_numpy(), weights.to_numpy())], columns=rows.columns)
        return self._with_departure(variable, means).iloc[0]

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
        "July rain", in standard deviations. The trend is a line through the earlier years.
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
        yields = surveyed_yields(self.panel, weights).loc[: self.year - 1].dropna()
        table = table.nsmallest(most, "distance").assign(observed=lambda t: t["year"].map(yields))
        line = np.polyfit(yields.index, yields, 1) if len(yields) >= _FEWEST_YEARS else [np.nan]
        trend = np.polyval(line, table["year"])
        return table.assign(percent_of_trend=100 * table["observed"] / trend).reset_index(drop=True)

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

    def _with_departure(self, variable: str, rows: pd.DataFrame) -> pd.DataFrame:
        value, normal = rows["value"], rows["normal"]
        in_percent = self.in_percent(variable)
        return rows.assign(
            departure=100 * value / normal.where(normal > 0) if in_percent else value - normal
        )


def _together(values: Floats, weights: Floats) -> Floats:
    """The weighted mean over the last axis but one, the regions; NaN where too few have a value."""
    covered = weights @ np.isfinite(values)
    enough = np.where(covered >= _ENOUGH * weights.sum(), covered, np.nan)
    return np.asarray(weights @ np.nan_to_num(values) / enough)
