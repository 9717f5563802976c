"""Indices of fit and their intervals, on plain arrays."""
