"""What people touch: the command line, settings, the runtime and platform adapters."""
