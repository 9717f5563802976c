"""The statistics behind the explanations, on plain arrays."""
