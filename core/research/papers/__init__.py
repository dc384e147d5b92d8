"""The tables of the two papers: which systems each compares, and how they are scored."""
