"""Catch-ups and digests that are made of chosen lines."""
