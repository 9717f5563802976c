"""How work is run: progress, the cache of results, executors and compiled kernels."""
