"""What an upload would change, and what in it looks like a slip."""
