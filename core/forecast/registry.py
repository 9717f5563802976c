"""The forecast methods and hindcast schemes on offer. Commands and pages list these entries.

A new method is a module in `methods/` and an entry of `METHODS`. Nothing here loads NumPy, so
that `stook --help` is instant.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

USUAL_DRAWS = 2000


@dataclass(frozen=True)
class Method:
    """A way to forecast yields."""

    title: str
    about: str
    predict: str
    """Its `predict(inputs, options, rng, work) -> Prediction`, as `module:function`. The module is
    imported when the method first runs, since numba and PyMC are slow to load."""
    draws: int = USUAL_DRAWS
    uses_predictors: bool = True
    nuts: bool = False
    """Whether it follows `Options.nuts`."""
    settings: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """The fields of `Options` that its sensitivity runs vary, with the values to try."""
    default_settings: str = ""
    """Those fields' defaults, in words."""


METHODS = {
    "spatial": Method(
        "Spatial",
        "one hierarchical model of all regions",
        "stook.core.forecast.methods.spatial.prediction:predict",
        nuts=True,
    ),
    "iccyf": Method(
        "ICCYF",
        "a robust regression for each region, after Newlands et al. (2014)",
        "stook.core.forecast.methods.iccyf.prediction:predict",
        draws=1000,
        settings={
            "max_predictors": (1, 2, 3, 5, 7, 10),
            "max_correlation": (0.8, 0.9, 0.95, 0.99),
            "trim": (0, 0.01, 0.04, 0.1),
            "draws": (200, 1000, 5000),
        },
        default_settings="5 predictors, a correlation of 0.95, a trim of 0.04 and 1,000 draws",
    ),
    "trend": Method(
        "Trend",
        "a straight line through each region's yields",
        "stook.core.forecast.methods.trend:predict",
        uses_predictors=False,
    ),
}
DEFAULT_METHOD = "spatial"
BASELINE_METHOD = "trend"
"""The method that every hindcast's skill is measured against."""


@dataclass(frozen=True)
class Scheme:
    """A rule for which years a hindcast learns from."""

    title: str
    forward: bool
    """Whether it learns from earlier years only, as a real forecast does."""


SCHEMES = {
    "leave-one-year-out": Scheme("Leave one year out", forward=False),
    "forward": Scheme("Earlier years only", forward=True),
}
DEFAULT_SCHEME = "leave-one-year-out"
"""Of `hindcast`: the forecast paper's validation."""
RECORD_SCHEME = "forward"
"""Of the record that is shown beside a forecast, which must not flatter it."""

RESTS = {"dry": "driest", "normal": "middle", "wet": "wettest"}
"""The rests of the season that a forecast can suppose, with the third of the years behind each."""
