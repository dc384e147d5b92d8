"""Plain-text helpers that know nothing of people or platforms."""
