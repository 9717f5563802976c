"""Tables that summarise forecasts and hindcasts for the screen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stook.core.forecast.dataset_results import LEVELS, ForecastSummary
from stook.core.forecast.results import QUANTILES
from stook.core.forecast.scores import summarise
from stook.core.model.panels.months import month_of
from stook.core.model.panels.panel import Panel
from stook.core.model.panels.regions import Regions
from stook.core.model.units import HA_PER_ACRE, crop_in, kg_ha_per_bu_ac

# The columns, in any table here, whose numbers are yields.
_YIELDS = [
    "mean", *QUANTILES, "sd", "observed", "five_year_mean", "threshold", "change", "effect",
    "residual", "rmse", "bias", "crps", "trend_rmse", "trend_mean", "trend_crps",
    "mean_where_surveyed", "last_year", "previous",
]  # fmt: skip


@dataclass(frozen=True)
class YieldUnit:
    """A unit to show yields in: its size in kg/ha, and the decimals to print."""

    name: str
    kg_ha: float
    digits: int

    def convert(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table in kg/ha, with its yields in this unit."""
        scaled = {name: frame[name] / self.kg_ha for name in _YIELDS if name in frame}
        return frame.assign(**scaled, unit=self.name)

    @property
    def format(self) -> str:
        return f",.{self.digits}f"

    def of_production(self, tonnes: float) -> tuple[str, float]:
        """The unit in which to give a harvest of this size, and the tonnes in one of it."""
        noun, each = ("bu", self.kg_ha * HA_PER_ACRE / 1000) if self.name == "bu/ac" else ("t", 1.0)
        size = int(tonnes / each >= 10**5) + int(tonnes / each >= 10**8)
        return ("", "thousand ", "million ")[size] + noun, each * 1000**size


def units_for(crop: str) -> dict[str, YieldUnit]:
    """The units on offer, by name. Bushels are among them if the crop's has a known weight."""
    units = [YieldUnit("kg/ha", 1, 0), YieldUnit("t/ha", 1000, 2)]
    if crop_in(crop):
        units.append(YieldUnit("bu/ac", kg_ha_per_bu_ac(crop), 1))
    return {unit.name: unit for unit in units}


@dataclass(frozen=True)
class Threshold:
    """The yield below which a harvest counts as poor."""

    value: float
    relative: bool
    """Whether the value is a percentage of each region's five-year mean, not kg/ha."""


def five_year_mean(yields: pd.DataFrame, year: int) -> pd.Series:
    """Each column's mean in the five years before `year`; NaN with under three surveys."""
    past = yields.loc[year - 5 : year - 1]
    return past.mean().where(past.count() >= 3)


def regional(
    panel: Panel,
    regions: Regions,
    forecasts: Sequence[ForecastSummary],
    threshold: Threshold,
    record: pd.DataFrame | None,
) -> pd.DataFrame:
    """The last of `forecasts`, a row a region, with every layer of the map.

    rmse and skill come from the hindcast rows `record`, and are NaN without them.
    """
    table = forecasts[-1].table.set_index("region")
    yields = pd.DataFrame(panel.yields, panel.years, panel.regions)
    usual = five_year_mean(yields, forecasts[-1].year).reindex(table.index)
    limit = usual * threshold.value / 100 if threshold.relative else threshold.value
    table = table.assign(week=forecasts[-1].week, five_year_mean=usual, threshold=limit)
    below = [
        np.interp(x, q, LEVELS)
        for x, q in zip(table["threshold"], forecasts[-1].quantiles, strict=True)
    ]
    before = forecasts[-2].table.set_index("region")["mean"] if len(forecasts) > 1 else np.nan
    table = table.assign(
        percent_of_mean=_percent(table["mean"], usual),
        chance_below_percent=100 * np.array(below),
        cv_percent=_percent(table["sd"], table["mean"]),
        change=table["mean"] - before,
        observed_percent_of_mean=_percent(table["observed"], usual),
        departure_percent=_percent(table["mean"], table["observed"]) - 100,
        rmse=np.nan,
        skill=np.nan,
    )
    if record is not None:
        table.update(summarise(record, "region").set_index("region")[["rmse", "skill"]])
    table.insert(0, "province", table.pop("province"))
    table.insert(0, "name", pd.Series(regions.names, regions.ids))
    return table.reset_index()


def history(panel: Panel, region: str, record: pd.DataFrame | None) -> pd.DataFrame:
    """A region's years: region, year, observed, and any hindcast's mean, quantiles and residual."""
    yields = panel.yields[:, panel.regions.index(region)]
    past = pd.DataFrame({"region": region, "observed": yields}, pd.Index(panel.years, name="year"))
    own = pd.DataFrame() if record is None else record[record["region"] == region].set_index("year")
    past = past.join(own.reindex(columns=["mean", *QUANTILES]))
    return past.assign(residual=past["observed"] - past["mean"]).reset_index()


def autocorrelation(series: pd.Series, lags: int = 8) -> pd.DataFrame:
    """lag, autocorrelation, and the limit that 95% of those of pure noise stay within.

    The series has a value, or NaN, for each year in turn.
    """
    centred, count = (series - series.mean()).fillna(0).to_numpy(), series.count()
    shown = range(1, min(lags, count // 2) + 1 if centred.any() else 0)
    values = [centred[lag:] @ centred[:-lag] / (centred @ centred) for lag in shown]
    return pd.DataFrame(
        {"lag": shown, "autocorrelation": values, "limit": 1.96 / max(count, 1) ** 0.5}
    )


def by_month(panel: Panel, year: int, week: int) -> pd.DataFrame:
    """Each variable's monthly mean: its quantiles over all regions and years, and its median
    over the regions in `year`, for the months that had ended by `week`."""
    months: dict[tuple[str, str], list[int]] = {}
    for i, p in sorted(enumerate(panel.predictors), key=lambda item: item[1].week):
        month = month_of((p.first + p.week) // 2) if p.first is not None else "Season"
        months.setdefault((p.variable, month), []).append(i)
    levels, rows = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}, []
    for (variable, month), spans in months.items():
        # A running mean that ends in the next month would hold this one back until then.
        columns = [i for i in spans if month_of(panel.predictors[i].week) == month] or spans
        means = pd.DataFrame(panel.values[..., columns].mean(axis=2), panel.years)
        spread = dict(zip(levels, means.stack().quantile(list(levels.values())), strict=True))
        ended = panel.predictors[columns[-1]].week <= week and year in means.index
        now = means.loc[year].dropna().median() if ended else np.nan
        rows.append({"variable": variable, "month": month, **spread, "this_year": now})
    return pd.DataFrame(rows, columns=["variable", "month", *levels, "this_year"])


def _percent(part: pd.Series, whole: pd.Series) -> pd.Series:
    return 100 * part / whole.where(whole > 0)
