"""The checker of quotations beside the event loop. It is loaded when a question first needs it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from bot.workers.late_loading import in_background
from core.errors import ChimeinError
from core.search.checking import Margins, checked
from core.search.message_results import Match

_log = logging.getLogger(__name__)

_LONGEST_WAIT_SECONDS, _SECONDS_BETWEEN_TRIES = 20.0, 3600.0


def load_checker(name: str) -> Margins:
    from core.search.checker import Checker

    return Checker(name).margins


class HistoryChecker:
    """While it is absent, slow or failing, matches stay as the search ranked them."""

    def __init__(self, name: str) -> None:
        self._name, self._next_try = name, 0.0
        self._loading: asyncio.Task[Margins | None] | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="Checker")

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if self._loading:
            self._loading.cancel()

    async def checked(
        self, text: str, matches: Sequence[Match], may_load: bool = True
    ) -> Sequence[Match]:
        if self._name and may_load and self._loading is None and time.monotonic() >= self._next_try:
            self._loading = asyncio.create_task(self._load())
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                    if self._loading and (margins := await asyncio.shield(self._loading)):
                        loop = asyncio.get_running_loop()
                        return await loop.run_in_executor(
                            self._thread, checked, text, matches, margins
                        )
        except Exception:
            _log.exception("The checker of quotations failed.")
        return matches

    async def _load(self) -> Margins | None:
        try:
            return await in_background(lambda: load_checker(self._name))
        except ChimeinError as error:
            _log.warning("For the next hour, the past is quoted without its checker. %s", error)
            self._loading, self._next_try = None, time.monotonic() + _SECONDS_BETWEEN_TRIES
            return None
