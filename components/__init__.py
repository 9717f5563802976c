"""Figures, controls and the theme: numbers in, something to show out."""
