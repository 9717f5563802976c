"""The Forecast page's cards about one region."""

from dataclasses import replace

import pandas as pd

from stook.components.figures.forecast import yields
from stook.components.figures.forecast.choropleth import HEIGHT
from stook.components.ui.elements import Chart
from stook.core.forecast import summaries
from stook.core.forecast.results import QUANTILES

from .header import ChosenForecast

_MOST_DRIVERS = 12
_SERIES = {"residual": "Residuals", "observed": "Yields"}


def choose(forecast: ChosenForecast) -> str:
    """Add the menu of regions, and return the chosen one: at first, that with the most crop."""
    scope, table = forecast.scope, forecast.table
    names = table["name"].mask(
        table["name"].duplicated(keep=False), table["name"] + " (" + table["region"] + ")"
    )
    areas = pd.DataFrame(scope.panel.areas, columns=scope.panel.regions).mean()
    largest = areas[table["region"]].fillna(0).idxmax()
    options = dict(zip(table["region"], names, strict=True))
    return scope.view.select("region", "Region", options, largest, where="drivers", width=230)


def charts(forecast: ChosenForecast, region: str) -> list[Chart]:
    """The region's drivers, its history, and its forecasts through the season."""
    scope, table, issues = forecast.scope, forecast.table, forecast.issues
    unit, calendar = scope.unit, scope.calendar
    now = unit.convert(table[table["region"] == region])
    name, usual = now[["name", "five_year_mean"]].iloc[0]
    mean, low, high = (format(x, unit.format) for x in now[["mean", "q10", "q90"]].iloc[0])
    effects = unit.convert(issues[-1].drivers[issues[-1].drivers["region"] == region])
    effects = effects.sort_values("effect", key=abs, ascending=False)
    past = unit.convert(summaries.history(scope.panel, region, forecast.record))
    so_far = pd.concat(issue.table.assign(week=issue.week) for issue in issues)
    so_far = unit.convert(so_far[so_far["region"] == region]).assign(five_year_mean=usual)
    this_forecast = now.set_index("year")[["mean", *QUANTILES]].add_prefix("forecast_")
    names = [calendar.name(week) for week in so_far["week"]]
    shown = [
        Chart(
            "drivers",
            "What drives it",
            "How much each predictor, as it has been this season, moves the forecast from what it "
            "would be had that predictor been as usual. Predictors go together (a dry month is "
            "also a brown one), so the bars share the credit and are not causes.",
            yields.drivers(effects[:_MOST_DRIVERS], unit, HEIGHT - 50),
            lambda: effects,
            f"{name}: {mean} {unit.name} (80% interval {low} to {high}).",
        ),
        Chart(
            "history",
            f"History of {name}",
            "Diamonds are the surveyed yields. The line and bands are hindcasts: what the method "
            "would have said in each year, with its 80% and 90% intervals. The large dot is this "
            "forecast, with the same two intervals. Click a diamond to go to its year.",
            yields.history(past, now, unit),
            lambda: past.merge(this_forecast, "outer", on="year").assign(
                region=region, unit=unit.name
            ),
            scope.tested,
        ),
        Chart(
            "narrowing",
            "Through the season",
            "The forecast as it stood at the start of each month, with its 80% and 90% intervals, "
            "which narrow as the season's weather becomes known. Click a point to go back to it.",
            yields.narrowing(so_far, names, usual, unit),
            lambda: so_far,
            f"{name}, {calendar.year}.",
        ),
    ]
    return _named(shown, region)


def diagnostics(forecast: ChosenForecast, region: str) -> list[Chart]:
    """Charts of the errors of the region's hindcasts; none until it has some."""
    scope, unit = forecast.scope, forecast.scope.unit
    name, rmse = forecast.table.set_index("region").loc[region, ["name", "rmse"]]
    past = unit.convert(summaries.history(scope.panel, region, forecast.record))
    if (scored := past.dropna(subset="residual")).empty:
        return []
    series = scope.view.toggle("lagged", "Of", _SERIES, where="autocorrelation")
    lags = summaries.autocorrelation(past[series])
    shown = [
        Chart(
            "agreement",
            "Survey and hindcast",
            "A point a year. On the dotted line the hindcast was right; above it, too low.",
            yields.agreement(scored, unit),
            lambda: scored,
            f"{name}; RMSE {rmse / unit.kg_ha:{unit.format}} {unit.name}. {scope.tested}",
        ),
        Chart(
            "residuals",
            "Residuals",
            "The survey less the hindcast. A run of bars on one side is a drift that the method "
            "has not followed.",
            yields.residuals(scored, unit),
            lambda: scored[["region", "year", "residual", "unit"]],
            f"{name}.",
        ),
        Chart(
            "autocorrelation",
            "Autocorrelation",
            "How alike the residuals, or the surveyed yields, are so many years apart. Of pure "
            "noise, about 19 bars in 20 stay between the dotted lines. Yields that have risen "
            "over the years give bars that start high and fall slowly.",
            yields.correlogram(lags, _SERIES[series].lower()),
            lambda: lags,
            f"{name}.",
            about={"unit": "", "of": _SERIES[series].lower()},
        ),
    ]
    return _named(shown, region)


def _named(charts: list[Chart], region: str) -> list[Chart]:
    """The charts, with downloads that say which region they hold."""
    return [replace(chart, about={"region": region, **chart.about}) for chart in charts]
