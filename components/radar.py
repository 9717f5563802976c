"""The radar chart: distances from one model, or from the observations, along many axes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from .theme import (
    CLEAR,
    DIVERGING,
    GRID,
    INK,
    MUTED,
    Figure,
    Palette,
    Trace,
    colour_bar,
    figure,
    plain,
)

_MOST_LABELS = 32
_TINTS = ("#8dd3c7", "#fdb462", "#bebada", "#fb8072", "#80b1d3", "#b3de69", "#fccde5", "#d9d9d9")


def radar(
    distances: pd.DataFrame,
    links: Sequence[str],
    palette: Palette,
    tint: pd.Series | None = None,
    chosen: str | None = None,
    height: int = 440,
) -> Figure:
    """`distances` has a row an axis, with one link each, and a column a polygon."""
    axes, names = list(distances.index), list(distances.columns)
    angles, width = np.arange(len(axes)) * 360 / len(axes), 360 / len(axes)
    labels = [plain(axis) for axis in axes]
    edge = float(np.nanmax(distances.to_numpy(), initial=0)) * 1.06 or 1.0
    around = [*range(len(axes)), 0] if len(axes) > 2 else list(range(len(axes)))

    def polygon(name: str) -> Trace:
        colour, bold = palette.colour(name), palette.stands_out(name)
        return {
            "type": "scatterpolar",
            "name": plain(name, 14),
            "r": distances[name].to_numpy()[around],
            "theta": angles[around],
            "text": [labels[i] for i in around],
            "customdata": [links[i] for i in around],
            "mode": "lines+markers" if bold or len(axes) < 3 else "lines",
            "line": {"color": colour, "width": 2 if bold else 0.6},
            "marker": {"symbol": palette.symbol(name), "size": 6 if len(axes) < 40 else 3},
            "hovertemplate": f"{plain(name)}<br>%{{text}}: %{{r:.3~r}}<extra></extra>",
            "showlegend": bold,
        }

    sectors = _sectors(angles, edge, links, labels, tint)
    outline = {"color": CLEAR, "line": {"color": INK, "width": 1.5}}
    marked = {"type": "barpolar", "marker": outline, "hoverinfo": "skip", "showlegend": False}
    if chosen in axes:
        sectors.append(marked | {"r": [edge], "theta": [angles[axes.index(chosen)]]})
    side = 84 if max(map(len, labels)) < 15 else 116
    step = -(-len(axes) // _MOST_LABELS)
    polar = {
        "bgcolor": CLEAR,
        "barmode": "overlay",
        "radialaxis": {
            "range": [0, edge],
            "gridcolor": GRID,
            "showline": False,
            "nticks": 5,
            "angle": 90 - width / 2,
            "tickangle": 90 - width / 2,
            "tickfont": {"size": 10, "color": MUTED},
        },
        "angularaxis": {
            "direction": "clockwise",
            "tickvals": angles[::step],
            "ticktext": [plain(axis, 18) for axis in axes[::step]],
            "tickfont": {"size": 10},
            "gridcolor": GRID,
            "linecolor": GRID,
        },
    }
    return figure(
        [
            *(s | {"width": width} for s in sectors),
            *(polygon(names[i]) for i in palette.back_to_front(names)),
        ],
        height,
        polar=polar,
        margin={"l": side, "r": side, "t": 28, "b": 28},
        legend={"y": -0.08, "yanchor": "top", "x": 0.5, "xanchor": "center", "font": {"size": 11}},
    )


def _sectors(
    angles: Floats, edge: float, links: Sequence[str], labels: list[str], tint: pd.Series | None
) -> list[Trace]:
    def sectors(which: np.ndarray, marker: Trace, name: str = "") -> Trace:
        rows = np.flatnonzero(which).tolist()
        facts = (
            [""] * len(labels)
            if tint is None
            else [f"<br>{plain(tint.name)}: {_short(v)}" for v in tint]
        )
        return {
            "type": "barpolar",
            "name": plain(name, 24),
            "r": [edge] * len(rows),
            "theta": angles[rows],
            "marker": {"opacity": 0.3, "line": {"width": 0}} | marker,
            "customdata": [links[i] for i in rows],
            "hovertext": [labels[i] + facts[i] for i in rows],
            "hoverinfo": "text",
            "showlegend": bool(name),
        }

    known = np.zeros(len(labels), bool) if tint is None else tint.notna().to_numpy()
    traces = [sectors(~known, {"color": CLEAR})]
    if tint is not None and pd.api.types.is_numeric_dtype(tint):
        bar = colour_bar(str(tint.name)) | {
            "len": 0.5,
            "xref": "container",
            "x": 1,
            "xanchor": "right",
        }
        scale = {"color": tint[known].to_numpy(float), "colorscale": DIVERGING, "colorbar": bar}
        traces.append(sectors(known, scale))
    elif tint is not None:
        for number, group in enumerate(groups := tint.dropna().unique()):
            name = _short(group) if len(groups) <= len(_TINTS) else ""
            marker = {"color": _TINTS[number % len(_TINTS)]}
            traces.append(sectors((tint == group).to_numpy(), marker, name and str(group)))
    return traces


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else plain(value)
