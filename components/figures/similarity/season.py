"""The season's bands and the paper's three panels, on one time axis."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from stook.components.figures.labels import labels
from stook.components.figures.theme import (
    CLEAR,
    GREY,
    INK,
    MUTED,
    PAPER,
    Figure,
    Palette,
    Trace,
    faded,
    figure,
    plain,
    rounded,
)
from stook.components.selection import link
from stook.core.energy.season import Season
from stook.core.model.arrays import Floats
from stook.core.model.block import OBSERVED

_TOP, _LOWER, _GAP = 270, 130, 40
"""Heights in pixels: the top panel, each lower one, and the room for its title."""
_MOST_PAIRS = 10
_FIXED = {"itemclick": False, "itemdoubleclick": False}
_BESIDE = {"orientation": "v", "x": 1.005, "yanchor": "middle", "font": {"size": 11}}


def season_panels(
    season: Season,
    palette: Palette,
    label: str,
    unit: str,
    step: int,
    marks: Mapping[str, str],
    root_score: bool = False,
) -> Figure:
    """`step` is the chosen day, and `marks` each model's time of crossing a threshold.

    A panel with nothing to show, such as the spread of single runs, is left out.
    `unit` is that of a distance. `root_score` says that `season` holds √ES.
    """
    x = season.labels if season.clock == "date" else season.days
    seen = np.flatnonzero(season.summary.count[:, -1])
    to_observed = season.to_observed[seen]
    grey = [i for i, model in enumerate(season.models) if not palette.stands_out(model)]
    opacity = min(0.18, 0.5 / max(len(season.models) - len(grey), 1))
    traces = [
        _band(x, low, high, faded(palette.colour(model), opacity), "y")
        for model, (low, _, high) in zip(season.models, season.band.transpose(1, 2, 0), strict=True)
        if palette.stands_out(model) and (high > low).any()
    ]
    if grey:
        panels = {"y": season.mean, "y2": season.spread}
        traces += [_behind(x, values[:, grey], axis) for axis, values in panels.items()]
        traces.append(_behind([x[s] for s in seen], to_observed[:, grey], "y4"))
    for i, (model, name) in enumerate(labels(season.models, 28).items()):
        if i in grey:
            continue
        colour = palette.colour(model)
        dotted = {"mode": "lines+markers", "marker": {"size": 5}}
        traces += [
            _line(x, season.mean[:, i], colour, "y") | {"name": name, "showlegend": True},
            _line(x, season.spread[:, i], colour, "y2"),
            _line([x[s] for s in seen], to_observed[:, i], colour, "y4") | dotted,
        ]
    traces += [*_pairs(season, x, palette), _observations(season)]

    titles = {"y2": "Spread within each model"} if np.nanmax(season.spread) else {}
    if len(season.models) > 1:
        titles["y3"] = "Distance between models"
    if not np.isnan(to_observed).all():
        titles["y4"] = f"{'√ES against' if root_score else 'Distance to'} the observations"
    traces = [trace for trace in traces if trace["yaxis"] in ("y", *titles)]
    height = _TOP + len(titles) * (_GAP + _LOWER)
    floors = (height - _TOP - np.arange(len(titles) + 1) * (_GAP + _LOWER)) / height
    domains = {"y": [floors[0], 1]} | {
        axis: [floor, floor + _LOWER / height]
        for axis, floor in zip(titles, floors[1:], strict=True)
    }
    rules = [
        _rule(when, palette.colour(m), "dash") for m, when in marks.items() if palette.stands_out(m)
    ]
    top = max((np.nanmax(t["y"], initial=0) for t in traces if t["yaxis"] in titles), default=0)
    axes = {
        axis.replace("y", "yaxis"): {
            "domain": domain,
            "anchor": "x",
            "fixedrange": True,
            "range": None if axis == "y" else [0, 1.08 * top or 1],
            "title": {"text": plain(label if axis == "y" else unit, 44)},
        }
        for axis, domain in domains.items()
    }
    xaxis = {
        "anchor": list(domains)[-1],
        "type": "date" if season.clock == "date" else "linear",
        "title": {"text": "" if season.clock == "date" else "days after sowing"},
        "hoverformat": "%Y-%m-%d" if season.clock == "date" else "d",
        "showline": True,
        "showgrid": False,  # the layer that takes clicks would draw it over the lines
        "ticks": "outside",
        "tickcolor": MUTED,
        "showspikes": True,
        "spikemode": "across",
        "spikethickness": 1,
        "spikecolor": MUTED,
        "spikedash": "dot",
        "uirevision": str(x[0]),
    }
    return figure(
        [*traces, _days(season, x, palette)],
        height + 40,
        xaxis=xaxis,
        yaxis5={"range": [0, 1], "visible": False, "fixedrange": True, "anchor": "x"},
        annotations=[_title(title, domains[axis][1]) for axis, title in titles.items()],
        shapes=[*rules, _rule(x[step], INK, "solid")],
        hovermode="x",
        hoversubplots="axis",
        legend=_FIXED,
        legend2=_FIXED | _BESIDE | {"y": np.mean(domains.get("y3", 0))},
        **axes,
    )


def _line(x: list[Any], y: Floats, colour: str, axis: str) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y.astype(np.float32),
        "yaxis": axis,
        "connectgaps": True,
        "line": {"color": colour, "width": 2},
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _behind(x: list[Any], values: Floats, axis: str) -> Trace:
    """Many grey lines as one broken line, since each trace takes time to draw."""
    line, step = np.nonzero(~np.isnan(values.T))
    breaks = np.flatnonzero(np.diff(line)) + 1
    xs = [x[i] for i in np.insert(step, breaks, step[breaks])]
    trace = _line(xs, np.insert(values[step, line], breaks, np.nan), GREY, axis)
    return trace | {"connectgaps": False, "line": {"color": GREY, "width": 0.6}}


def _band(x: list[Any], low: Floats, high: Floats, colour: str, axis: str) -> Trace:
    there = np.flatnonzero(~np.isnan(low))
    outline = [x[i] for i in (*there, *there[::-1])]
    band = _line(outline, np.append(low[there], high[there[::-1]]), colour, axis)
    return band | {"fill": "toself", "fillcolor": colour, "line": {"width": 0}}


def _pairs(season: Season, x: list[Any], palette: Palette) -> list[Trace]:
    """A pair is one's line with the other's dots. Many are a band, behind each model's mean."""
    models, names = season.models, list(labels(season.models, 12).values())

    def pair(i: int, j: int) -> Trace:
        dot = {"color": palette.colour(models[j]), "size": 8, "line": {"color": PAPER, "width": 1}}
        return _line(x, season.distance[:, i, j], palette.colour(models[i]), "y3") | {
            "mode": "lines+markers",
            "marker": dot | {"maxdisplayed": 16},
            "name": f"{names[i]} – {names[j]}",
            "showlegend": True,
            "legend": "legend2",
        }

    pairs = list(itertools.combinations(range(len(models)), 2))
    if len(pairs) <= _MOST_PAIRS:
        return [pair(i, j) for i, j in pairs]
    distances = np.ma.masked_invalid(np.where(np.eye(len(models)), np.nan, season.distance))
    low, high = (extreme(axis=(1, 2)).filled(np.nan) for extreme in (distances.min, distances.max))
    means = season.to_others
    return [_band(x, low, high, faded(GREY, 0.2), "y3")] + [
        _line(x, means[:, i], palette.colour(model), "y3")
        for i, model in enumerate(models)
        if palette.stands_out(model)
    ]


