"""Readers of the files that only training and evaluation use."""
