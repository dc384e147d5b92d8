"""Programs that some tests need."""

import os
import shutil

import pytest


def find_program(*names, path=None):
    """A developer may lack it. CI may not."""
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]}")
    return found
