"""The questions that members ask: what became of each, and what they are about."""
