"""Forecasts and hindcasts, and the tables that follow from their draws."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Mask

from .drivers import mean_effects
from .inputs import Convergence
from .options import Options
from .scores import crps, summarise

QUANTILES = {"q05": 0.05, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q95": 0.95}
WHOLE_AREA = "All regions"
# A total's survey counts as known once the surveyed regions hold this share of its area.
_SURVEYED = 0.5


@dataclass(frozen=True)
class Forecast:
    """One year's forecast, as `forecast` returns it; see there for an example.

    Yields are in kg/ha and areas in ha. Arrays have one entry, or column, a region.
    """

    year: int
    options: Options
    regions: tuple[str, ...]
    provinces: tuple[str, ...]
    draws: Floats
    """(draws, regions). A row is one possible harvest, so sums over regions are draws too."""
    areas: Floats
    """What totals weigh by: from the year's seeded area if given, or else the last known;
    0 for a region that the recent surveys leave out."""
    observed: Floats
    """The surveyed yields, which the forecast never saw; NaN where there are none yet."""
    observed_areas: Floats
    named_drivers: pd.DataFrame
    """region, driver, effect and variable: what "July rain" and the like add to the yield that the
    region would have in a usual season."""
    convergence: Convergence | None = None
    notes: tuple[str, ...] = ()
    seeded: tuple[str, ...] = ()
    """The regions whose area follows from the year's seeded area."""

    @property
    def drivers(self) -> pd.DataFrame:
        """region, driver, effect: the `named_drivers` summed by variable, under its own name."""
        sums = self.named_drivers.groupby(["variable", "region"], sort=False)["effect"].sum()
        return sums.rename_axis(["driver", "region"]).swaplevel().reset_index()

    def table(self) -> pd.DataFrame:
        """Summarise each region's draws.

        Returns:
            A row a region: region, year, mean, q05, q10, q50, q90 and q95, in kg/ha.
        """
        return pd.DataFrame({"region": self.regions, "year": self.year, **_summary(self.draws)})

    def scored(self) -> pd.DataFrame:
        """The `table`, with each region's observed yield and its CRPS."""
        return self.table().assign(observed=self.observed, crps=crps(self.draws, self.observed))

    def totals(self) -> pd.DataFrame:
        """Yield (kg/ha) and production (t) of each province and the whole area, from the draws.

        Where a region's area is unknown there is no production, and for yield it weighs as a
        typical one. A region whose area is 0 is left out, also of the survey.

        Returns:
            total, year, quantity, unit, area_ha, mean, the quantiles, observed, surveyed_percent
            (of the area), departure_percent, and mean_where_surveyed: the forecast for the
            surveyed regions alone, which is what departs from the survey.
        """
        return pd.concat([self._total(*g) for g in self._groups().items()], ignore_index=True)

    def why(self) -> pd.DataFrame:
        """area, driver, effect and variable, for each province, the whole area and each region."""
        rows = self.named_drivers
        each = {
            total: mean_effects(rows, pd.Series(weights_of(self.areas, own), self.regions)[own])
            for total, own in self._groups().items()
        }
        totals = pd.concat(each, names=["area", None]).droplevel(1).reset_index()
        return pd.concat([totals, rows.rename(columns={"region": "area"})], ignore_index=True)

    def _groups(self) -> dict[str, Mask]:
        """The regions of each province, and of the whole area."""
        provinces = np.array(self.provinces)
        groups = {name: provinces == name for name in sorted(set(self.provinces) - {""})}
        return groups | {WHOLE_AREA: np.ones(len(provinces), bool)}

    def _total(self, name: str, members: Mask) -> pd.DataFrame:
        """The rows of `totals` for the regions that are `members`."""
        weights, area = weights_of(self.areas, members), self.areas[members].sum()
        surveyed = (weights > 0) & np.isfinite(self.observed)
        actual = np.where(np.isfinite(self.observed_areas), self.observed_areas, weights) * surveyed

        def harvest(yields: Floats, areas: Floats) -> Floats:
            """Mean yield and production, on the last axis."""
            kilograms = np.nan_to_num(yields) @ areas
            return np.stack([kilograms / (areas.sum() or np.nan), kilograms / 1000], axis=-1)

        observed = harvest(self.observed, actual)
        share = weights[surveyed].sum() / weights.sum()
        expected = harvest(self.draws.mean(axis=0, dtype=float), weights * surveyed)
        if share < _SURVEYED:
            observed[:] = expected[:] = np.nan
        frame = pd.DataFrame(
            {
                "total": name,
                "year": self.year,
                "quantity": ["yield", "production"],
                "unit": ["kg/ha", "t"],
                "area_ha": area,
                **_summary(harvest(self.draws, weights)),
                "observed": observed,
                "surveyed_percent": 100 * share,
                "departure_percent": 100 * (expected / np.where(observed, observed, np.nan) - 1),
                "mean_where_surveyed": expected,
            }
        )
        return frame if area > 0 else frame[:1]


@dataclass(frozen=True)
class Hindcast:
    """Past years' forecasts, as `hindcast` returns them; see there for an example."""

    scheme: str
    forecasts: tuple[Forecast, ...]
    rows: pd.DataFrame
    """`table`, with crps, and the trend's trend_mean and trend_crps under the same scheme."""

    def table(self) -> pd.DataFrame:
        """Set each hindcast beside its survey.

        Returns:
            A row a region and year: the columns of `Forecast.table`, and observed.
        """
        return self.rows[["region", "year", "mean", *QUANTILES, "observed"]]

    def scores(
        self, by: Literal["region", "year"] | None = None, rival: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Score the hindcasts against the surveyed yields.

        Args:
            by: Gives a row for each region or year, in place of one row in all.
            rival: Another forecaster's region, year and predicted. Only its rows are scored.

        Returns:
            n, rmse, bias, mape, crps, coverage80, coverage90, trend_rmse, skill, crps_skill and,
            with a rival, rival_rmse. `scores.summarise` defines them.
        """
        return summarise(self.rows, by, rival)

    def totals(self) -> pd.DataFrame:
        """The rows of `Forecast.totals`, for each year in turn."""
        return pd.concat([forecast.totals() for forecast in self.forecasts], ignore_index=True)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for f in self.forecasts for note in f.notes))


def weights_of(areas: Floats, members: Mask | bool = True) -> Floats:
    """What each region counts for in the total of `members`: its area or, if that is unknown, a
    typical one. Where none of them grows the crop, they count alike."""
    typical = np.median(areas[areas > 0]) if (areas > 0).any() else 1.0
    weights = np.where(np.isfinite(areas), areas, typical) * members
    return weights if weights.any() else np.ones_like(weights) * members


def _summary(draws: Floats) -> dict[str, Floats]:
    """The mean and the quantiles of each column of draws."""
    draws = draws.astype(float)
    quantiles = np.quantile(draws, list(QUANTILES.values()), axis=0)
    return {"mean": draws.mean(axis=0), **dict(zip(QUANTILES, quantiles, strict=True))}
