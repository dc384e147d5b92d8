"""Chat logs made into training examples."""
