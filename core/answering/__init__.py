"""Deciding how to answer a request, the tools of a large model, and citations."""
