"""Provinces and the whole area: their forecasts beside past harvests and earlier forecasts."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from stook.core.forecast.dataset_results import ForecastSummary
from stook.core.forecast.issue_weeks import Calendar
from stook.core.forecast.results import QUANTILES, WHOLE_AREA
from stook.core.model.panels.panel import Panel

from .summaries import YieldUnit, five_year_mean

_SURVEYED = 0.8
"""The share of a total's area that a past year's survey must cover to be compared with it."""


def surveyed_yields(panel: Panel, weights: pd.Series) -> pd.Series:
    """By year, the surveyed yield of these regions together; NaN if too little was surveyed.

    Each year weighs by its own areas. `weights`, by region, stands in for those that it lacks.
    """
    own, typical = pd.Index(panel.regions).get_indexer(weights.index), weights.to_numpy()
    yields, areas = panel.yields[:, own], panel.areas[:, own]
    areas = np.where(np.isnan(areas), typical, areas) * np.isfinite(yields)
    covered = (np.isfinite(yields) @ typical >= _SURVEYED * typical.sum()) & areas.any(axis=1)
    total = np.where(covered, areas.sum(axis=1), np.nan)
    return pd.Series(np.nansum(yields * areas, axis=1) / total, panel.years)


def through_the_season(
    forecasts: Sequence[ForecastSummary], calendar: Calendar, unit: YieldUnit
) -> pd.DataFrame:
    """Yield, then production, of the whole area and of each province: a row for each forecast."""
    rows = pd.concat(
        f.totals.assign(week=f.week, forecast=calendar.name(f.week)) for f in forecasts
    )
    keys = ["total", "year", "week", "forecast"]
    numbers = ["mean", *QUANTILES, "mean_where_surveyed", "observed"]
    yields, harvests = (
        rows[rows["quantity"] == quantity].set_index(keys)[[*numbers, "departure_percent"]]
        for quantity in ("yield", "production")
    )
    name, tonnes = unit.of_production(harvests["mean"].max())
    harvests[numbers] /= tonnes
    about = rows.drop_duplicates(keys).set_index(keys)[["area_ha", "surveyed_percent"]]
    parts = [harvests.assign(unit=name).add_prefix("production_"), about]
    table = unit.convert(yields).join(parts).reset_index()
    return table.sort_values(
        "total", key=lambda names: names.replace(WHOLE_AREA, ""), kind="stable", ignore_index=True
    )


def against_the_past(
    panel: Panel, forecast: ForecastSummary, previous: Mapping[str, float]
) -> pd.DataFrame:
    """By total: last_year, five_year_mean and previous in kg/ha, and the forecast's difference
    from each, in percent. `previous` has an earlier forecast's means, by total."""
    means, year = forecast.means, forecast.year
    past = pd.DataFrame({t: surveyed_yields(panel, forecast.weights(t)) for t in means.index})
    table = pd.DataFrame(
        {
            "last_year": past.reindex([year - 1]).iloc[0],
            "five_year_mean": five_year_mean(past, year),
            "previous": pd.Series([previous.get(t, np.nan) for t in means.index], means.index),
        }
    )
    differences = 100 * table.where(table > 0).rdiv(means, axis=0) - 100
    return table.join(differences.rename(columns="from_{}_percent".format))
