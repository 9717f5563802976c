"""The dashboard from Python: `stook.open`, and what it returns."""
