"""Energy statistics: distances between predictive distributions, and scores."""
