"""Searching the stored messages, away from the event loop.

A channel's index is built from its records when it is first asked about, and takes in the newer
ones before each search. It only points at rows: whatever is found is read from the database.
"""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from bot.concurrency import KeyedLocks
from bot.workers.listener import ListenerWorker
from core.caches import evict_where
from core.conversation.events import Message, Server, Space
from core.listening.reading import Reading
from core.search.message_index import MessageIndex
from core.search.message_query import MessageQuery
from core.search.message_ranking import ChannelView, search_messages
from core.search.message_records import Flag, reader_of, record_of
from core.search.message_results import MessageResult
from core.search.results import Result
from storage.database import Row
from storage.records import RecordRepository

if TYPE_CHECKING:
    from core.listening.line_encoder import LineEncoder

T = TypeVar("T")

Asking = Callable[[Mapping[str, str], "LineEncoder | None"], MessageQuery]
"""Given the names of those who have spoken, by id."""

_ROWS_AT_ONCE = 5000
_MOST_MESSAGES = 1_200_000
"""In all the indexes that are held. Beyond it, those longest unused are let go."""


@dataclass(eq=False)
class _Held:
    index: MessageIndex = field(default_factory=MessageIndex)
    changed: set[int] = field(default_factory=set)
    """The positions of the rows that must be read again."""


class MessageIndexes:
    def __init__(self, records: RecordRepository, listener: ListenerWorker) -> None:
        self._records, self._listener = records, listener
        self._held: dict[Space, _Held] = {}
        self._locks = KeyedLocks()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="History")

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def reader(self) -> int | None:
        """Which encoder's records can be used. None for any, if there is no listener."""
        encoder = await self._listener.encoder()
        return reader_of(encoder.identity) if encoder else None

    async def note(self, message: Message, reading: Reading) -> None:
        if reading.vector is not None and (reader := await self.reader()) is not None:
            await self._records.add(message, record_of(message, reading, reader))

    async def find(
        self, here: Space, channels: Sequence[Space], asking: Asking
    ) -> tuple[MessageQuery, list[MessageResult]]:
        """Best first. The caller must check who may see each. `here` is where it is asked."""
        encoder = await self._listener.encoder()
        views = [
            ChannelView(
                (await self._up_to_date(channel)).index, here.thread * (channel == here.parent)
            )
            for channel in channels
        ]

        def search() -> tuple[MessageQuery, list[Result[int]]]:
            names = {key: name for view in views for key, name in view.history.names.items()}
            question = asking(names, encoder)
            return question, search_messages(views, question)

        question, hits = await self._run(search)
        rows = await self._records.rows_at(here.home, [hit.found for hit in hits])
        lines = self._records.stored_messages(rows, await self.reader())
        self._let_go(channels)
        kept = (hit for hit in hits if hit.found in lines)
        return question, [Result(lines[hit.found], hit.signals, question.text) for hit in kept]

    async def has_unread(self, channel: Space) -> bool:
        index = (await self._up_to_date(channel)).index
        return await self._run(lambda: bool((index["flags"] & Flag.UNREAD.value).any()))

    def mark_changed(self, channel: Space, positions: Collection[int]) -> None:
        if held := self._held.get(channel):
            held.changed.update(positions)

    async def drop(self, space: Space, message_id: str) -> None:
        """For a deletion, and for an edit: a row that is still there is taken in again."""
        if held := self._held.get(space.parent):
            async with self._locks[space.parent]:
                held.changed.update(await self._run(partial(held.index.drop, [message_id])))

    async def drop_before(self, server: Server, time: datetime) -> None:
        for channel, held in list(self._held.items()):
            if channel.home == server:
                async with self._locks[channel]:
                    await self._run(partial(held.index.drop_before, time))

    def evict(self, place: Space | Server) -> None:
        """For when many rows have gone, or moved."""
        channel = place.parent if isinstance(place, Space) else None
        evict_where(self._held, lambda held: held == channel or held.home == place)

    async def _up_to_date(self, channel: Space) -> _Held:
        await self._records.flush()
        reader = await self.reader()
        held = self._held[channel] = self._held.pop(channel, _Held())  # It is now the last used.

        def take(rows: Sequence[Row]) -> bool:
            """Whether any has a record that another encoder made."""
            held.index.put(entries := self._records.entries(rows, reader))
            unread = {entry.position for entry in entries if entry.record.flags & Flag.UNREAD.value}
            return any(row.record and row.position in unread for row in rows)

        is_outdated, after = False, -1
        while True:  # The lock is given up between pages, so that a deletion need not wait long.
            async with self._locks[channel]:
                after = max(after, last := await self._run(lambda: held.index.last_position))
                changed, held.changed = {at for at in held.changed if at <= last}, set()
                rows = await self._records.rows_at(channel.home, changed)
                rows += (new := await self._records.rows_after(channel, after, _ROWS_AT_ONCE))
                is_outdated |= bool(rows) and await self._run(partial(take, rows))
            if len(new) < _ROWS_AT_ONCE:
                break
            after = new[-1].position
        if is_outdated:
            await self._records.clear(channel)
        return held

    def _let_go(self, in_use: Collection[Space]) -> None:
        size = sum(len(held.index) for held in self._held.values())
        for channel in list(self._held):
            if size > _MOST_MESSAGES and channel not in in_use:
                size -= len(self._held.pop(channel).index)

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
