"""Flask routes that are not pages."""
