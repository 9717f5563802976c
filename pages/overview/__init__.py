"""The Overview screen."""

from .page import PAGE

__all__ = ["PAGE"]
