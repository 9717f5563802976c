"""The Explain screen."""

from .groups import offer_main_split
from .page import PAGE, answerable

__all__ = ["PAGE", "answerable", "offer_main_split"]
