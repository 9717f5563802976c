"""The People screen."""

from .page import PAGE

__all__ = ["PAGE"]
