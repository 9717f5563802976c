"""Stook: compare, judge and weight crop models, and forecast regional yields."""
