"""Energy statistics of plain arrays, which know nothing of studies."""
