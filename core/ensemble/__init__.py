"""Weighting models into an ensemble, and judging the result."""
