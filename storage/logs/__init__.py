"""Readers of chat logs. `history` turns any of them into one stream of events."""
