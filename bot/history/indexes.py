"""Searching the stored messages, away from the event loop.

A channel's index is built from its records when it is first asked about, and takes in the newer
ones before each search. It only points at rows: whatever is found is read from the database.

A long history takes a while to index. Until it is in, a question that the latest messages plainly
answer is answered from those, and any other waits for the whole.
"""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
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
from storage.errors import UnavailableError
from storage.records import RecordRepository

if TYPE_CHECKING:
    from core.listening.line_encoder import LineEncoder

T = TypeVar("T")

Asking = Callable[[Mapping[str, str], "LineEncoder | None"], MessageQuery]
"""Given the names of those who have spoken, by id."""

_ROWS_AT_ONCE = 5000
_LATEST, _PLAINLY_HELD = 10_000, 0.8
"""How many messages count as the latest, and the share of a question's keywords to be held."""
_REPLY_SECONDS = 1.0
"""The indexing then starts after so long, to let that reply go first."""
_MOST_MESSAGES = 1_200_000
"""In all the indexes that are held. Beyond it, those longest unused are let go."""


@dataclass(eq=False)
class _Held:
    index: MessageIndex = field(default_factory=MessageIndex)
    changed: set[int] = field(default_factory=set)
    """The positions of the rows that must be read again."""
    is_whole: bool = False


class MessageIndexes:
    def __init__(self, records: RecordRepository, listener: ListenerWorker) -> None:
        self._records, self._listener = records, listener
        self._held: dict[Space, _Held] = {}
        self._locks = KeyedLocks()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="History")
        self._indexing: dict[Space, asyncio.Task[None]] = {}

    def close(self) -> None:
        for task in self._indexing.values():
            task.cancel()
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

        def search(indexes: Sequence[MessageIndex]) -> tuple[MessageQuery, list[Result[int]]]:
            threads = (here.thread * (channel == here.parent) for channel in channels)
            views = list(map(ChannelView, indexes, threads))
            question = asking({k: name for i in indexes for k, name in i.names.items()}, encoder)
            return question, search_messages(views, question)

        parts = [await self._latest_part(channel) for channel in channels]
        indexes = [
            (await self._up_to_date(channel)).index if part is None else part
            for channel, part in zip(channels, parts, strict=True)
        ]
        question, hits = await self._run(partial(search, indexes))
        if any(part is not None for part in parts) and not _is_plainly_answered(question, hits):
            indexes = [(await self._up_to_date(channel)).index for channel in channels]
            question, hits = await self._run(partial(search, indexes))
        rows = await self._records.rows_at(here.home, [hit.found for hit in hits])
        lines = self._records.stored_messages(rows, await self.reader())
        self._let_go(channels)
        kept = (hit for hit in hits if hit.found in lines)
        return question, [Result(lines[hit.found], hit.signals, question.text) for hit in kept]

    async def has_unread(self, channel: Space) -> bool:
        if await self._start_of_the_latest(channel) is not None:
            return False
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

    async def _start_of_the_latest(self, channel: Space) -> int | None:
        """None if its index is whole, or soon will be."""
        if (held := self._held.get(channel)) and held.is_whole:
            return None
        return await self._records.position_before(channel, _LATEST)

    async def _latest_part(self, channel: Space) -> MessageIndex | None:
        """For one search. It is not kept, so it need follow no deletion."""
        if (start := await self._start_of_the_latest(channel)) is None:
            return None
        await self._records.flush()
        rows, reader = (
            await self._records.rows_after(channel, start, 2 * _LATEST),
            await self.reader(),
        )
        index = MessageIndex()
        await self._run(lambda: index.put(self._records.entries(rows, reader)))
        if channel not in self._indexing:
            self._indexing[channel] = asyncio.create_task(self._index_the_rest(channel))
        return index

    async def _index_the_rest(self, channel: Space) -> None:
        try:
            await asyncio.sleep(_REPLY_SECONDS)
            with suppress(UnavailableError):  # The next search starts it again.
                await self._up_to_date(channel)
        finally:
            del self._indexing[channel]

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
        held.is_whole = True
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


def _is_plainly_answered(question: MessageQuery, hits: Sequence[Result[int]]) -> bool:
    """A list, a count, or a search by time must see everything."""
    is_open = question.has_subject and not (question.is_strict or question.period)
    plain = (hit.signals for hit in hits if hit.signals["coverage"] >= _PLAINLY_HELD)
    return is_open and any(not each["is_by_another"] or each["is_to_them"] for each in plain)
