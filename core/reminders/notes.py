"""A member's notes and reminders, and the changes that a reply can make to them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from core.conversation.events import Message

MOST_NOTES = 20
MOST_REMINDERS = 10
"""These two are for each member of a server."""
LONGEST_NOTE = 300
"""In characters."""
FURTHEST = timedelta(days=366)
UNDO_LASTS = timedelta(days=1)


@dataclass(frozen=True)
class Note:
    message: Message
    """The message that asked for it, with the note's own words as its text."""
    due_at: datetime | None = None
    """Set for a reminder."""
    sending_at: datetime | None = None
    number: int = 0
    """One message may ask for several."""

    @property
    def text(self) -> str:
        return self.message.text


@dataclass(frozen=True)
class Add:
    text: str
    due_at: datetime | None = None


@dataclass(frozen=True)
class Move:
    note: Note
    due_at: datetime


@dataclass(frozen=True)
class Drop:
    note: Note


@dataclass(frozen=True)
class UndoLast:
    pass


Action = Add | Move | Drop | UndoLast
"""Drafting only plans these. They are carried out once the reply has passed its last check."""
