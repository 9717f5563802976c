"""What a briefing says about forecasts that have been made. Nothing here fits a model."""
