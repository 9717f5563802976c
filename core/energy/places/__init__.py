"""Means by place, or by any other grouping of the cases."""
