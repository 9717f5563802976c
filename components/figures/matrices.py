"""One set of distances, drawn four ways: heatmap, dendrogram, map and intervals."""

from collections.abc import Sequence

import numpy as np

from stook.components.selection import link
from stook.core.energy.clustering import Tree
from stook.core.energy.distances import Distances
from stook.core.model.arrays import Floats
from stook.core.model.block import OBSERVED

from .labels import abridged, labels
from .theme import (
    MUTED,
    PAPER,
    SEQUENTIAL,
    Figure,
    Palette,
    Trace,
    colour_bar,
    figure,
    plain,
    rounded,
)

_MOST_COLUMN_NAMES = 36
_SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top right": (1, 1),
    "bottom right": (1, -1),
    "top left": (-1, 1),
    "bottom left": (-1, -1),
}


def rows_height(rows: int) -> int:
    """Room for one legible line a model."""
    return max(340, 15 * rows + 110)


def name_axis(names: Sequence[str], limit: int = 22) -> dict[str, object]:
    """Names from top to bottom at 0, 1, 2…; as categories, Plotly would read some as numbers."""
    short = labels(names, limit)
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [short[name] for name in names],
        "tickfont": {"size": 12 if len(names) < 16 else 10},
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "ticks": "",
        "ticklabeloverflow": "allow",  # or Plotly measures every label, at half a chart's time
        "fixedrange": True,
    }


def markers(names: Sequence[str], x: object, y: object, palette: Palette, size: int = 10) -> Trace:
    """One marker a name, in its colour."""
    marker = {
        "color": [palette.colour(name) for name in names],
        "symbol": [palette.symbol(name) for name in names],
        "size": size,
        "line": {"color": PAPER, "width": 1},
    }
    unclipped = {"type": "scatter", "mode": "markers", "cliponaxis": False, "hoverinfo": "skip"}
    return unclipped | {"x": x, "y": y, "marker": marker}


def dots(names: Sequence[str], x: object, y: object, palette: Palette, size: int = 10) -> Trace:
    """Markers that tell their names; a click makes one the centre."""
    return markers(names, x, y, palette, size) | {
        "hovertext": [plain(name) for name in names],
        "hoverinfo": "text",
        "customdata": [link(centre=name, against=None) for name in names],
    }


def heatmap(names: Sequence[str], values: Floats, order: Sequence[int], title: str) -> Figure:
    names, values = [names[i] for i in order], values[np.ix_(order, order)]
    rows = [link(centre=name) for name in names]
    columns = [link(against=name).removeprefix("?") for name in names]
    texts, gap = [plain(name) for name in names], int(len(names) < 16)
    cells = {
        "type": "heatmap",
        "z": values,
        "zmin": 0,
        "zmax": float(values.max()) or 1,
        "colorscale": SEQUENTIAL,
        "colorbar": colour_bar(title),
        "xgap": gap,
        "ygap": gap,
        "customdata": [[f"{row}&{column}" for column in columns] for row in rows],
        "text": [[f"{row} and {column}" for column in texts] for row in texts],
        "hovertemplate": "%{text}: %{z:.3~r}<extra></extra>",
        "texttemplate": "%{z:.3r}" if len(names) <= 10 else "",
        "textfont": {"size": 12},
    }
    angles = [0, -30, -90] if len(names) < 16 else [-90]
    across = name_axis(names, 16) | {"range": [-0.5, len(names) - 0.5], "autotickangles": angles}
    if len(names) > _MOST_COLUMN_NAMES:
        across |= {"showticklabels": False, "title": {"text": "in the order of the rows"}}
    return figure([cells], rows_height(len(names)), xaxis=across, yaxis=name_axis(names))


def branches(tree: Tree) -> tuple[Floats, Floats, Floats]:
    """The tree's lines as heights and leaf positions, with NaN between; and where merges lie."""
    position = np.argsort(tree.leaves).astype(float).tolist()
    height, heights, positions = [0.0] * len(position), [], []
    for left, right, distance, _ in tree.merges:
        a, b = int(left), int(right)
        heights += [height[a], distance, distance, height[b], np.nan]
        positions += [position[a], position[a], position[b], position[b], np.nan]
        height.append(distance)
        position.append((position[a] + position[b]) / 2)
    return np.array(heights), np.array(positions), np.array(position[len(tree.leaves) :])


