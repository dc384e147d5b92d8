"""The report of `replay --html`."""
