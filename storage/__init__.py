"""What is kept: the database, its encryption, and readers of log files."""

import core  # noqa: F401 (it makes the names of earlier releases importable)
