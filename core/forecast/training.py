"""Stays until the import takes `MIN_YEARS` from `inputs`."""

from .inputs import MIN_YEARS

__all__ = ["MIN_YEARS"]
