"""Corpus building, training, evaluation and the two papers. The product imports none of it."""
