"""Goodness of fit against observations."""

from .indices import INDICES, fit_indices

__all__ = ["INDICES", "fit_indices"]
