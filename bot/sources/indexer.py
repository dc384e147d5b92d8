"""The search of sources, and the threads that indexing runs on."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from bot.settings import Settings
from core.search.documents import DocumentSearch

T = TypeVar("T")

_INDEXES_BUILT_AT_ONCE = 8


class Indexer:
    """Its threads are its own, so only those who need an index wait for it."""

    def __init__(self, settings: Settings) -> None:
        self.search = DocumentSearch(settings.listener.encoder)
        self._threads = ThreadPoolExecutor(_INDEXES_BUILT_AT_ONCE, thread_name_prefix="Index")

    def load(self) -> None:
        """Now, so that a failure comes at the start."""
        _ = self.search.encoders.english

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
