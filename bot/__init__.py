"""What people touch: the command line, settings, the runtime and platform adapters."""

import core  # noqa: F401 (it makes the names of earlier releases importable)