def _observations(season: Season) -> Trace:
    seen = season.observations
    low, middle, high = seen[["q05", "q50", "q95"]].to_numpy(float).T
    bars = {
        "array": high - middle,
        "arrayminus": middle - low,
        "color": INK,
        "thickness": 1,
        "width": 0,
    }
    x = seen["date"] if season.clock == "date" else seen["date"].astype(int)
    points = _line(x.tolist(), middle, INK, "y")
    marker = {"color": INK, "symbol": "diamond", "size": 8}
    keyed = {"name": OBSERVED, "showlegend": len(seen) > 0}
    return points | keyed | {"mode": "markers", "marker": marker, "error_y": bars}


def _days(season: Season, x: list[Any], palette: Palette) -> Trace:
    """An unseen layer over all panels, so that a click anywhere chooses its day."""
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": [0.99] * len(x),
        "yaxis": "y5",
        "line": {"color": CLEAR},
        "customdata": [link(day=day) for day in season.days],
        "text": _readouts(season, palette),
        "hovertemplate": "%{x}<br>%{text}<extra></extra>",
        "showlegend": False,
    }


def _readouts(season: Season, palette: Palette) -> list[str]:
    """Each day's means of the coloured models and the observations."""
    names = labels([*season.models, OBSERVED], 28)
    means = np.column_stack([season.mean, season.summary.mean[:, -1]])
    shown = [(i, names[name]) for i, name in enumerate(names) if palette.stands_out(name)]
    return [
        "<br>".join(f"{name}: {rounded(day[i], 4)}" for i, name in shown if not np.isnan(day[i]))
        for day in means
    ]


def _title(text: str, y: float) -> dict[str, Any]:
    corner = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return corner | {"x": 0, "y": y, "text": f"<b>{text}</b>"}


def _rule(x: object, colour: str, dash: str) -> dict[str, Any]:
    line = {"color": colour, "width": 1.2, "dash": dash}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line}
