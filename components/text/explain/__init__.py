"""The findings and methods of the Explain page."""
