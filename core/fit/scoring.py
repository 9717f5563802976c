"""What the user chooses about how models are scored. Commands read it without loading NumPy."""

from dataclasses import dataclass
from typing import Literal

Centre = Literal["mean", "median"]
When = Literal["end", "early", "middle", "late", "all"]
"""A part of the season, or all of it."""
IN_WORDS: dict[When, str] = {
    "end": "at the end of the season",
    "early": "early in the season",
    "middle": "in the middle of the season",
    "late": "late in the season",
    "all": "on all dates",
}


@dataclass(frozen=True)
class Scoring:
    """Which models are scored, on which dates, and in which groups."""

    models: tuple[str, ...] | None = None
    """None for all."""
    centre: Centre = "mean"
    """What stands for a model's members."""
    by: str | None = None
    when: When | None = None
    """None is each variable's default to `study_fit`, and all dates to `paired`."""
    independent: str | None = None
    """What is resampled: one of the `group_choices`, or None for the design's own groups."""
