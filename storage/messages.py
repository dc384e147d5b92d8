"""The repository of messages."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Message, Server, Space
from storage.database import Database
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
    open_questions,
)

# These run for every message, so they are built once.
_INSERT = messages.insert()
_SEEN = sa.union_all(
    *(
        sa.select(table.c.message_id).where(*(table.c[k] == sa.bindparam(k) for k in MESSAGE_KEY))
        for table in (messages, deletions)
    )
)


class MessageRepository:
    """Callers take turns within a channel. The unique key is the backstop."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._engine = database.engine
        self._cipher = database.cipher

    async def add(self, message: Message) -> bool:
        """False if the message was delivered before, or has been deleted."""
        async with self._engine.begin() as connection:
            if (await connection.execute(_SEEN, key_of(message.space, message.id))).first():
                return False
            await connection.execute(_INSERT, to_row(message, self._cipher))
        return True

    async def get(self, space: Space, message_id: str) -> Message | None:
        """Look in the space's whole channel."""
        found = await self._read(sa.select(messages).where(is_message(messages, space, message_id)))
        return found[0] if found else None

    async def latest(self, space: Space, limit: int) -> list[Message]:
        """Oldest first. For a thread, its opening message comes before the latest `limit`."""
        here = sa.select(messages).where(in_channel(messages, space))
        here = here.where(messages.c.thread == space.thread)
        found = (await self._read(here.order_by(messages.c.position.desc()).limit(limit)))[::-1]
        if not space.thread:
            return found
        root = await self.get(space, space.thread)
        opening = [root] if root else await self._read(here.order_by(messages.c.position).limit(1))
        return opening + [message for message in found if message not in opening]

    async def revise(self, message: Message, edited_at: datetime) -> bool:
        """False if a later edit has been applied already."""
        statement = (
            messages.update()
            .where(is_message(messages, message.space, message.id))
            .where(messages.c.edited_at.is_(None) | (messages.c.edited_at <= edited_at))
            .values(body=to_row(message, self._cipher)["body"], edited_at=edited_at)
        )
        async with self._engine.begin() as connection:
            return bool((await connection.execute(statement)).rowcount)

    async def delete(self, space: Space, message_id: str, now: datetime) -> None:
        async with self._engine.begin() as connection:
            for table in (messages, decisions, open_questions, deletions):
                await connection.execute(table.delete().where(is_message(table, space, message_id)))
            mark = deletions.insert().values(**key_of(space, message_id), deleted_at=now)
            await connection.execute(mark)

    async def purge(self, space: Space) -> None:
        async with self._engine.begin() as connection:
            for table in (messages, decisions, open_questions):
                await connection.execute(table.delete().where(in_space(table, space)))

    async def by(self, server: Server, author_id: str) -> list[Message]:
        theirs = in_server(messages, server) & (messages.c.author_id == author_id)
        return await self._read(sa.select(messages).where(theirs).order_by(messages.c.position))

    async def _read(self, query: sa.Select[Any]) -> list[Message]:
        rows = await self._database.rows(query)
        return self._database.readable(rows, lambda row: from_row(row, self._cipher))
