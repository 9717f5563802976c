"""The Fit screen."""

from .page import PAGE

__all__ = ["PAGE"]
