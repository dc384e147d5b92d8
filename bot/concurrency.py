"""Locks by key, and waiting for whichever of several things ends first."""

import asyncio
from collections.abc import Awaitable, Hashable
from typing import Any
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


async def first_of(*work: Awaitable[Any]) -> None:
    """Wait until one ends, and raise what it raised. Tasks go on; the rest is cancelled."""
    futures = [asyncio.ensure_future(item) for item in work]
    try:
        ended, _ = await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for future, item in zip(futures, work, strict=True):
            if future is not item:
                future.cancel()
    for future in ended:
        future.result()
