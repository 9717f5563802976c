"""The figures of the Similarity and Season pages."""
