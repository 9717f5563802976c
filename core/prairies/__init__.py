"""The Canadian Prairies: the bundled data, and the official sources."""
