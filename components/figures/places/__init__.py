"""Maps of a study's places: the cells of a grid, or sites."""
