"""Figures as Plotly dictionaries, by subject, and the theme that they share."""
