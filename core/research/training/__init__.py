"""Fitting the networks: one trainer, and a task for each network."""
