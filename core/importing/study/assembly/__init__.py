"""Third step of an import: from numbered rows to a study's blocks and observations."""
