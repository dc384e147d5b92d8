"""The models that index and search sources, and the threads that indexing runs on."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from bot.settings import Settings

if TYPE_CHECKING:
    from core.search.documents import Finder

T = TypeVar("T")

_INDEXES_BUILT_AT_ONCE = 8


class Indexer:
    """Its threads are its own, so only those who need an index wait for it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._threads = ThreadPoolExecutor(_INDEXES_BUILT_AT_ONCE, thread_name_prefix="Index")

    @cached_property
    def finder(self) -> "Finder":
        """Importing it imports torch, which a bot with no sources never needs."""
        from core.search.documents import Finder

        sources = self._settings.sources
        return Finder(self._settings.listener.encoder, sources.reranker, sources.checker)

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
