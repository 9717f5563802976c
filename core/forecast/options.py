"""What a user can choose about a forecast."""

import re
from dataclasses import dataclass
from importlib.util import find_spec

from stook.core.model.errors import StookError
from stook.core.model.panels.months import FIRST_WEEK
from stook.core.model.panels.panel import LAST_WEEK

from .registry import DEFAULT_METHOD, METHODS, RESTS

_RANGES = {
    "week": (FIRST_WEEK, LAST_WEEK),
    "seed": (0, 2**63 - 1),
    "draws": (100, 20_000),
    "max_predictors": (1, 10),
    "max_correlation": (0.1, 1),
    "trim": (0, 0.5),
}


def years_in(text: str) -> tuple[int, ...]:
    """The years of a span that a user typed.

    >>> years_in("2018-2020"), years_in("2012")
    ((2018, 2019, 2020), (2012,))
    """
    match = re.fullmatch(r"(\d{4})(?: *(?:[-–:]|\.\.) *(\d{4}))?", text.strip())
    if not match or match[1] > (match[2] or match[1]):
        raise StookError(f'"{text}" is not a span of years such as 2000-2020.')
    return tuple(range(int(match[1]), int(match[2] or match[1]) + 1))


@dataclass(frozen=True)
class Options:
    """The method of a forecast or hindcast, and its settings.

    Args:
        method: "spatial", "iccyf" or "trend": a key of `registry.METHODS`.
        week: Forecast as of the end of this week of the year; 0 is the last week of the year
            before, and -1 the one before that. None uses all that the panel holds.
        variables: The predictors to use, by `Predictor.variable`. None uses them all.
        nuts: Sample the whole posterior with PyMC, in place of the quick fit (`spatial`).
        seed: The same seed gives the same draws.
        draws: How many possible harvests to draw. None takes the method's own number.
        max_predictors: The most predictors in a region's regression (`iccyf`).
        max_correlation: A predictor more correlated with an earlier one is dropped (`iccyf`).
        trim: The share of the largest errors that choosing predictors ignores (`iccyf`).
        rest: Suppose that the rest of the season is "dry", "normal" or "wet".

    >>> Options("iccyf", week=30).size
    1000
    """

    method: str = DEFAULT_METHOD
    week: int | None = None
    variables: tuple[str, ...] | None = None
    nuts: bool = False
    seed: int = 0
    draws: int | None = None
    max_predictors: int = 5
    max_correlation: float = 0.95
    trim: float = 0.04
    rest: str | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise StookError(f'"{self.method}" is not a method. Choose {", ".join(METHODS)}.')
        if self.rest not in (None, *RESTS):
            raise StookError(f'"{self.rest}" is no rest of a season. Choose {", ".join(RESTS)}.')
        if self.nuts and not METHODS[self.method].nuts:
            sampled = " or ".join(name for name, method in METHODS.items() if method.nuts)
            raise StookError(f"NUTS samples the {sampled} method only, not {self.method}.")
        if self.nuts and not find_spec("nutpie"):
            raise StookError("NUTS needs nutpie, which is built for Python 3.14 and older.")
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                label = name.replace("_", " ")
                raise StookError(f"The {label} must be from {low} to {high:,}, not {value}.")

    @property
    def size(self) -> int:
        """The number of draws."""
        return self.draws or METHODS[self.method].draws
