"""The figures of the Explain page."""
