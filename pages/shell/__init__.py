"""The frame that runs every screen, and the list of screens."""
