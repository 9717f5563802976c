"""Moved to core/units.py."""

from ..units import factor, spelt

__all__ = ["factor", "spelt"]
