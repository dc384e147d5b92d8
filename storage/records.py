"""The record beside each message, which the search of history is made from."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Message, Server, Space
from core.search.message_index import Entry
from core.search.message_records import Record, StoredMessage, record_of
from core.text.times import Period
from storage.cipher import place_of
from storage.database import Database, Row
from storage.derived import in_runs
from storage.message_rows import from_row
from storage.schema import MESSAGE_KEY, Instant, in_channel, in_server, in_space, key_of, messages

_HELD_AT_MOST = 200
_WRITE = (
    messages.update()
    .where(*(messages.c[name] == sa.bindparam(f"of_{name}") for name in MESSAGE_KEY))
    # A record of a text that has been edited since is of no use, and must not be kept.
    .where(messages.c.edited_at.is_not_distinct_from(sa.bindparam("as_of", type_=Instant)))
)


class RecordRepository:
    """Records are written some at a time. One that a crash loses is made again from its message."""

    def __init__(self, database: Database) -> None:
        self._database, self._cipher = database, database.cipher
        self._unwritten: list[dict[str, Any]] = []

    async def add(
        self, message: Message, record: Record, edited_at: datetime | None = None
    ) -> None:
        key, sealed = key_of(message.space, message.id), self.sealed(message, record)
        if waiting := self._database.unwritten.messages.get(tuple(key.values())):
            waiting["record"] = sealed
            return
        row = {f"of_{name}": value for name, value in key.items()}
        self._unwritten.append(row | {"as_of": edited_at, "record": sealed})
        if len(self._unwritten) >= _HELD_AT_MOST:
            await self.flush()

    def sealed(self, message: Message, record: Record) -> bytes:
        return self._cipher.seal(
            record.packed(), _place(key_of(message.space, message.id).values())
        )

    async def flush(self) -> None:
        rows, self._unwritten = self._unwritten, []
        if rows:
            async with self._database.begin() as connection:
                await connection.execute(_WRITE, rows)

    async def rows_after(
        self, channel: Space, position: int, limit: int, since: datetime | None = None
    ) -> Sequence[Row]:
        """For `entries` and `stored_messages`."""
        query = _in_order(channel).where(messages.c.position > position)
        query = query.where(messages.c.sent_at >= since) if since else query
        return await self._database.rows(query.limit(limit))

    async def position_before(self, channel: Space, count: int) -> int | None:
        """That of the message before the channel's latest so many. None if it has no more."""
        query = sa.select(messages.c.position).where(in_channel(messages, channel))
        query = query.order_by(messages.c.position.desc()).offset(count).limit(1)
        return next((row.position for row in await self._database.rows(query)), None)

    async def rows_at(self, server: Server, positions: Collection[int]) -> list[Row]:
        """In order."""
        found: list[Row] = []
        for run in in_runs(sorted(positions)):
            query = sa.select(messages).where(messages.c.position.in_(run))
            # The server is checked here, or SQLite would search by it and not by the key.
            rows = await self._database.rows(query.order_by(messages.c.position))
            found += [row for row in rows if (row.platform, row.server) == server]
        return found

    async def rows_around_unread(self, channel: Space, before: int | None, limit: int) -> list[Row]:
        """The latest message before that position that has no record, and those before it."""
        unread = sa.select(messages.c.position).where(in_channel(messages, channel))
        unread = unread.where(messages.c.record.is_(None)).order_by(messages.c.position.desc())
        unread = unread if before is None else unread.where(messages.c.position < before)
        if not (last := await self._database.rows(unread.limit(1))):
            return []
        query = sa.select(messages).where(in_channel(messages, channel))
        query = query.where(messages.c.position <= last[0].position)
        rows = await self._database.rows(query.order_by(messages.c.position.desc()).limit(limit))
        return list(reversed(rows))

    async def latest(
        self, space: Space, limit: int, reader: int | None, period: Period | None = None
    ) -> list[StoredMessage]:
        """Of a thread, or of a channel with its threads. Oldest first."""
        here = in_space(messages, space)
        if space.thread:
            here |= in_channel(messages, space) & (messages.c.message_id == space.thread)
        if period:
            here &= (messages.c.sent_at >= period.start) & (messages.c.sent_at < period.end)
        query = sa.select(messages).where(here).order_by(messages.c.position.desc()).limit(limit)
        rows = reversed(await self._database.rows(query))
        found = (await asyncio.to_thread(self.stored_messages, rows, reader)).values()
        return sorted(found, key=lambda line: line.message.time)

    async def channels(self, server: Server, with_unread: bool = False) -> list[Space]:
        """The one spoken in last comes first."""
        query = sa.select(messages.c.channel).where(in_server(messages, server))
        query = query.where(messages.c.record.is_(None)) if with_unread else query
        query = query.group_by(messages.c.channel).order_by(sa.func.max(messages.c.position).desc())
        return [Space(*server, row.channel) for row in await self._database.rows(query)]

    async def clear(self, channel: Space) -> None:
        await self._database.run(
            messages.update().where(in_channel(messages, channel)).values(record=None)
        )

    def entries(self, rows: Iterable[Row], reader: int | None) -> list[Entry]:
        """Any thread may call it. A message with no record by `reader` gets one of its keywords."""

        def entry(row: Row) -> Entry:
            # By place, since a name takes several times as long, for each of a million rows.
            position, platform, server, channel, key, thread, time, _, author_id, _, sealed = row
            record = self._record(sealed, (platform, server, channel, key), reader)
            record = record or record_of(from_row(row, self._cipher))
            return Entry(position, key, thread, time, author_id, record)

        return self._database.readable(rows, entry)

    def stored_messages(self, rows: Iterable[Row], reader: int | None) -> dict[int, StoredMessage]:
        """By position."""

        def line(row: Row) -> tuple[int, StoredMessage]:
            message = from_row(row, self._cipher)
            record = self._record(row.record, key_of(message.space, message.id).values(), reader)
            return row.position, StoredMessage(message, record or record_of(message))

        return dict(self._database.readable(rows, line))

    def _record(
        self, sealed: bytes | None, key: Iterable[str], reader: int | None
    ) -> Record | None:
        if sealed is None:
            return None
        record = Record.unpacked(self._cipher.unseal(sealed, _place(key)))
        return record if reader in (None, record.reader) else None


def _place(key: Iterable[str]) -> bytes:
    return place_of("record", *key)


def _in_order(channel: Space) -> sa.Select[Any]:
    return sa.select(messages).where(in_channel(messages, channel)).order_by(messages.c.position)
