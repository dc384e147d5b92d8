"""Readers of documents. Each gives Markdown sections, split by heading."""
