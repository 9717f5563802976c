"""The figures of the Forecast page."""
