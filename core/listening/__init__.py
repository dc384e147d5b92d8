"""The listener: who is talking to whom, read one message at a time."""
