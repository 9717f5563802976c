"""Parts that the Fit and Ensemble charts share: markers, spans and small panels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stook.core.fit.pairs import REFERENCES
from stook.core.fit.probabilistic import POOL
from stook.core.model.arrays import Floats, Ints

from .labels import labels
from .matrices import lines
from .theme import GRID, INK, MUTED, PAPER, Figure, Palette, Trace, figure, plain

_REFERENCE_SYMBOLS = dict(zip((*REFERENCES, POOL), ("square", "cross", "square"), strict=True))
FOCUS = {"line": {"color": INK, "width": 1.6}}
"""Added to the marker of the model that was clicked."""
_ROOM = {"top": 26, "between": 46, "bottom": 48}  # pixels


def colour(name: str, palette: Palette) -> str:
    return MUTED if name in _REFERENCE_SYMBOLS else palette.colour(name)


def marker(names: Sequence[str], palette: Palette, size: int = 10) -> dict[str, Any]:
    """One marker a name. References have the neutral colour and shapes of their own."""
    return {
        "color": [colour(name, palette) for name in names],
        "symbol": [_REFERENCE_SYMBOLS.get(name, "circle") for name in names],
        "size": size,
        "line": {"color": PAPER, "width": 0.7 if size > 5 else 0},
        "opacity": 1 if size > 5 else 0.6,
    }


def one_marker(name: str, palette: Palette, size: int = 8) -> dict[str, Any]:
    each = marker([name], palette, size)
    return each | {"color": each["color"][0], "symbol": each["symbol"][0]}


def points(
    x: object,
    y: object,
    style: dict[str, Any],
    texts: Sequence[str],
    links: Sequence[str] | None = None,
) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": style,
        "hovertext": list(texts),
        "hoverinfo": "text",
        "customdata": None if links is None else list(links),
        "showlegend": False,
    }


def line(
    x: object, y: object, colour: str = MUTED, width: float = 1.5, dash: str = "solid"
) -> Trace:
    style = {"color": colour, "width": width, "dash": dash}
    return lines(x, y) | {"line": style, "showlegend": False}


def segments(
    x0: Floats, x1: Floats, y0: Floats, y1: Floats, colour: str = MUTED, width: float = 1.5
) -> Trace:
    """Many separate strokes as one trace."""
    gap = np.full(len(x0), np.nan)
    return line(
        np.column_stack([x0, x1, gap]).ravel(),
        np.column_stack([y0, y1, gap]).ravel(),
        colour,
        width,
    )


def named(trace: Trace, name: str) -> Trace:
    """The trace, with an entry in the legend."""
    return trace | {"name": plain(name, 24), "showlegend": True}


def upright(x: float, panel: int = 0) -> dict[str, Any]:
    """A dotted line at x, from the bottom of a panel to its top."""
    style = {"color": INK, "width": 1, "dash": "dot"}
    across = {"xref": f"x{_suffix(panel)}", "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "line", "x0": x, "x1": x, "line": style} | across


def on(panel: int, trace: Trace, shared_y: bool = False) -> Trace:
    return trace | {
        "xaxis": f"x{_suffix(panel)}",
        "yaxis": "y" if shared_y else f"y{_suffix(panel)}",
    }


def in_panel(panel: int, text: str, x: float, y: float, **style: Any) -> dict[str, Any]:
    """Text placed in shares of a panel."""
    refs = {"xref": f"x{_suffix(panel)} domain", "yref": f"y{_suffix(panel)} domain"}
    return {"text": text, "x": x, "y": y} | refs | style


def panels(
    titles: Sequence[str],
    traces: Sequence[Trace],
    xaxis: dict[str, Any],
    yaxis: dict[str, Any],
    axis_titles: tuple[str, str],
    height: int,
    square: bool = False,
) -> Figure:
    """Small panels on the same axes, up to three to a row; put each trace `on` one."""
    columns = len(titles) if len(titles) < 4 else 2 if len(titles) == 4 else 3
    rows = -(-len(titles) // columns)
    gap = _ROOM["between"] / (height - _ROOM["top"] - _ROOM["bottom"])
    tall, wide = (1 + gap) / rows, 1.05 / columns
    frame = {
        "showline": True,
        "mirror": True,
        "linecolor": GRID,
        "fixedrange": True,
        "nticks": 6,
        "ticklabeloverflow": "allow",
    }
    frame |= {"automargin": False, "constrain": "domain", "tickangle": 0, "tickfont": {"size": 10}}
    layout: dict[str, Any] = {}
    for panel in range(len(titles)):
        (row, column), n = divmod(panel, columns), _suffix(panel)
        across = [column * wide, min((column + 1) * wide - 0.05, 1)]
        down = [max(1 - (row + 1) * tall + gap, 0), 1 - row * tall]
        layout[f"xaxis{n}"] = frame | xaxis | {"domain": across, "anchor": f"y{n}"}
        layout[f"yaxis{n}"] = (
            frame | yaxis | {"domain": down, "anchor": f"x{n}", "showticklabels": column == 0}
        )
        layout[f"yaxis{n}"] |= {"scaleanchor": f"x{n}"} if square else {}
    headings = labels(titles, 66 // columns).values()
    notes = [in_panel(i, text, 0.5, 1, yanchor="bottom") for i, text in enumerate(headings)]
    below = {"x": 0.5, "y": 0, "yanchor": "top", "yshift": -24}
    beside = {"x": 0, "y": 0.5, "xanchor": "right", "xshift": -42, "textangle": -90}
    notes += [
        {"text": plain(title), "xref": "paper", "yref": "paper"} | place
        for title, place in zip(axis_titles, (below, beside), strict=True)
    ]
    margin = {"l": 64, "r": 14, "t": _ROOM["top"], "b": _ROOM["bottom"]}
    return figure(
        traces, height, annotations=notes, margin=margin, showlegend=False, bargap=0.08, **layout
    )


def side_by_side(axes: Sequence[dict[str, Any]], widths: Sequence[float]) -> dict[str, Any]:
    """A layout of x axes in a row, with these relative widths, which share the one y axis."""
    edges = 1.04 * np.cumsum([0, *widths]) / sum(widths)
    shared = {"anchor": "y", "fixedrange": True}
    return {
        f"xaxis{_suffix(i)}": shared | {"domain": [edges[i], min(edges[i + 1] - 0.04, 1)]} | axis
        for i, axis in enumerate(axes)
    }


def right_column(texts: Sequence[str], title: str) -> dict[str, Any]:
    """A second y axis that writes one text at the right of each row. Draw a trace on `y2`."""
    return {
        "overlaying": "y",
        "side": "right",
        "tickvals": list(range(len(texts))),
        "ticktext": list(texts),
        "tickfont": {"size": 11 if len(texts) < 16 else 10},
        "ticklabelstandoff": 5,
        "ticklabeloverflow": "allow",
        "range": [len(texts) - 0.5, -0.5],
        "showgrid": False,
        "fixedrange": True,
        "title": {"text": title, "standoff": 14},
    }


def evenly(count: int, most: int) -> Ints:
    """At most `most` of `range(count)`, evenly spaced, with both ends."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _suffix(panel: int) -> str:
    return str(panel + 1) if panel else ""
