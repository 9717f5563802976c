"""A report's methods, gathered from the results that it shows."""

from collections.abc import Mapping, Sequence

from ..core.energy.observed import ErrorModel
from .panels import Panel, Result
from .sentences import listed

_OBSERVED_AS = {
    "paper": "An end-of-season observation with replicates or a standard deviation was taken as a "
    "Gaussian, and replicates within the season as their median.",
    "gaussian": "An observation with replicates or a standard deviation was taken as a Gaussian.",
    "median": "Replicate observations were taken as their median.",
    "replicates": "Replicate observations were taken as an empirical distribution.",
}


def paragraph(parts: Mapping[str, Sequence[Panel]]) -> str:
    """The methods of one page, from its panels for each variable or group that it was shown for.

    Every sentence is said once. One that holds for only some of the parts names them.
    """
    holds_for: dict[str, dict[str, None]] = {}
    for part, panels in parts.items():
        for result in (panel for panel in panels if isinstance(panel, Result)):
            for sentence in result.methods:
                holds_for.setdefault(sentence, {})[part] = None
    return " ".join(
        sentence
        if len(some) == len(parts) or all(part in sentence for part in some)
        else f"{sentence[:-1]} (for {listed(list(some), 12)})."
        for sentence, some in holds_for.items()
    )


def about_observations(errors: ErrorModel) -> str:
    """How the observations were made into distributions."""
    if errors.assumed_percent:  # which makes Gaussians of in-season values too
        return (
            "Observations were taken as Gaussians, with a standard deviation of "
            f"{errors.assumed_percent:g}% of the value where none was measured."
        )
    return _OBSERVED_AS[errors.form]
