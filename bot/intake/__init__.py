"""Storing what arrives, and following edits, deletions and gaps."""
