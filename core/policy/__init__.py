"""Whether to speak, when, and to whom. Plain Python: events and the time go in."""
