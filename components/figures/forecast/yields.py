"""Charts of one region's yields. Their tables are in the unit that they are given."""

from collections.abc import Sequence

import pandas as pd

from stook.components.figures.theme import (
    COLOURS,
    GREY,
    INK,
    MUTED,
    Figure,
    Trace,
    faded,
    figure,
    placeholder,
    plain,
)
from stook.components.selection import link
from stook.core.forecast.summaries import YieldUnit

from .choropleth import POOR_TO_GOOD

FORECAST, HINDCAST = COLOURS[3], COLOURS[0]
_DOWN, _UP = POOR_TO_GOOD[1][1], POOR_TO_GOOD[-2][1]
_HEIGHT = 320
_SURVEY = {"symbol": "diamond", "color": INK, "size": 7}


def drivers(effects: pd.DataFrame, unit: YieldUnit, height: int) -> Figure:
    """driver and effect, the largest first."""
    if effects.empty:
        return placeholder("No predictor enters this forecast.", height)
    reach = 1.45 * effects["effect"].abs().max() or 1
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": effects["effect"].tolist(),
        "y": [plain(name) for name in effects["driver"]],
        "marker": {"color": [_UP if effect > 0 else _DOWN for effect in effects["effect"]]},
        "text": [format(effect, f"+z{unit.format}") for effect in effects["effect"]],
        "textposition": "outside",
        "cliponaxis": False,
        "width": 0.6,
        "hoverinfo": "y+text",
    }
    ends = [
        -reach * (0.05 + (effects["effect"] < 0).any()),
        reach * (0.05 + (effects["effect"] > 0).any()),
    ]
    xaxis = {"title": {"text": f"Effect on yield ({unit.name})"}, "range": ends, "zeroline": True}
    yaxis = {"type": "category", "range": [max(len(effects), 6) - 0.5, -0.5], "showgrid": False}
    return figure([bars], height, xaxis=xaxis | {"zerolinecolor": MUTED}, yaxis=yaxis)


def history(past: pd.DataFrame, now: pd.DataFrame, unit: YieldUnit) -> Figure:
    """Surveys and hindcasts by year, and the forecast `now`, a table of one row."""
    fitted, links = (
        past.dropna(subset="mean"),
        [link(year=year, week=None) for year in past["year"]],
    )
    survey = {
        "name": "Surveyed",
        "x": past["year"].tolist(),
        "y": past["observed"].tolist(),
        "mode": "lines+markers",
        "line": {"color": GREY, "width": 1},
        "marker": _SURVEY,
        "customdata": links,
        "hovertemplate": f"%{{x}}: %{{y:{unit.format}}} {unit.name}<extra>Surveyed</extra>",
    }
    forecast = _means(now, now["year"], "Forecast", FORECAST, unit) | {
        "mode": "markers",
        "marker": {"color": FORECAST, "size": 11},
    }
    whiskers = [
        _span(now.iloc[0], low, high, width)
        for low, high, width in (("q05", "q95", 1.5), ("q10", "q90", 4))
    ]
    hindcast = _fan(fitted, fitted["year"], "Hindcast", HINDCAST, unit) if len(fitted) else []
    xaxis = {"showgrid": False, "tickformat": "d"}
    return figure(
        [*hindcast, survey, *whiskers, forecast], _HEIGHT, xaxis=xaxis, yaxis=_axis("Yield", unit)
    )


def narrowing(issues: pd.DataFrame, names: Sequence[str], usual: float, unit: YieldUnit) -> Figure:
    """One row an issue, with its week; `usual` is the five-year mean."""
    weeks = issues["week"]
    traces = _fan(issues, weeks, "Forecast", FORECAST, unit)
    traces[-1]["customdata"] = [link(week=week) for week in weeks]
    ends = [weeks.min() - 1, weeks.max() + 1]
    if len(issues) == 1:  # a band needs some width
        traces[:2] = _fan(pd.concat([issues] * 2), pd.Series(ends), "", FORECAST, unit)[:2]
    levels = [
        ("Five-year mean", usual, MUTED, "dot"),
        ("Surveyed", issues["observed"].iloc[0], INK, "dash"),
    ]
    traces += [
        guide(ends, [value] * 2, colour, dash) | {"name": name, "showlegend": True}
        for name, value, colour, dash in levels
        if pd.notna(value)
    ]
    for trace in traces[:3]:
        trace["showlegend"] = False
    ticks = [name.replace(" of ", " of<br>") for name in names]
    xaxis = {"tickvals": weeks.tolist(), "ticktext": ticks, "showgrid": False, "range": ends}
    return figure(traces, _HEIGHT, xaxis=xaxis, yaxis=_axis("Yield", unit))


