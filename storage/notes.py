"""Notes and reminders. Each is a copy of the message that asked, and outlasts retention.

A row remembers its last change and the request that made it, so that the change can be undone. A
dropped row is hidden until that is no longer possible, and is then deleted.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Message, Server, Space
from core.reminders.notes import UNDO_LASTS, Note
from storage.database import Database, Row
from storage.message_rows import from_row, to_row
from storage.schema import in_server, is_message, messages, notes

_ADDED, _MOVED, _DROPPED = "added", "moved", "dropped"
_NO_CHANGE = {"change": "", "changed_by": "", "changed_at": None, "due_before": None}


class NoteRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, note: Note, now: datetime) -> bool:
        """False if its message has been deleted."""
        message = note.message
        row = to_row(message, self._database.cipher) | _change(_ADDED, message, now)
        stored = sa.select(messages.c.position).where(
            is_message(messages, message.space, message.id)
        )
        async with self._database.begin() as connection:
            if await connection.scalar(stored) is None:
                return False
            # After a crash, the same request may be answered again.
            await connection.execute(notes.delete().where(_is(note)))
            await connection.execute(
                notes.insert(), row | {"due_at": note.due_at, "number": note.number}
            )
        return True

    async def move(self, note: Note, due_at: datetime, asked: Message, now: datetime) -> bool:
        """False if it is gone, or is being posted."""
        values = {"due_at": due_at, "due_before": note.due_at, **_change(_MOVED, asked, now)}
        return await self._update(_is_live(note) & notes.c.sending_at.is_(None), values)

    async def hide(self, note: Note, asked: Message, now: datetime) -> bool:
        """Drop it in a way that can be undone. False if it is gone."""
        return await self._update(_is_live(note), _change(_DROPPED, asked, now))

    async def undo(self, space: Space, person_id: str, now: datetime, request_id: str = "") -> bool:
        """What that request of theirs changed, or else their latest in that channel."""
        theirs = in_server(notes, space.home) & (notes.c.author_id == person_id)
        theirs &= notes.c.changed_at > now - UNDO_LASTS
        here = notes.c.changed_by.startswith(_key(space, ""), autoescape=True)
        latest = sa.select(notes.c.changed_by).where(theirs, here)
        async with self._database.begin() as connection:
            key = _key(space, request_id) if request_id else None
            key = key or await connection.scalar(latest.order_by(notes.c.changed_at.desc()))
            changed, count = theirs & (notes.c.changed_by == key), 0
            for step in (
                notes.delete().where(changed, notes.c.change == _ADDED),
                notes.update()
                .where(changed, notes.c.change == _MOVED)
                .values(due_at=notes.c.due_before),
                notes.update().where(changed).values(_NO_CHANGE),
            ):
                count += (await connection.execute(step)).rowcount
        return bool(count)

    async def of(self, server: Server, person_id: str) -> list[Note]:
        """Oldest first."""
        return await self._read(in_server(notes, server) & (notes.c.author_id == person_id))

    async def reminders(self, server: Server) -> list[Note]:
        return await self._read(in_server(notes, server) & notes.c.due_at.is_not(None))

    async def asked_in(self, space: Space, message_id: str) -> list[Note]:
        return await self._read(is_message(notes, space, message_id))

    async def revise(self, note: Note) -> None:
        body = to_row(note.message, self._database.cipher)["body"]
        await self._update(_is(note), {"body": body, "due_at": note.due_at})

    async def begin_sending(self, note: Note, now: datetime) -> bool:
        """False if it is gone or moved, or another has begun since it was read."""
        unchanged = notes.c.sending_at.is_not_distinct_from(note.sending_at)
        unchanged &= notes.c.due_at == note.due_at
        return await self._update(_is_live(note) & unchanged, {"sending_at": now})

    async def drop(self, dropped: Sequence[Note]) -> None:
        await self._database.run(*(notes.delete().where(_is(note)) for note in dropped))

    async def _update(self, rows: sa.ColumnElement[bool], values: dict[str, Any]) -> bool:
        async with self._database.begin() as connection:
            done = await connection.execute(notes.update().where(rows).values(values))
            return bool(done.rowcount)

    async def _read(self, rows: sa.ColumnElement[bool]) -> list[Note]:
        def note(row: Row) -> Note:
            message = from_row(row, self._database.cipher)
            return Note(message, row.due_at, row.sending_at, row.number)

        query = sa.select(notes).where(rows, notes.c.change != _DROPPED)
        query = query.order_by(notes.c.sent_at, notes.c.message_id, notes.c.number)
        return self._database.readable(await self._database.rows(query), note)


def past_undoing(now: datetime) -> sa.ColumnElement[bool]:
    """The dropped rows that may now be deleted."""
    return (notes.c.change == _DROPPED) & (notes.c.changed_at <= now - UNDO_LASTS)


def _change(kind: str, asked: Message, now: datetime) -> dict[str, Any]:
    return {"change": kind, "changed_by": _key(asked.space, asked.id), "changed_at": now}


def _key(space: Space, message_id: str) -> str:
    return f"{space.channel} {message_id}"


def _is(note: Note) -> Any:
    return is_message(notes, note.message.space, note.message.id) & (notes.c.number == note.number)


def _is_live(note: Note) -> Any:
    return _is(note) & (notes.c.change != _DROPPED)
