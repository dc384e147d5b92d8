"""Taking turns."""

import asyncio
from collections.abc import Hashable
from weakref import WeakValueDictionary


class KeyedLocks:
    """One first-come, first-served lock for each key. A lock lasts only while it is in use."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def __getitem__(self, key: Hashable) -> asyncio.Lock:
        return self._locks.setdefault(key, asyncio.Lock())

    async def settle(self) -> None:
        """Wait for whoever holds or awaits any of the locks now."""
        for lock in list(self._locks.values()):
            async with lock:
                pass
