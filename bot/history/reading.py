"""Having the listener read the stored messages that it did not hear as they came.

Those are from before an upgrade, from the platform's history, from `mentions` mode, from an
overload, or edited. Until then they can be found by their keywords alone.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from bot.concurrency import KeyedLocks
from bot.history.indexes import MessageIndexes
from bot.workers.backlog import Backlog
from bot.workers.listener import ListenerWorker
from core.conversation.events import Message, Person, Server, Space
from core.search.message_records import Record, reader_of, record_of
from storage.errors import UnavailableError
from storage.records import RecordRepository

if TYPE_CHECKING:
    from core.listening.listener import Listener

_log = logging.getLogger(__name__)

_PAGE, _LEAD_IN = 300, 20
"""The listener reads a page from its start, so the first lines are there only as context."""
_FIRST_WAIT_SECONDS = 3.0
_REST = 2.0
"""In the background, it rests this many times as long as it has worked."""


class HistoryReader:
    """Serves one connection."""

    def __init__(
        self,
        records: RecordRepository,
        search: MessageIndexes,
        listener: ListenerWorker,
        aliases: Callable[[Space], Sequence[Person]],
        backlog: Backlog,
    ) -> None:
        self._records, self._search, self._listener = records, search, listener
        self._aliases, self._backlog, self._locks = aliases, backlog, KeyedLocks()
        self._waiting: dict[Space, None] = {}
        self._servers_begun: set[Server] = set()
        self._task: asyncio.Task[None] | None = None

    async def read_latest(self, channel: Space, pages: int = 2) -> None:
        """The rest is left to the background."""
        before = None
        for _ in range(pages):
            if (before := await self._read_page(channel, before)) is None:
                return
        self.read_later(channel)

    async def read_all(self, channel: Space) -> None:
        before = await self._read_page(channel, None)
        while before is not None:
            await self._give_way()
            before = await self._read_page(channel, before)

    async def read_server_later(self, server: Server) -> None:
        if server not in self._servers_begun:
            for channel in await self._records.channels(server, with_unread=True):
                self.read_later(channel)
            self._servers_begun.add(server)

    def read_later(self, channel: Space) -> None:
        self._waiting[channel] = None
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._read_waiting())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)

    async def _read_waiting(self) -> None:
        await asyncio.sleep(_FIRST_WAIT_SECONDS)  # The replies that are owed go first.
        with suppress(UnavailableError):  # The next question there starts it again.
            while self._waiting:
                del self._waiting[channel := next(iter(self._waiting))]
                before, is_done = None, False
                while not is_done:
                    await self._give_way()
                    started = time.monotonic()
                    is_done = (before := await self._read_page(channel, before)) is None
                    await asyncio.sleep(_REST * (time.monotonic() - started))

    async def _give_way(self) -> None:
        while self._backlog.is_flooded:  # noqa: ASYNC110
            await asyncio.sleep(_FIRST_WAIT_SECONDS)

    async def _read_page(self, channel: Space, before: int | None) -> int | None:
        """Returns the position before which the next page lies. None if there is none."""
        async with self._locks[channel]:
            await self._records.flush()
            page = await self._records.rows_around_unread(channel, before, _PAGE)
            if not page or (listener := await self._listener.loaded()) is None:
                return None
            start = _LEAD_IN if len(page) == _PAGE else 0
            first = next(n for n in range(start, len(page)) if page[n].record is None)
            rows = page[max(first - _LEAD_IN, 0) :]
            said = {
                at: line.message for at, line in self._records.stored_messages(rows, None).items()
            }
            me = self._aliases(channel)
            records = await asyncio.to_thread(_records_of, list(said.values()), listener, me)
            made = dict(zip(said, records, strict=False))
            unread = [row for row in page[first:] if row.record is None and row.position in made]
            for row in unread:
                await self._records.add(said[row.position], made[row.position], row.edited_at)
            await self._records.flush()
            self._search.mark_changed(channel, [row.position for row in unread])
            return int(page[start].position) if start else None


def _records_of(
    said: Sequence[Message], listener: "Listener", me: Sequence[Person]
) -> list[Record]:
    try:
        readings = listener.afresh().hear(said, me=me)
    except Exception:
        _log.exception("The listener failed on stored messages.")
        return []
    return [
        record_of(*pair, reader_of(listener.encoder.identity))
        for pair in zip(said, readings, strict=True)
    ]
