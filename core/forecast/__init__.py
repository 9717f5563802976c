"""Regional yield forecasts as joint predictive draws, and their validation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .options import Options
    from .results import Forecast, Hindcast
    from .run import forecast, hindcast

__all__ = ["Forecast", "Hindcast", "Options", "forecast", "hindcast"]


def __getattr__(name: str) -> Any:
    """Load the public names on first use, so that reading the registries doesn't load NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".run", __name__), name)
