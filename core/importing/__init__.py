"""From the tables that readers find to a stored study."""
