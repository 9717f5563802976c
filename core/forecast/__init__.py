"""Regional yield forecasts as joint predictive draws, and their validation."""

from .options import METHODS, SCHEMES, Method, Options, Scheme, years_in
from .results import Forecast, Hindcast
from .run import forecast, hindcast

__all__ = [
    "METHODS",
    "SCHEMES",
    "Forecast",
    "Hindcast",
    "Method",
    "Options",
    "Scheme",
    "forecast",
    "hindcast",
    "years_in",
]
