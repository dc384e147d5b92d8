"""The commands `corpus`, `train`, `evaluate` and `bench`. The product imports none of it."""
