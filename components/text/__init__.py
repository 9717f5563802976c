"""Findings and methods in plain words, written from results."""
