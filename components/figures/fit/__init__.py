"""The figures of the Fit page."""
