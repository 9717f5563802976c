"""Yields and predictors by region and year, with their geography and seasons."""
