"""The Explain screen."""

from .page import PAGE, answerable

__all__ = ["PAGE", "answerable"]
