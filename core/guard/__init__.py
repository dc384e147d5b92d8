"""The last check on a reply, whichever generator wrote it."""
