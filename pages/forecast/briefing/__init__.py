"""The views that brief on a forecast: outlook, all crops, why, what if, and publishing."""
