"""Getting an installation ready: writing its config, and checking it."""
