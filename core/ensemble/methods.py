"""The registry of weightings. A new one is a function, and one entry of `WEIGHTINGS`.

Commands take their choices from here, so an entry only names its function: NumPy isn't loaded.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Weighting:
    about: str
    function: str
    """As "module:name". From the `Distinct` models, it returns each model's weight."""
    setting: str = ""
    """For one that is tuned on observations: what its setting means, with {} for the value. Its
    function also takes a `Training`, and returns the settings to try, the most cautious first,
    and the (settings, groups) weights."""
    methods_text: str = ""
    """Its sentence in a report's methods, after the one on equal, diluted and skill weights."""
    label: str = ""
    """What pages call it, in plain words, if not by its name."""


@dataclass(frozen=True)
class Trial:
    """Which cases an ensemble is learnt on, and how it is tested."""

    learn: str | None = None
    """A condition such as "use=calibration". By default, all the cases that `test` leaves."""
    test: str | None = None
    """By default, all the cases that `learn` leaves. With neither, groups are left out in turn."""
    independent: str | None = None
    """What is left out together: one of the `group_choices`, or None for the design's own."""
    seed: int = 0
    """Of the folds, and of the sample of a very large study."""


USUAL = Trial()

BASELINE = "equal"
"""The weighting that the others must beat, and that the calibration corrects."""
WEIGHTINGS = {
    BASELINE: Weighting("Every model counts the same.", f"{__package__}.formulas:equal"),
    "dilution": Weighting(
        "Models that resemble each other share their weight.",
        f"{__package__}.formulas:dilution",
        label="by independence",
    ),
    "climwip": Weighting(
        "Dilution, times each model's closeness to the observations.",
        f"{__package__}.formulas:climwip",
        "weights fall off at {:.2f} times the median distance to the observations",
        label="by skill",
    ),
    "stacking": Weighting(
        "The mixture with the best CRPS, shrunk toward dilution.",
        f"{__package__}.formulas:stacking",
        "it goes {:.0%} of the way from dilution to the best mixture",
        "They were also stacked to minimise the continuous ranked probability score (CRPS; "
        "Gneiting and Raftery 2007) of their mixture (after Yao et al. 2018).",
        label="best mixture",
    ),
}
CALIBRATED = "calibrated"
"""The one method of predicting that is no weighting."""
Show = Literal["weights", "skill", "subsets", "prediction"]
"""The tables of an ensemble."""


def method_label(method: str) -> str:
    """A way to predict, in plain words."""
    return (method in WEIGHTINGS and WEIGHTINGS[method].label) or method
