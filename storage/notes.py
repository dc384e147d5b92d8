"""Notes and reminders. Each is a copy of the message that asked, and outlasts retention."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Message, Server, Space
from storage.database import Database, Row
from storage.message_rows import from_row, to_row
from storage.schema import in_server, is_message, messages, notes


@dataclass(frozen=True)
class Note:
    message: Message
    due_at: datetime | None = None
    """Set for a reminder."""
    sending_at: datetime | None = None


class NoteRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, note: Note) -> None:
        """Nothing is kept if its message has been deleted."""
        message = note.message
        row = to_row(message, self._database.cipher) | {"due_at": note.due_at}
        stored = sa.select(messages.c.position).where(
            is_message(messages, message.space, message.id)
        )
        async with self._database.begin() as connection:
            if await connection.scalar(stored) is not None:
                await connection.execute(self._database.insert(notes).on_conflict_do_nothing(), row)

    async def of(self, server: Server, person_id: str) -> list[Note]:
        """Oldest first."""
        return await self._read(in_server(notes, server) & (notes.c.author_id == person_id))

    async def reminders(self, server: Server) -> list[Note]:
        return await self._read(in_server(notes, server) & notes.c.due_at.is_not(None))

    async def get(self, space: Space, message_id: str) -> Note | None:
        return next(iter(await self._read(is_message(notes, space, message_id))), None)

    async def revise(self, note: Note) -> None:
        body = to_row(note.message, self._database.cipher)["body"]
        change = notes.update().where(_is(note.message)).values(body=body, due_at=note.due_at)
        await self._database.run(change)

    async def begin_sending(self, note: Note, now: datetime) -> bool:
        """False if it is gone, or another has begun since it was read."""
        unchanged = notes.c.sending_at.is_not_distinct_from(note.sending_at)
        mark = notes.update().where(_is(note.message), unchanged).values(sending_at=now)
        async with self._database.begin() as connection:
            return bool((await connection.execute(mark)).rowcount)

    async def drop(self, dropped: Sequence[Note]) -> None:
        await self._database.run(*(notes.delete().where(_is(note.message)) for note in dropped))

    async def _read(self, rows: sa.ColumnElement[bool]) -> list[Note]:
        def note(row: Row) -> Note:
            return Note(from_row(row, self._database.cipher), row.due_at, row.sending_at)

        query = sa.select(notes).where(rows).order_by(notes.c.sent_at, notes.c.message_id)
        return self._database.readable(await self._database.rows(query), note)


def _is(message: Message) -> Any:
    return is_message(notes, message.space, message.id)
