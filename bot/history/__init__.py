"""Searching and reading the stored messages."""
