"""From daily weather to what a crop feels: degree days, soil water and water deficit."""
