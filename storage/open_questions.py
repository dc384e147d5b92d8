"""The questions that neither a person nor the bot has answered. The text stays in `messages`."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa
from cachetools import LRUCache

from core.conversation.events import Message, Server, Space
from storage.database import Database
from storage.derived import among, in_runs
from storage.message_rows import from_row
from storage.schema import (
    MESSAGE_KEY,
    in_channel,
    in_server,
    is_message,
    messages,
    open_questions,
    same_message,
)


class OpenQuestionRepository:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._askers: LRUCache[Server, dict[str, dict[str, str]]] = LRUCache(5000)

    async def add(self, question: Message, now: datetime) -> bool:
        """False if it is listed already, or has been deleted."""
        # Selected from the message's own row, so that it cannot outlive a deletion.
        columns = [*MESSAGE_KEY, "thread"]
        row = sa.select(*(messages.c[c] for c in columns), sa.literal(now, messages.c.sent_at.type))
        row = row.where(is_message(messages, question.space, question.id))
        row = row.where(~sa.exists().where(same_message(open_questions)))
        async with self._database.begin() as connection:
            added = await connection.execute(
                open_questions.insert().from_select([*columns, "noted_at"], row)
            )
        if added.rowcount and (held := self._askers.get(question.space.home)) is not None:
            held.setdefault(question.space.channel, {})[question.id] = question.author.id
        return bool(added.rowcount)

    async def askers(self, space: Space) -> dict[str, str]:
        """The author of each open question in the channel, by its id. Every message asks this."""
        if (held := self._askers.get(space.home)) is None:
            query = sa.select(messages.c.channel, messages.c.message_id, messages.c.author_id)
            query = query.join(open_questions, same_message(open_questions))
            held = {}
            async with self._database.begin() as connection:
                for row in await connection.execute(
                    query.where(in_server(open_questions, space.home))
                ):
                    held.setdefault(row.channel, {})[row.message_id] = row.author_id
                self._askers[space.home] = held
        return held.get(space.channel, {})

    def evict(self, server: Server) -> None:
        self._askers.pop(server, None)

    async def close(self, space: Space, ids: Collection[str]) -> None:
        rows = in_channel(open_questions, space) & open_questions.c.message_id.in_(ids)
        async with self._database.begin() as connection:
            await connection.execute(open_questions.delete().where(rows))
        for key in ids:
            (self._askers.get(space.home) or {}).get(space.channel, {}).pop(key, None)

    async def latest(self, server: Server, limit: int) -> list[Message]:
        """With a join, SQLite would go through all the server's messages."""
        keys = sa.select(open_questions.c.channel, open_questions.c.message_id)
        keys = keys.where(in_server(open_questions, server))
        listed = await self._database.rows(
            keys.order_by(open_questions.c.noted_at.desc()).limit(limit)
        )
        found: list[Message] = []
        for run in in_runs([(channel, key) for channel, key in listed]):
            rows = await self._database.rows(
                sa.select(messages).where(among(messages, server, run))
            )
            found += self._database.readable(rows, lambda row: from_row(row, self._database.cipher))
        return sorted(found, key=lambda message: message.time, reverse=True)

    async def count_since(self, server: Server, time: datetime) -> int:
        query = sa.select(sa.func.count()).where(in_server(open_questions, server))
        return int((await self._database.rows(query.where(open_questions.c.noted_at > time)))[0][0])
