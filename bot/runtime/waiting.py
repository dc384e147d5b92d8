"""Waiting for whichever of several things ends first."""

import asyncio
from collections.abc import Awaitable
from typing import Any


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
