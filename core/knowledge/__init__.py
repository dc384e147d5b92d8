"""Sources: passages, the search among them, and the check that one answers a question."""
