"""Remembering the room: search of its past, catch-ups, and reading times."""
