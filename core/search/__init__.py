"""Searching documents and messages, into one ranked list of results."""
