"""The Maps screen."""

from .page import PAGE

__all__ = ["PAGE"]
