"""Readers of chat logs. `history` is for replay, and `folders` for training."""
