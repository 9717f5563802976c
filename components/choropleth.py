"""The map of the regions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..core.panels.atlas import Atlas
from .selection import link
from .theme import (
    CLEAR,
    COLOURS,
    MUTED,
    Figure,
    Trace,
    colour_bar,
    faded,
    figure,
    plain,
)

Colours = Sequence[Sequence[Any]]

GREENS: Colours = [
    [0, "#fbf7d5"],
    [0.3, "#cfe69b"],
    [0.55, "#7cc47a"],
    [0.8, "#2c8a56"],
    [1, "#0a4d35"],
]
REDS: Colours = [
    [0, "#fff6e8"],
    [0.3, "#fdc98d"],
    [0.55, "#f58654"],
    [0.8, "#cc3a28"],
    [1, "#7f0d10"],
]
PURPLES: Colours = [
    [0, "#f7f5fb"],
    [0.3, "#cfcde6"],
    [0.55, "#9d97c8"],
    [0.8, "#6a51a3"],
    [1, "#3b1577"],
]
POOR_TO_GOOD: Colours = [
    [0, "#7a4308"], [0.2, "#c48a3a"], [0.38, "#ecd7a5"], [0.5, "#f6f5ef"], [0.62, "#b3e0d8"],
    [0.8, "#3f9e95"], [1, "#015a52"],
]  # fmt: skip
# Not the theme's neutrals: these lie on fills that stay as they are on a dark screen.
_DARK, _LIGHT, _BLANK = "#111111", "#ffffff", "#c3c7cd"
_MOST_LABELS = 60
_DIGIT = 0.007
"""The radius, on a wide map, that a region needs for each digit printed in it."""


@dataclass(frozen=True)
class Scale:
    title: str
    """Without one, the map has neither a colour bar nor numbers."""
    colours: Colours
    low: float
    high: float
    format: str

    def is_dark(self, value: float) -> bool:
        stops = [stop for stop, _ in self.colours]
        lightness = [np.dot(list(bytes.fromhex(c[1:])), [0.3, 0.59, 0.11]) for _, c in self.colours]
        share = (value - self.low) / ((self.high - self.low) or 1)
        return bool(np.interp(share, stops, lightness) < 135)


def choropleth(
    atlas: Atlas,
    values: pd.Series,
    tips: pd.Series,
    scale: Scale,
    chosen: str = "",
    stamp: str = "",
    height: int = 470,
) -> Figure:
    """`values` and `tips` are indexed by region. `stamp` is printed in a corner."""
    values = values.reindex(list(atlas.outlines))
    known, blank = values.dropna(), values[values.isna()].fillna(0)
    bar = colour_bar(scale.title)
    bar |= {"orientation": "h", "y": 0, "yanchor": "top", "len": 0.55}
    bar["title"]["side"], bar["tickformat"] = "top", scale.format.replace("f", "~f")
    shading = {
        "colorscale": scale.colours,
        "zmin": scale.low,
        "zmax": scale.high,
        "colorbar": bar,
        "showscale": bool(scale.title),
    }
    picked = [atlas.outlines[chosen]] if chosen in atlas.outlines else []
    traces = [
        _areas(atlas, known, tips) | shading,
        _areas(atlas, blank, tips) | {"colorscale": [[0, _BLANK], [1, _BLANK]], "showscale": False},
        _lines(atlas.provinces.values(), _DARK, 1.5),
        _lines(picked, _LIGHT, 6),
        _lines(picked, COLOURS[0], 3),
        _numbers(atlas, known, scale),
        _province_names(atlas),
    ]
    west, south, east, north = atlas.bounds
    # The atlas is projected already. A degree either side of (0, 0) is as good as a plane.
    geo = {
        "visible": False,
        "bgcolor": CLEAR,
        "projection": {"type": "equirectangular"},
        "lonaxis": {"range": [west - 0.02, east + 0.02]},
        "lataxis": {"range": [south - 0.09, north + 0.02]},
    }
    corner = {"text": stamp, "x": 1, "y": 1, "xref": "paper", "yref": "paper"}
    return figure(
        [trace for trace in traces if trace.get("locations", True)],
        height,
        geo=geo,
        dragmode=False,
        showlegend=False,
        margin={"l": 0, "r": 0, "t": 0, "b": 56},
        annotations=[corner | {"font": {"color": MUTED, "size": 13}}] if stamp else [],
    )


def _areas(atlas: Atlas, values: pd.Series, tips: pd.Series) -> Trace:
    regions = values.index.tolist()
    # Plotly takes the inside of a ring to be on its right, the opposite of GeoJSON's rule.
    shapes = shapely.orient_polygons(
        [_rounded(atlas.outlines[r]) for r in regions], exterior_cw=True
    )
    features = [
        {"type": "Feature", "id": region, "geometry": shape.__geo_interface__}
        for region, shape in zip(regions, shapes, strict=True)
    ]
    return {
        "type": "choropleth",
        "geojson": {"type": "FeatureCollection", "features": features},
        "locations": regions,
        "z": values.tolist(),
        "customdata": [link(region=region) for region in regions],
        "text": tips.reindex(regions).fillna("No forecast").tolist(),
        "hoverinfo": "text",
        "marker": {"line": {"color": faded(_DARK, 0.35), "width": 0.6}},
    }


def _rounded(shape: Any) -> Any:
    return shapely.transform(shape, lambda points: points.round(5))


def _overlay(x: Iterable[float | None], y: Iterable[float | None], **style: Any) -> Trace:
    return {"type": "scattergeo", "lon": list(x), "lat": list(y), "hoverinfo": "skip", **style}


def _lines(shapes: Iterable[Any], colour: str, width: float) -> Trace:
    rings = shapely.get_rings(shapely.get_parts([_rounded(s) for s in shapes] or [None]))
    points = [point[:2] for ring in rings for point in (*ring.coords, (None, None))]
    x, y = (p[0] for p in points), (p[1] for p in points)
    return _overlay(x, y, mode="lines", line={"color": colour, "width": width})


def _numbers(atlas: Atlas, values: pd.Series, scale: Scale) -> Trace:
    texts = values.map(lambda value: format(value, scale.format.replace(",", "z")))
    room = _DIGIT * max(1, atlas.bounds[3] - atlas.bounds[1])  # a tall map is drawn smaller
    few = bool(scale.title) and len(atlas.outlines) <= _MOST_LABELS
    roomy = values[[few and atlas.spots[r][2] >= room * len(text) for r, text in texts.items()]]
    colours = [_LIGHT if scale.is_dark(value) else _DARK for value in roomy]
    return _overlay(
        (atlas.spots[region][0] for region in roomy.index),
        (atlas.spots[region][1] for region in roomy.index),
        mode="text",
        text=texts[roomy.index].tolist(),
        textfont={"size": 10, "color": colours},
    )


def _province_names(atlas: Atlas) -> Trace:
    """Each under its province, where that spot is free."""
    land, spots = shapely.union_all(list(atlas.provinces.values())), {}
    for name, shape in atlas.provinces.items():
        west, south, east, north = shape.bounds
        if east - west > 0.25:
            foot = (shape & shapely.box(west, south, east, south + (north - south) / 5)).centroid.x
            if not shapely.dwithin(land, shapely.Point(foot, south - 0.04), 0.02):
                spots[plain(name, 24)] = foot, south - 0.045
    x, y = ([spot[axis] for spot in spots.values()] for axis in (0, 1))
    return _overlay(x, y, mode="text", text=list(spots), textfont={"size": 12, "color": MUTED})
