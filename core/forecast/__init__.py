"""Regional yield forecasts and their validation."""
