"""A room in the terminal."""
