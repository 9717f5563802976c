"""Getting the forecaster its data: panels, regions, weather and official sources."""
