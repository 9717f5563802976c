"""The Taylor diagram (Taylor 2001), on plain axes so that it keeps its shape at any width."""

import numpy as np
import pandas as pd

from stook.components.figures.axes import titled
from stook.components.figures.labels import abridged
from stook.components.figures.marks import (
    line,
    named,
    one_marker,
    other_models,
    points,
    segments,
    texts_at,
)
from stook.components.figures.theme import (
    GREY,
    GRID,
    INK,
    MUTED,
    Figure,
    Palette,
    Trace,
    figure,
    plain,
)
from stook.components.selection import link
from stook.core.fit.references import REFERENCES
from stook.core.model.arrays import Floats
from stook.core.model.block import OBSERVED

_CORRELATIONS = np.array([0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
_FURTHEST = 3.0


def beyond(table: pd.DataFrame) -> list[str]:
    """The models that can't be drawn."""
    return list(table["model"][~(table["sd_ratio"] <= _FURTHEST) | table["r"].isna()])


def taylor(table: pd.DataFrame, palette: Palette, focus: str, height: int) -> Figure:
    """The diagram of a `table` with model, r and sd_ratio. `focus` is the clicked model."""
    table = table[~table["model"].isin(beyond(table))]
    edge = max(1.5, np.ceil(table["sd_ratio"].max() * 2.05) / 2)
    both = bool((table["r"] < 0).any())
    spokes = np.union1d(-_CORRELATIONS, _CORRELATIONS) + 0.0 if both else _CORRELATIONS
    spokes = spokes[~np.isin(np.abs(spokes), [0.2, 0.7, 0.95])] if both else spokes
    turn, rings = np.linspace(0, np.pi if both else np.pi / 2, 90), np.arange(0.5, edge + 0.1, 0.5)
    x, y = _place(spokes, edge)
    traces = [segments(0 * x, x, 0 * y, y, GRID, 1)]
    traces += [
        line(r * np.cos(turn), r * np.sin(turn), GREY if r == 1 else GRID, 1) for r in rings[:-1]
    ]
    traces += _error_arcs(edge, both)
    rim = np.append(edge * np.exp(1j * turn), [0, edge])
    traces.append(line(rim.real, rim.imag, MUTED, 1))
    traces.append(
        texts_at(*_place(spokes, 1.06 * edge), [f"{r:g}".replace("-", "−") for r in spokes])
    )
    diamond = points([1], [0], {"color": INK, "symbol": "diamond", "size": 11}, [OBSERVED])
    traces.append(named(diamond, OBSERVED))
    traces += _models(table, palette, focus)

    where = 1.15 * edge * np.exp(1j * np.pi / (2 if both else 4))
    title = {"text": "Correlation", "x": where.real, "y": where.imag}
    ticks = np.concatenate([-rings[::-1] if both else [], [0], rings])
    axis = {
        "showgrid": False,
        "fixedrange": True,
        "constrain": "domain",
        "tickvals": ticks,
        "ticktext": [f"{abs(t):g}" for t in ticks],
    }
    across = [-1.13 * edge if both else -0.03 * edge, 1.13 * edge]
    up = [-0.025 * edge, (1.22 if both else 1.11) * edge]
    beside = {"orientation": "v", "x": 1, "y": 1, "yanchor": "top"}
    return figure(
        traces,
        height,
        xaxis=axis | titled("Standard deviation ÷ that of the observations", range=across),
        yaxis=axis | {"range": up, "scaleanchor": "x", "visible": not both},
        annotations=[title | {"textangle": 0 if both else 45}],
        legend={} if both or height > 500 else beside,
        showlegend=True,
    )


def _place(r: Floats, radius: Floats | float) -> tuple[Floats, Floats]:
    """The x and y of points with correlation `r`, at this distance from the origin."""
    return radius * r, radius * np.sqrt(1 - r**2)


def _error_arcs(edge: float, both: bool) -> list[Trace]:
    """Circles about the observations: the centred RMSE, in their standard deviations."""
    traces = []
    for radius in np.arange(0.5, edge + 0.1, 0.5):
        arc = 1 + radius * np.exp(1j * np.linspace(0, np.pi, 180))
        arc = arc[(np.abs(arc) <= edge) & (both | (arc.real >= 0))]
        if len(arc):
            spot = arc[len(arc) * 2 // 3]
            traces.append(line(arc.real.round(3), arc.imag.round(3), GREY, 1, "dot"))
            traces.append(
                texts_at([spot.real], [spot.imag], [f"{radius:g}"]) | {"textposition": "top left"}
            )
    return traces


def _models(table: pd.DataFrame, palette: Palette, focus: str) -> list[Trace]:
    def dots(rows: pd.DataFrame, style: dict[str, object]) -> Trace:
        texts = [
            f"{plain(row.model)}<br>r {row.r:.2f}, sd ratio {row.sd_ratio:.2f}"
            for row in rows.itertuples()
        ]
        where = _place(rows["r"].to_numpy(), rows["sd_ratio"].to_numpy())
        return points(*where, style, texts, [link(model=name) for name in rows["model"]])

    own = np.array([palette.stands_out(m) or m in (focus, *REFERENCES) for m in table["model"]])
    labels = abridged(table["model"][own], 24)
    rest = dots(table[~own], {"color": GREY, "size": 7, "opacity": 0.8})
    traces = [] if own.all() else [other_models(rest)]
    for name, row in table[own].groupby("model", sort=False):
        traces.append(named(dots(row, one_marker(name, palette, 11, name == focus)), labels[name]))
    return traces
