"""The colours of a map's values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stook.components.figures.theme import DIVERGING, SEQUENTIAL, colour_bar
from stook.core.model.arrays import Floats

AMOUNTS = [[0, "#f6efb9"], [0.25, "#c3df8c"], [0.5, "#7dc478"], [0.75, "#37985a"], [1, "#14683f"]]
_TAIL = 1
"""The percentage of many places that may lie beyond each end of a scale."""
_MANY, _STEPS = 200, 16


@dataclass(frozen=True)
class Scale:
    """A range of values with its colours. It leaves out the few most extreme of many places."""

    title: str
    colours: list[Any]
    low: float
    high: float
    beyond: tuple[bool, bool] = (False, False)
    """Whether there are values under `low`, and over `high`."""

    @staticmethod
    def of_amounts(values: Floats, title: str) -> "Scale":
        """Pale to green, for a yield and the like."""
        return Scale._spanning(values, title, AMOUNTS, *_usual(values))

    @staticmethod
    def from_zero(values: Floats, title: str, high: float | None = None) -> "Scale":
        """Pale to dark blue, for a distance, a spread or a share."""
        return Scale._spanning(values, title, SEQUENTIAL, 0, high or _usual(values)[1])

    @staticmethod
    def around_zero(values: Floats, title: str) -> "Scale":
        """Red under zero and blue over it, for a change or a bias."""
        reach = _usual(np.abs(values))[1] or 1.0
        return Scale._spanning(values, title, DIVERGING, -reach, reach)

    @staticmethod
    def _spanning(values: Floats, title: str, colours: Any, low: float, high: float) -> "Scale":
        high = high if high > low else low + 1
        return Scale(
            title, colours, low, high, (bool((values < low).any()), bool((values > high).any()))
        )

    def axis(self, pixels: int = 240) -> dict[str, Any]:
        """The scale as a layout's `coloraxis`. An end that values run beyond says so."""
        bar = colour_bar(self.title) | {"lenmode": "pixels", "len": pixels}
        if any(self.beyond):
            step = _round_step(self.high - self.low, 6)
            inner = np.arange(np.ceil(self.low / step + 0.4), self.high / step - 0.4) * step
            ticks = [self.low, *inner.tolist(), self.high]
            signs = ["≤ " * self.beyond[0], *[""] * len(inner), "≥ " * self.beyond[1]]
            texts = [f"{sign}{tick + 0:,.6g}" for sign, tick in zip(signs, ticks, strict=True)]
            bar |= {"tickvals": ticks, "ticktext": texts}
        return {"colorscale": self.colours, "cmin": self.low, "cmax": self.high, "colorbar": bar}


def _usual(values: Floats) -> tuple[float, float]:
    """The range of the values; among many, a round one that leaves out the extremes."""
    known = values[np.isfinite(values)]
    if not len(known):
        return 0.0, 1.0
    low, high = np.percentile(known, [_TAIL, 100 - _TAIL]) if len(known) > _MANY else (0, 0)
    if low == high:
        return float(known.min()), float(known.max())
    step = _round_step(high - low, _STEPS)
    return float(np.floor(low / step) * step), float(np.ceil(high / step) * step)


def _round_step(span: float, most: int) -> float:
    """The smallest of 1, 2, 5, 10, 20… that covers the span in at `most` so many steps."""
    steps = 10 ** np.floor(np.log10(span / most)) * np.array([1, 2, 5, 10])
    return float(steps[np.argmax(steps * most >= span)])
