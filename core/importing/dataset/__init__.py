"""From yields, weather, NDVI and outlines to a forecast data set."""
