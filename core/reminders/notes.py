"""A member's notes and reminders, and the changes that a reply can make to them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from core.conversation.events import Message, Person
from core.reminders.moments import Moment
from core.reminders.repeats import Repeat

MOST_NOTES = 20
MOST_REMINDERS = 10
"""These two are for each member of a server."""
LONGEST_NOTE = 300
"""In characters."""
FURTHEST = timedelta(days=366)
UNDO_LASTS = timedelta(days=1)
JUST_NOW, JUST_POSTED = timedelta(minutes=15), timedelta(hours=3)
SCHEDULED = "scheduled-"
"""It opens the id of a request that stands on no platform: the scheduler or a command made it."""


def id_of_the_request(message_id: str) -> str:
    """For one try at a standing request, that of the message which set it up."""
    is_a_try = message_id.startswith(SCHEDULED)
    return message_id.removeprefix(SCHEDULED).partition("/")[0] if is_a_try else message_id


class State(Enum):
    HELD = auto()
    UNTIMED = auto()
    """The bot has asked when it is for."""
    OVER = auto()
    """It has been posted for the last time, and is kept for a day so that it can be snoozed."""


@dataclass(frozen=True)
class Details:
    request: str = ""
    """The words that asked for it. An edit is compared with them."""
    language: str = ""
    zone: str = ""
    """That in which they were read."""
    is_by_the_clock: bool = False
    """They named an hour and no zone, so the zone was taken for granted."""
    repeat: Repeat | None = None
    whom: Person | None = None
    """The member whom it is for, if that is not its owner."""
    is_for_the_channel: bool = False
    """A reminder that pings nobody, or a note that anybody there may be answered from."""
    is_a_request: bool = False
    """The bot answers it each time, and does not just repeat it."""
    about: str = ""
    """The id of the message that it points at."""
    choices: tuple[Moment, ...] = ()
    """While it is untimed, the readings that were offered."""
    moves: str = ""
    """While it is untimed, the `key` of the reminder that it would move."""


@dataclass(frozen=True)
class Note:
    message: Message
    """The message that asked for it, with the note's own words as its text."""
    due_at: datetime | None = None
    """Set for a reminder."""
    sending_at: datetime | None = None
    number: int = 0
    """One message may ask for several."""
    details: Details = Details()
    state: State = State.HELD
    changed_at: datetime | None = None
    posted_at: datetime | None = None
    """Set if the last thing that happened to it was to be posted."""

    @property
    def text(self) -> str:
        return self.message.text

    @property
    def key(self) -> str:
        return f"{self.message.space.channel} {self.message.id} {self.number}"

    @property
    def touched_at(self) -> datetime:
        return self.changed_at or self.message.time


@dataclass(frozen=True)
class Add:
    text: str
    due_at: datetime | None = None
    details: Details = Details()


@dataclass(frozen=True)
class AskWhen:
    text: str
    details: Details


@dataclass(frozen=True)
class GiveTime:
    """The answer to an `AskWhen`."""

    untimed: Note
    moment: Moment


@dataclass(frozen=True)
class Move:
    note: Note
    due_at: datetime


@dataclass(frozen=True)
class Drop:
    note: Note
    is_replaced: bool = False
    """What is added beside it takes its place, and has the receipt."""


@dataclass(frozen=True)
class SetZone:
    zone: str


@dataclass(frozen=True)
class UndoLast:
    pass


Action = Add | AskWhen | GiveTime | Move | Drop | SetZone | UndoLast
"""Drafting only plans these. They are carried out once the reply has passed its last check."""
