"""The repository of messages."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby, product
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Message, Person, Server, Space
from core.evidence import Post
from storage.database import Database, Row
from storage.derived import among, drop_reviews, in_runs, withdraw_notices
from storage.message_rows import from_row, to_row
from storage.schema import (
    MESSAGE_KEY,
    decisions,
    deletions,
    in_channel,
    in_server,
    in_space,
    is_message,
    key_of,
    messages,
    notes,
    open_questions,
    reviews,
)

_KEY = [messages.c[name] for name in MESSAGE_KEY]
# Spelt out, because SQLAlchemy leaves the names of tables out of a RETURNING clause.
_WAS_DELETED = sa.literal_column(
    "EXISTS (SELECT 1 FROM deletions WHERE "
    + " AND ".join(f"deletions.{name} = messages.{name}" for name in MESSAGE_KEY)
    + ")",
    sa.Boolean,
)
_CAUGHT_UP_AGAIN = timedelta(minutes=5)
"""A catch-up starts a little before the last message that was heard."""
_SPACES_AT_ONCE = 16


@cache
def _latest(count: int) -> sa.Executable:
    def of_space(n: int) -> sa.Select[Any]:
        here = (messages.c[f.name] == sa.bindparam(f"{f.name}_{n}") for f in fields(Space))
        rows = sa.select(messages, sa.literal_column(str(n)).label("asked")).where(*here)
        limit = sa.bindparam(f"limit_{n}", type_=sa.Integer)
        return sa.select(rows.order_by(messages.c.position.desc()).limit(limit).subquery())

    return sa.union_all(*map(of_space, range(count)))


def _reset_mark(space: Space) -> str:
    """In `deletions`, this id stands for all that was said in the space until then."""
    return f"*{space.thread}"


class MessageRepository:
    """Callers take turns within a channel. The unique key is the backstop."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cipher = database.cipher
        insert = database.insert(messages).on_conflict_do_nothing()
        self._insert = insert.returning(_WAS_DELETED, *_KEY)
        self._readings = database.batched(self._latest_of_all, _SPACES_AT_ONCE)
        self._additions = database.batched(self._add_all)

    async def expect(self, upcoming: Sequence[Message]) -> None:
        """In a scratch database, one look now lets them all be stored with no trip of their own."""
        if self._database.is_durable:
            return
        keys = {tuple(key_of(message.space, message.id).values()) for message in upcoming}
        by_server = groupby(sorted(keys), lambda key: Server(*key[:2]))
        async with self._database.begin() as connection:
            for server, own in by_server:
                for run, table in product(
                    in_runs([(key[2], key[3]) for key in own]), (messages, deletions)
                ):
                    held = sa.select(*(table.c[name] for name in MESSAGE_KEY))
                    found = await connection.execute(held.where(among(table, server, run)))
                    keys.difference_update(map(tuple, found))
            self._database.unwritten.known_to_be_new = keys

    async def add(self, message: Message) -> bool:
        """False if the message was delivered before, or has been deleted."""
        row, unwritten = to_row(message, self._cipher), self._database.unwritten
        if (key := tuple(row[name] for name in MESSAGE_KEY)) not in unwritten.known_to_be_new:
            return await self._additions.submit(row, message.space.home)
        unwritten.known_to_be_new.remove(key)
        unwritten.messages[key] = row | {"record": None}
        return True

    async def add_earlier(self, space: Space, earlier: Sequence[Message]) -> int:
        """Put a space's history in its place, before what was heard later. Returns how many are
        new.

        What was deleted stays out, and so does all from before a reset.
        """
        resets = [_reset_mark(space), _reset_mark(space.parent)]
        self._database.unwritten.known_to_be_new.clear()
        async with self._database.begin() as connection:
            ids = [message.id for message in earlier]
            marks = sa.select(deletions).where(in_channel(deletions, space))
            marks = marks.where(deletions.c.message_id.in_([*ids, *resets]))
            gone = {row.message_id: row.deleted_at for row in await connection.execute(marks)}
            held = sa.select(messages.c.message_id).where(in_channel(messages, space))
            known = {*gone, *await connection.scalars(held.where(messages.c.message_id.in_(ids)))}
            rows = [
                to_row(message, self._cipher)
                for message in earlier
                if message.id not in known
                and all(message.time > gone[mark] for mark in resets if mark in gone)
            ]
            if not (count := len(rows)):
                return 0
            # Order is by arrival, so the later ones are stored again, after these.
            later = in_channel(messages, space) & (messages.c.thread == space.thread)
            later &= messages.c.sent_at > min(row["sent_at"] for row in rows)
            columns = (column for column in messages.c if column.name != "position")
            moved = sa.select(*columns).where(later).order_by(messages.c.position)
            every: list[dict[str, Any]] = [
                row | {"edited_at": None, "record": None} for row in rows
            ]
            every += map(dict, (await connection.execute(moved)).mappings())
            await connection.execute(messages.delete().where(later))
            await connection.execute(messages.insert(), sorted(every, key=lambda r: r["sent_at"]))
        return count

    async def get(self, space: Space, message_id: str) -> Message | None:
        """Look in the space's whole channel."""
        found = await self._read(sa.select(messages).where(is_message(messages, space, message_id)))
        return found[0] if found else None

    async def get_all(self, posts: Sequence[Post]) -> dict[Post, Message]:
        """Those that are still stored. All are of one server."""
        found: dict[tuple[str, str], Message] = {}
        for run in in_runs([(post.space.channel, post.id) for post in posts]):
            query = sa.select(messages).where(among(messages, posts[0].space.home, run))
            found |= {(m.space.channel, m.id): m for m in await self._read(query)}
        return {
            post: found[key] for post in posts if (key := (post.space.channel, post.id)) in found
        }

    async def latest(self, space: Space, limit: int) -> list[Message]:
        """Oldest first. For a thread, its opening message comes before the latest `limit`."""
        found = await self._readings.submit((space, limit), space.home)
        if not space.thread:
            return found
        root = await self.get(space, space.thread)
        first = sa.select(messages).where(in_space(messages, space)).order_by(messages.c.position)
        opening = [root] if root else await self._read(first.limit(1))
        return opening + [message for message in found if message not in opening]

    async def revise(self, message: Message, edited_at: datetime) -> bool:
        """False if a later edit has been applied already."""
        statement = (
            messages.update()
            .where(is_message(messages, message.space, message.id))
            .where(messages.c.edited_at.is_(None) | (messages.c.edited_at <= edited_at))
            .values(body=to_row(message, self._cipher)["body"], edited_at=edited_at, record=None)
        )
        async with self._database.begin() as connection:
            return bool((await connection.execute(statement)).rowcount)

    async def delete(self, space: Space, message_id: str, now: datetime) -> None:
        self._database.unwritten.known_to_be_new.discard(tuple(key_of(space, message_id).values()))
        async with self._database.begin() as connection:
            for table in (messages, decisions, open_questions, notes, deletions):
                await connection.execute(table.delete().where(is_message(table, space, message_id)))
            await drop_reviews(connection, is_message(reviews, space, message_id))
            mark = deletions.insert().values(**key_of(space, message_id), deleted_at=now)
            await connection.execute(mark)

    async def purge(self, space: Space, now: datetime) -> None:
        latest = sa.select(*_KEY, messages.c.sent_at).where(
            in_space(messages, space), messages.c.sent_at > now - _CAUGHT_UP_AGAIN
        )
        await self._database.run(
            deletions.delete().where(is_message(deletions, space, _reset_mark(space))),
            deletions.insert().values(**key_of(space, _reset_mark(space)), deleted_at=now),
            deletions.insert().from_select([*MESSAGE_KEY, "deleted_at"], latest),
            withdraw_notices(in_space(reviews, space)),
            *(
                t.delete().where(in_space(t, space))
                for t in (messages, decisions, open_questions, notes, reviews)
            ),
        )

    async def spaces_since(self, server: Server, time: datetime, limit: int) -> list[Space]:
        """Where something was said, the latest first."""
        place = (messages.c.channel, messages.c.thread)
        query = sa.select(*place).where(in_server(messages, server), messages.c.sent_at > time)
        query = query.group_by(*place).order_by(sa.func.max(messages.c.sent_at).desc()).limit(limit)
        return [Space(*server, *row) for row in await self._database.rows(query)]

    async def channels(self, server: Server) -> list[Space]:
        """Those with a stored message. It leaps from one to the next, however many they hold."""
        least = sa.select(sa.func.min(messages.c.channel).label("id")).where(
            in_server(messages, server)
        )
        found = least.cte(recursive=True)
        later = least.where(messages.c.channel > found.c.id).correlate(found).scalar_subquery()
        found = found.union_all(sa.select(later).where(found.c.id.is_not(None)))
        rows = await self._database.rows(sa.select(found.c.id).where(found.c.id.is_not(None)))
        return [Space(*server, row.id) for row in rows]

    async def latest_time(self, server: Server) -> datetime | None:
        query = sa.select(messages.c.sent_at).where(in_server(messages, server))
        rows = await self._database.rows(query.order_by(messages.c.sent_at.desc()).limit(1))
        return rows[0].sent_at if rows else None

    async def posts_before(self, space: Space, time: datetime, limit: int) -> list[Post]:
        """The latest that were said in just this space before then, less their authors' names."""
        query = sa.select(messages.c.message_id, messages.c.author_id, messages.c.sent_at).where(
            in_channel(messages, space),
            messages.c.thread == space.thread,
            messages.c.sent_at < time,
        )
        rows = await self._database.rows(query.order_by(messages.c.sent_at.desc()).limit(limit))
        return [Post(space, key, Person(author, ""), sent_at) for key, author, sent_at in rows]

    async def ids_since(self, channel: Space, time: datetime) -> set[str]:
        """In the channel and its threads."""
        query = sa.select(messages.c.message_id).where(
            in_space(messages, channel), messages.c.sent_at > time
        )
        return {row.message_id for row in await self._database.rows(query)}

    async def by(self, server: Server, author_id: str) -> list[Message]:
        theirs = in_server(messages, server) & (messages.c.author_id == author_id)
        return await self._read(sa.select(messages).where(theirs).order_by(messages.c.position))

    async def _read(self, query: sa.Select[Any]) -> list[Message]:
        return self._readable(await self._database.rows(query))

    async def _latest_of_all(self, wanted: Sequence[tuple[Space, int]]) -> list[list[Message]]:
        """After a start every channel is read at once, so they share a query."""
        values = {
            f"{name}_{n}": value
            for n, (space, limit) in enumerate(wanted)
            for name, value in (asdict(space) | {"limit": limit}).items()
        }
        async with self._database.begin() as connection:
            rows = sorted(
                await connection.execute(_latest(len(wanted)), values), key=lambda row: row.position
            )
        return [self._readable([row for row in rows if row.asked == n]) for n in range(len(wanted))]

    def _readable(self, rows: Sequence[Row]) -> list[Message]:
        return self._database.readable(rows, lambda row: from_row(row, self._cipher))

    async def _add_all(self, rows: Sequence[dict[str, Any]]) -> list[bool]:
        """One statement as a rule, since each costs several trips to the driver's thread."""
        keys = [tuple(row[name] for name in MESSAGE_KEY) for row in rows]
        async with self._database.begin() as connection:
            inserted = (await connection.execute(self._insert, rows)).all()
            if deleted := [tuple(key) for was_deleted, *key in inserted if was_deleted]:
                await connection.execute(messages.delete().where(sa.tuple_(*_KEY).in_(deleted)))
        added = {tuple(key) for was_deleted, *key in inserted if not was_deleted}
        return [key in added for key in keys]
