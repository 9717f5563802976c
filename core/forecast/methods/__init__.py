"""The forecast methods, one module or folder each."""
