"""Keeping Python's garbage collector away from the libraries' objects, which last for ever."""

import gc
from collections.abc import Callable

_NEW_OBJECTS_WHILE_LOADING, _NEW_OBJECTS_WHILE_SERVING = 100_000, 10_000


def pause_collecting() -> Callable[[], None]:
    """Call this before the models load, and what it returns afterwards.

    Collecting among their objects would slow the imports, and later stall the event loop.
    """
    usual = gc.get_threshold()
    gc.set_threshold(_NEW_OBJECTS_WHILE_LOADING)

    def resume() -> None:
        gc.freeze()
        gc.set_threshold(*usual)

    return resume


def collect_seldom() -> None:
    """For a live bot. A full collection stops every message for a tenth of a second."""
    gc.set_threshold(_NEW_OBJECTS_WHILE_SERVING)
