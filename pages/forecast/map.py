"""The Forecast page's map and its layers."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stook.components.figures.forecast.choropleth import (
    GREENS,
    HEIGHT,
    POOR_TO_GOOD,
    PURPLES,
    REDS,
    Scale,
    choropleth,
)
from stook.components.figures.forecast.outlines import base_map
from stook.components.figures.theme import plain
from stook.components.text.forecast_findings import about_threshold, forecast_name
from stook.components.ui.elements import Chart
from stook.core.forecast.summaries import Threshold

from .header import ChosenForecast, Scope

ID = "regional-map"


@dataclass(frozen=True)
class _Layer:
    """One way to colour the map. A new one is an entry of `_LAYERS`."""

    label: str
    column: str
    """Of `ChosenForecast.table`."""
    help: str
    scale: Scale | Callable[[Scope, pd.Series], Scale]
    """Where it can, a scale stays the same from year to year, so that years can be compared."""
    lacking: str = ""
    """What a region has that has a forecast, but no value here."""
    needs_survey: bool = False
    from_hindcasts: bool = False


def _yield_scale(scope: Scope, values: pd.Series) -> Scale:
    unit, ago = scope.unit, scope.calendar.year - scope.panel.years
    past = scope.panel.yields[(ago > 0) & (ago <= 10)].ravel() / unit.kg_ha
    low, high = np.nanquantile(np.concatenate([past, values]), [0.02, 0.98])
    return Scale(f"Yield ({unit.name})", GREENS, low, high, unit.format)


def _change_scale(scope: Scope, values: pd.Series) -> Scale:
    unit = scope.unit
    reach = max(_largest(values), 0.1 * float(np.nanmedian(scope.panel.yields)) / unit.kg_ha)
    return Scale(f"Change ({unit.name})", POOR_TO_GOOD, -reach, reach, f"+{unit.format}")


def _rmse_scale(scope: Scope, values: pd.Series) -> Scale:
    return Scale(f"RMSE ({scope.unit.name})", PURPLES, 0, _largest(values), scope.unit.format)


def _largest(values: pd.Series) -> float:
    return float(np.nan_to_num(values.abs().max())) or 1


_PERCENT_OF_MEAN = Scale("Percent of the five-year mean", POOR_TO_GOOD, 50, 150, ",.0f")
FEW_SURVEYS = "fewer than three surveys in the five years before"
_LAYERS = {
    "forecast": _Layer(
        "Forecast yield",
        "mean",
        "The mean of each region's forecast. The colours span the yields of the ten years before, "
        "so a poor year is pale throughout.",
        _yield_scale,
    ),
    "usual": _Layer(
        "Percent of the five-year mean",
        "percent_of_mean",
        "The forecast against the mean surveyed yield of the five years before. Brown is below it.",
        _PERCENT_OF_MEAN,
        FEW_SURVEYS,
    ),
    "chance": _Layer(
        "Chance of a poor yield",
        "chance_below_percent",
        "The share of the forecast's possible outcomes that fall below the threshold.",
        Scale("Chance (%)", REDS, 0, 100, ",.0f"),
        FEW_SURVEYS,
    ),
    "cv": _Layer(
        "Uncertainty (CV)",
        "cv_percent",
        "The forecast's standard deviation as a percentage of its mean. Dark is less sure.",
        lambda _, values: Scale("CV (%)", PURPLES, 0, max(_largest(values), 20), ",.0f"),
    ),
    "change": _Layer(
        "Change since the last forecast",
        "change",
        "This forecast less the monthly one before it. Brown regions have been revised down.",
        _change_scale,
        "no earlier forecast",
    ),
    "rmse": _Layer(
        "Hindcast RMSE",
        "rmse",
        "The typical error of this method's forecasts for past years, made as of the same week.",
        _rmse_scale,
        "no hindcasts",
        from_hindcasts=True,
    ),
    "skill": _Layer(
        "Skill over the trend",
        "skill",
        "The share of a straight trend line's squared error that the method removed in past years. "
        "At 0 it did no better than the trend, and in brown regions worse.",
        Scale("Skill", POOR_TO_GOOD, -1, 1, ",.2f"),
        "no hindcasts to compare",
        from_hindcasts=True,
    ),
    "survey": _Layer(
        "Survey, percent of the mean",
        "observed_percent_of_mean",
        "What was harvested, against the mean of the five years before. Brown is below it.",
        _PERCENT_OF_MEAN,
        f"no survey this year, or {FEW_SURVEYS}",
        needs_survey=True,
    ),
    "departure": _Layer(
        "Departure from the survey",
        "departure_percent",
        "The forecast over the surveyed yield, less 100%. In brown regions it was too low.",
        Scale("Departure (%)", POOR_TO_GOOD, -50, 50, "+,.0f"),
        "no survey this year",
        needs_survey=True,
    ),
}


def controls(scope: Scope) -> tuple[str, Threshold]:
    """Add the map's controls, and return the chosen layer and the threshold of a poor yield.

    The threshold also serves the table of regions, so it is always on offer.
    """
    view, surveyed = scope.view, scope.calendar.year in scope.panel.surveyed_years
    labels = {
        key: layer.label for key, layer in _LAYERS.items() if surveyed or not layer.needs_survey
    }
    layer = view.select("layer", "Layer", labels, where=ID, width=230)
    where = ID if layer == "chance" else "more"
    bases = {"mean": "% of the five-year mean"} | {unit: unit for unit in scope.units}
    basis = view.selection.one_of("basis", bases)
    kg_ha = 1 if basis == "mean" else scope.units[basis].kg_ha
    typical = float(f"{0.8 * np.nanmedian(scope.panel.yields) / kg_ha:.2g}")
    default = 90 if basis == "mean" else typical
    value = view.number("below", "Poor is below", default, low=0, where=where, width=100)
    view.select("basis", "In", bases, where=where, clears="below", width=190)
    return layer, Threshold((value or 0) * kg_ha, relative=basis == "mean")


def chart(forecast: ChosenForecast, key: str, region: str = "", height: int = HEIGHT) -> Chart:
    """The map of the layer `key`, with `region` outlined."""
    scope, issues = forecast.scope, forecast.issues
    layer, unit = _LAYERS[key], scope.unit
    rows = unit.convert(forecast.table).set_index("region")
    values, title, caption = rows[layer.column], layer.label, f"{scope.subject}."
    if key == "chance":
        title = f"Chance of a yield below {about_threshold(forecast.threshold, unit)}"
    elif key == "change" and len(issues) > 1:
        title = f"Change since the {forecast_name(scope.calendar.name(issues[-2].week))}"
    elif key == "change":
        caption += " This is the season's first forecast."
    elif layer.from_hindcasts and values.notna().any():
        caption = scope.tested
    scale = layer.scale(scope, values) if callable(layer.scale) else layer.scale

    def tip(row: dict[Hashable, Any]) -> str:
        mean, low, high = (format(row[name], unit.format) for name in ("mean", "q10", "q90"))
        lines = [f"<b>{plain(row['name'])}</b>", f"{mean} {unit.name} (80%: {low} to {high})"]
        if key != "forecast" and pd.notna(row[layer.column]):
            lines.append(f"{scale.title}: {row[layer.column]:{scale.format}}")
        return "<br>".join(lines)

    tips = pd.Series([tip(row) for row in rows.to_dict("records")], rows.index)
    outlines = base_map(scope.data.regions, scope.panel.regions)
    lacks = ["no forecast"] if set(outlines.outlines) - set(rows.index) else []
    lacks += [layer.lacking] if layer.lacking and values.hasnans else []
    caption += f" Grey regions have {', or '.join(lacks)}." * bool(lacks)
    measure = "%" if "percent" in layer.column else "" if layer.column == "skill" else unit.name
    return Chart(
        ID,
        title,
        f"{layer.help} Click a region to see it in detail.",
        choropleth(outlines, values, tips, scale, region, scope.stamp, height),
        lambda: rows[["name", "province", "year", "week", layer.column]].reset_index(),
        caption + " The largest regions run off the map." * outlines.cropped,
        about={"unit": measure, "layer": title},
    )
