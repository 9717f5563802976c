"""DSSAT's outputs and observation files."""
