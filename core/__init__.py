"""All computing and storage."""