def agreement(past: pd.DataFrame, unit: YieldUnit) -> Figure:
    """Observed against predicted."""
    both = past[["mean", "observed"]].to_numpy()
    margin = 0.08 * (both.max() - both.min())
    ends = [both.min() - margin, both.max() + margin]
    points = {
        "x": past["mean"].tolist(),
        "y": past["observed"].tolist(),
        "text": past["year"].tolist(),
        "mode": "markers",
        "marker": {"color": faded(HINDCAST, 0.8), "size": 8},
        "hovertemplate": f"%{{text}}: hindcast %{{x:{unit.format}}}, "
        f"surveyed %{{y:{unit.format}}}<extra></extra>",
    }
    xaxis, yaxis = (_axis(title, unit) | {"range": ends} for title in ("Hindcast", "Surveyed"))
    return figure(
        [guide(ends, ends, MUTED, "dot"), points],
        _HEIGHT,
        xaxis=xaxis,
        yaxis=yaxis,
        showlegend=False,
    )


def residuals(past: pd.DataFrame, unit: YieldUnit) -> Figure:
    bars = {
        "type": "bar",
        "x": past["year"].tolist(),
        "y": past["residual"].tolist(),
        "marker": {"color": [_UP if value > 0 else _DOWN for value in past["residual"]]},
        "hovertemplate": f"%{{x}}: %{{y:+{unit.format}}} {unit.name}<extra></extra>",
    }
    xaxis = {"showgrid": False, "tickformat": "d"}
    return figure([bars], _HEIGHT, xaxis=xaxis, yaxis=_axis("Surveyed − hindcast", unit))


def correlogram(table: pd.DataFrame, of: str) -> Figure:
    if table.empty:
        return placeholder("There are too few years.", _HEIGHT)
    limit, ends = table["limit"].iloc[0], [0.4, len(table) + 0.6]
    bars = {
        "type": "bar",
        "x": table["lag"].tolist(),
        "y": table["autocorrelation"].tolist(),
        "width": 0.35,
        "marker": {"color": HINDCAST},
        "hovertemplate": "Lag %{x}: %{y:.2f}<extra></extra>",
    }
    limits = [guide(ends, [side * limit] * 2, MUTED, "dot") for side in (-1, 1)]
    xaxis = {"title": {"text": "Lag (years)"}, "dtick": 1, "showgrid": False, "range": ends}
    yaxis = {"title": {"text": f"Autocorrelation of {of}"}, "range": [-1, 1]}
    return figure([bars, *limits], _HEIGHT - 20, xaxis=xaxis, yaxis=yaxis, showlegend=False)


def _axis(title: str, unit: YieldUnit) -> dict[str, object]:
    return {"title": {"text": f"{title} ({unit.name})"}, "tickformat": ",~f"}


def guide(
    x: Sequence[float], y: Sequence[float], colour: str, dash: str, width: float = 1.3
) -> Trace:
    line = {"color": colour, "dash": dash, "width": width}
    return {
        "x": list(x),
        "y": list(y),
        "mode": "lines",
        "line": line,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def band(
    x: pd.Series, low: pd.Series, high: pd.Series, name: str, colour: str, opacity: float
) -> Trace:
    fill = {"name": name, "showlegend": True, "fill": "toself", "fillcolor": faded(colour, opacity)}
    return guide([*x, *x.iloc[::-1]], [*low, *high.iloc[::-1]], colour, "solid", 0) | fill


def _span(row: pd.Series, low: str, high: str, width: float) -> Trace:
    return guide([row["year"]] * 2, [row[low], row[high]], FORECAST, "solid", width)


def _means(rows: pd.DataFrame, x: pd.Series, name: str, colour: str, unit: YieldUnit) -> Trace:
    form = unit.format
    ends = zip(rows["q10"], rows["q90"], strict=True)
    return {
        "name": name,
        "x": x.tolist(),
        "y": rows["mean"].tolist(),
        "mode": "lines+markers",
        "line": {"color": colour, "width": 2},
        "marker": {"size": 5},
        "text": [f"80%: {low:{form}} to {high:{form}}" for low, high in ends],
        "hovertemplate": f"%{{x}}: %{{y:{form}}} {unit.name}<br>%{{text}}<extra>{name}</extra>",
    }


def _fan(rows: pd.DataFrame, x: pd.Series, name: str, colour: str, unit: YieldUnit) -> list[Trace]:
    """The 90% band, the 80% band and the mean."""
    bands = [
        band(x, rows[low], rows[high], label, colour, opacity)
        for label, low, high, opacity in (("90%", "q05", "q95", 0.16), ("80%", "q10", "q90", 0.22))
    ]
    return [*bands, _means(rows, x, name, colour, unit)]
