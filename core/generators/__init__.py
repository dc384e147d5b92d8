"""What writes the replies. Every generator takes the same request."""
