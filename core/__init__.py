"""All computing and storage. The names exported here take arrays and data frames."""

import importlib
from typing import Any

# Loaded on first use, so that importing one part of core doesn't pay for the rest.
_EXPORTS = {
    "energy.statistics.samples": ("distance_series", "energy_distance", "energy_score"),
    "model.errors": ("StookError",),
    "fit.statistics.indices": ("fit_indices",),
    "api": (
        "compare_models",
        "forecast_yields",
        "hindcast_yields",
        "judge_models",
        "read_simulations",
        "weigh_models",
    ),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
