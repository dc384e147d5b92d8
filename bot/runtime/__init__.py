"""The way of a message, and what keeps it running."""