def lines(x: object, y: object, colour: str = MUTED, width: float = 1.5) -> Trace:
    line = {"color": colour, "width": width}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def dendrogram(
    names: Sequence[str],
    tree: Tree,
    palette: Palette,
    title: str,
    support: Sequence[float] | None = None,
) -> Figure:
    """`support` is a share for each merge, written beside it."""
    leaves = [names[i] for i in tree.leaves]
    heights, positions, joints = branches(tree)
    traces = [
        lines(heights, positions),
        dots(leaves, [0] * len(leaves), list(range(len(leaves))), palette),
    ]
    if support is not None:
        traces.append(
            {
                "type": "scatter",
                "mode": "text",
                "x": tree.merges[:-1, 2],
                "y": joints[:-1],
                "text": [
                    f" {share:.0%}" if share >= 0.5 or len(names) < 12 else ""
                    for share in support[:-1]
                ],
                "textposition": "top right",
                "textfont": {"size": 10, "color": MUTED},
                "hoverinfo": "skip",
            }
        )
    top = float(tree.merges[:, 2].max(initial=0)) or 1
    xaxis = {"title": {"text": plain(title)}, "range": [-0.025 * top, 1.06 * top]}
    return figure(
        traces, rows_height(len(names)), xaxis=xaxis, yaxis=name_axis(leaves), showlegend=False
    )


def distance_map(names: Sequence[str], points: Floats, palette: Palette, title: str) -> Figure:
    texts, height = list(abridged(names, 18).values()), rows_height(len(names))
    size = 12 if len(names) < 16 else 10
    # The chart's width is not known here, so take what the points span in a report.
    scale = 1 / ((np.ptp(points, axis=0) / (340, height - 150)).max() or 1)
    order = sorted(range(len(names)), key=lambda i: (palette.stands_out(names[i]), i), reverse=True)
    sides = _label_sides(points * scale, texts, size, order)
    named = {
        "mode": "markers+text",
        "text": [plain(text) if i in sides else "" for i, text in enumerate(texts)],
        "textposition": [sides.get(i, "top center") for i in range(len(names))],
        "textfont": {"size": size},
    }
    axis = {"title": {"text": plain(title)}}
    return figure(
        [dots(names, points[:, 0], points[:, 1], palette, 12 if len(names) < 16 else 9) | named],
        height,
        xaxis=axis,
        yaxis=axis | {"scaleanchor": "x"},
        margin={"l": 12, "r": 40, "t": 24, "b": 12},
    )


def _label_sides(
    pixels: Floats, texts: Sequence[str], size: int, order: Sequence[int]
) -> dict[int, str]:
    """Each label in turn takes the first side where it covers nothing, or else is left out."""
    middles, halves, sides = list(pixels), [np.full(2, 3.0)] * len(pixels), {}
    for i in order:
        ems = sum(1 if c in "MWmw…" else 0.72 if c.isupper() else 0.58 for c in texts[i])
        half = np.array([ems / 2 + 0.1, 0.6]) * size
        for side, way in _SIDES.items():
            middle = pixels[i] + (half + 7) * way
            inside = pixels[:, 0].min() <= middle[0] <= pixels[:, 0].max() + 55 - half[0]
            if inside and (abs(middle - middles) >= half + halves).any(axis=1).all():
                middles.append(middle)
                halves.append(half)
                sides[i] = side
                break
    return sides


def intervals(distances: Distances, centre: str, palette: Palette, title: str) -> Figure:
    """Everything's distance from the centre, nearest first."""
    row = distances.names.index(centre)
    order = [i for i in np.argsort(distances.distance[row], kind="stable") if i != row]
    names = [distances.names[i] for i in order]
    middle, low, high = (m[row, order] for m in (distances.distance, distances.low, distances.high))
    y, gap = np.arange(len(names)), np.full(len(names), np.nan)
    texts = [
        f"{plain(name)}: {rounded(d)}" + ("" if np.isnan(a) else f" ({rounded(a)} to {rounded(b)})")
        for name, d, a, b in zip(names, middle, low, high, strict=True)
    ]
    points = dots(names, middle, y, palette) | {"hovertext": texts}
    if centre != OBSERVED:
        points["customdata"] = [link(centre=centre, against=name) for name in names]
    return figure(
        [
            lines(np.column_stack([low, high, gap]).ravel(), np.repeat(y, 3), width=2),
            points,
        ],
        rows_height(len(distances.names)),
        xaxis={"title": {"text": plain(title)}, "rangemode": "tozero"},
        yaxis=name_axis(names) | {"showgrid": True},
        showlegend=False,
    )
