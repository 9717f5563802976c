"""Stook: compare, judge and weight crop models, and forecast regional yields.

`stook.open` gives a study, and `stook.open_forecast` a forecast data set. Each has a method for
every page of the dashboard. `stook.core` has plain functions on arrays and data frames.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stook.core.model.errors import StookError
    from stook.notebook.opening import open, open_forecast

__all__ = ["StookError", "open", "open_forecast"]


def __getattr__(name: str) -> Any:
    """The names are loaded on first use, so that `import stook` takes no time."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "core.model.errors" if name == "StookError" else "notebook.opening"
    return getattr(importlib.import_module(f"stook.{home}"), name)


def __dir__() -> list[str]:
    return __all__
