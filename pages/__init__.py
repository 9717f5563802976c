"""A folder for each screen, and the shell that runs them."""
