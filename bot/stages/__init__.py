"""The stages of a message's way. `intake` is the first half, and `reply` the second."""
