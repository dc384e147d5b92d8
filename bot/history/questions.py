"""What became of each channel's questions, worked out from its stored messages.

A channel is gone over when it is first asked about, and then only from where it was left. Only ids
and times are kept, so whatever is shown is read from the database.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from cachetools import LRUCache

from bot.history.indexes import MessageIndexes
from core.caches import evict_where
from core.conversation.events import Person, Server, Space, Visibility
from core.questions.tracking import Question, QuestionTracker
from core.search.message_records import Flag, StoredMessage
from storage.records import RecordRepository

_log = logging.getLogger(__name__)

_ROWS_AT_ONCE, _MOST_CHANNELS, _MARGIN = 1000, 5000, 200

Reading = Callable[[Space], Awaitable[None]]
"""Has the listener read the stored messages of a channel that it did not hear."""


@dataclass(eq=False)
class _Followed:
    tracker: QuestionTracker
    since: datetime
    latest: deque[tuple[int, str]] = field(default_factory=lambda: deque([(-1, "")], _MARGIN))
    """The position and the id of the last rows taken. SQLite uses a deleted last one's again."""
    deleted: set[str] = field(default_factory=set)
    task: asyncio.Task[None] | None = None


class QuestionLedger:
    def __init__(self, records: RecordRepository, indexes: MessageIndexes) -> None:
        self._records, self._indexes = records, indexes
        self._followed: LRUCache[Space, _Followed] = LRUCache(_MOST_CHANNELS)
        self._tasks: set[asyncio.Task[None]] = set()
        self._one_at_a_time = asyncio.Lock()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def of(
        self, channels: Sequence[Space], since: datetime, me: Person, read: Reading, seconds: float
    ) -> tuple[list[Question], bool]:
        """And whether that is all. What takes longer than `seconds` goes on in the background."""
        await self._records.flush()
        followed = [self._following(channel, since, me, read) for channel in channels]
        tasks = [each.task for each in followed if each.task]
        _, late = await asyncio.wait(tasks, timeout=seconds) if tasks else ((), ())
        found = [
            question
            for each in followed
            for question in each.tracker.questions[:]
            if question.post.time >= since and question.post.id not in each.deleted
        ]
        return found, not late

    def drop(self, space: Space, message_id: str) -> None:
        if followed := self._followed.get(space.parent):
            followed.deleted.add(message_id)
            while len(followed.latest) > 1 and followed.latest[-1][1] in followed.deleted:
                followed.latest.pop()

    def evict(self, place: Space | Server) -> None:
        """For when many rows have gone, or moved."""
        channel = place.parent if isinstance(place, Space) else None
        evict_where(self._followed, lambda held: held == channel or held.home == place)

    def drop_before(self, server: Server, time: datetime) -> None:
        for channel, followed in self._followed.items():
            if channel.home == server:
                followed.tracker.forget_before(time)

    def _following(self, channel: Space, since: datetime, me: Person, read: Reading) -> _Followed:
        followed = self._followed.get(channel)
        if followed is None or since < followed.since:
            followed = self._followed[channel] = _Followed(QuestionTracker(me), since)
        if followed.task is None or followed.task.done():
            followed.task = asyncio.create_task(self._catch_up(channel, followed, read))
            self._tasks.add(followed.task)
            followed.task.add_done_callback(self._tasks.discard)
        return followed

    async def _catch_up(self, channel: Space, followed: _Followed, read: Reading) -> None:
        try:
            has_more, may_read = True, True
            while has_more and self._followed.get(channel) is followed:
                async with self._one_at_a_time:  # Channels take turns, a page at a time.
                    began, (count, lines) = time.monotonic(), await self._page(channel, followed)
                    is_unread = any(line.record.flags & Flag.UNREAD for line in lines.values())
                    if not (is_unread and may_read):
                        await asyncio.to_thread(partial(_take, followed, lines))
                if is_unread and may_read:
                    await read(channel)
                    may_read = False
                elif has_more := count == _ROWS_AT_ONCE and bool(lines):
                    await asyncio.sleep((time.monotonic() - began) / 2)
        except Exception:
            _log.exception("Could not go over the questions of channel %s.", channel.channel)

    async def _page(
        self, channel: Space, followed: _Followed
    ) -> tuple[int, dict[int, StoredMessage]]:
        after, reader = followed.latest[-1][0], await self._indexes.reader()
        near_the_end = await self._records.position_before(channel, _MARGIN) if after < 0 else None
        rows = await self._records.rows_after(channel, after, _ROWS_AT_ONCE, followed.since)
        if not rows:
            if near_the_end is not None:  # All are older, and need not be gone through again.
                followed.latest.append((near_the_end, ""))
            return 0, {}
        return len(rows), await asyncio.to_thread(self._records.stored_messages, rows, reader)


def _take(followed: _Followed, lines: dict[int, StoredMessage]) -> None:
    """A DM or a private thread is nobody else's business."""
    for position, line in lines.items():
        followed.latest.append((position, line.message.id))
        if not (line.message.visibility is Visibility.DM or line.message.in_private_thread):
            followed.tracker.take(line)
