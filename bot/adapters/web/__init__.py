"""A room in the browser."""
