"""A study's design, and the operations that give views of it."""
