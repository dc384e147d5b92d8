"""Notes and reminders. Each is a copy of the message that asked, and outlasts retention.

A row remembers its last change and the request that made it, so that the change can be undone. A
dropped row is hidden until that is no longer possible, and is then deleted. So is a reminder
that is over, and one that was never given a time.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Message, Server, Space
from core.reminders.notes import SCHEDULED, UNDO_LASTS, Note, State
from storage.database import Database, Row
from storage.message_rows import body_of, from_row, to_row
from storage.note_details import packed, unpacked
from storage.schema import in_server, is_message, messages, notes

_ADDED, _MOVED, _DROPPED = "added", "moved", "dropped"
_UNTIMED, _POSTED, _OVER = "untimed", "posted", "over"
_STATES = {_UNTIMED: State.UNTIMED, _OVER: State.OVER}
_IS_HELD = notes.c.change.not_in([_DROPPED, *_STATES])
_NO_CHANGE = {"change": "", "changed_by": "", "changed_at": None, "due_before": None}


class NoteRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, note: Note, now: datetime, asked: Message | None = None) -> bool:
        """False if its message has been deleted. `asked` is a later one that completed it."""
        message, change = note.message, _UNTIMED if note.state is State.UNTIMED else _ADDED
        row = self._row(note) | _change(change, asked or message, now)
        stored = sa.select(messages.c.position).where(
            is_message(messages, message.space, message.id)
        )
        async with self._database.begin() as connection:
            if await connection.scalar(stored) is None and not message.id.startswith(SCHEDULED):
                return False
            # After a crash, the same request may be answered again.
            await connection.execute(notes.delete().where(_is(note)))
            await connection.execute(
                notes.insert(), row | {"due_at": note.due_at, "number": note.number}
            )
        return True

    async def move(self, note: Note, due_at: datetime, asked: Message, now: datetime) -> bool:
        """False if it is gone, or is being posted."""
        change = _change(_ADDED if note.state is State.OVER else _MOVED, asked, now)
        values = {"due_at": due_at, "due_before": note.due_at, **change}
        return await self._update(_is_live(note) & notes.c.sending_at.is_(None), values)

    async def hide(self, note: Note, asked: Message, now: datetime) -> bool:
        """Drop it in a way that can be undone. False if it is gone."""
        return await self._update(_is_live(note), _change(_DROPPED, asked, now))

    async def undo(self, space: Space, person_id: str, now: datetime, request_id: str = "") -> bool:
        """What that request of theirs changed, or else their latest in that channel."""
        theirs = in_server(notes, space.home) & (notes.c.author_id == person_id)
        theirs &= notes.c.changed_at > now - UNDO_LASTS
        theirs &= notes.c.change.in_([_ADDED, _MOVED, _DROPPED])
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

    async def of(self, server: Server, person_id: str, only_held: bool = True) -> list[Note]:
        """Oldest first."""
        theirs = in_server(notes, server) & (notes.c.author_id == person_id)
        return await self._read(theirs & _IS_HELD if only_held else theirs)

    async def reminders(self, server: Server) -> list[Note]:
        return await self._read(in_server(notes, server) & notes.c.due_at.is_not(None) & _IS_HELD)

    async def asked_in(self, space: Space, message_id: str) -> list[Note]:
        return await self._read(is_message(notes, space, message_id))

    async def as_it_is(self, note: Note) -> Note | None:
        return next(iter(await self._read(_is(note))), None)

    async def revise(self, note: Note) -> None:
        await self._update(_is(note), {"body": self._row(note)["body"], "due_at": note.due_at})

    async def end_sending(self, note: Note, next_due: datetime | None, now: datetime) -> None:
        change = {"change": _POSTED if next_due else _OVER, "changed_at": now, "sending_at": None}
        await self._update(
            _is_live(note), _NO_CHANGE | change | {"due_at": next_due or note.due_at}
        )

    async def drop_those_for(self, server: Server, person_id: str) -> None:
        """Other members' reminders that name them, hidden ones too."""
        rows = await self._database.rows(sa.select(notes).where(in_server(notes, server)))
        every = self._database.readable(rows, self._note)
        await self.drop([n for n in every if n.details.whom and n.details.whom.id == person_id])

    async def begin_sending(self, note: Note, now: datetime) -> bool:
        """False if it is gone or moved, or another has begun since it was read."""
        unchanged = notes.c.sending_at.is_not_distinct_from(note.sending_at)
        unchanged &= notes.c.due_at == note.due_at
        return await self._update(_is(note) & _IS_HELD & unchanged, {"sending_at": now})

    async def drop(self, dropped: Sequence[Note]) -> None:
        await self._database.run(*(notes.delete().where(_is(note)) for note in dropped))

    async def _update(self, rows: sa.ColumnElement[bool], values: dict[str, Any]) -> bool:
        async with self._database.begin() as connection:
            done = await connection.execute(notes.update().where(rows).values(values))
            return bool(done.rowcount)

    async def _read(self, rows: sa.ColumnElement[bool]) -> list[Note]:
        query = sa.select(notes).where(rows, notes.c.change != _DROPPED)
        query = query.order_by(notes.c.sent_at, notes.c.message_id, notes.c.number)
        return self._database.readable(await self._database.rows(query), self._note)

    def _row(self, note: Note) -> dict[str, Any]:
        return to_row(note.message, self._database.cipher, details=packed(note.details))

    def _note(self, row: Row) -> Note:
        cipher = self._database.cipher
        return Note(
            from_row(row, cipher),
            row.due_at,
            row.sending_at,
            row.number,
            unpacked(body_of(row, cipher).get("details")),
            _STATES.get(row.change, State.HELD),
            row.changed_at,
            row.changed_at if row.change in (_POSTED, _OVER) else None,
        )


def past_undoing(now: datetime) -> sa.ColumnElement[bool]:
    """The hidden rows that may now be deleted."""
    return ~_IS_HELD & (notes.c.changed_at <= now - UNDO_LASTS)


def _change(kind: str, asked: Message, now: datetime) -> dict[str, Any]:
    return {"change": kind, "changed_by": _key(asked.space, asked.id), "changed_at": now}


def _key(space: Space, message_id: str) -> str:
    return f"{space.channel} {message_id}"


def _is(note: Note) -> Any:
    return is_message(notes, note.message.space, note.message.id) & (notes.c.number == note.number)


def _is_live(note: Note) -> Any:
    return _is(note) & (notes.c.change != _DROPPED)
