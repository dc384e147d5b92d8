"""What all connections share and must take turns at: the listener and the generators."""
