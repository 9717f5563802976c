"""The figures of the Ensemble page."""
