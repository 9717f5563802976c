"""Goodness of fit against observations."""
