"""What the listener makes of one message. Plain data, so that the policy needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from core.conversation.events import Message, Person
from core.listening.purposes import Purposes

VECTOR_SIZE = 384
"""Of the sentence encoder that search uses."""


@dataclass(frozen=True, slots=True)
class Reading:
    conversation: str
    """The id of the message that opened the conversation to which this one belongs."""
    reply_to: str | None = None
    """None when it opens a conversation."""
    addressee: Person | None = None
    """None for the room."""
    confidence: float = 1.0
    """The chance that `addressee` is right."""

    links: Mapping[str, float] = field(default_factory=dict)
    """By message id, the chance that this replies to it. The rest is the chance of none."""
    addressees: Mapping[Person, float] = field(default_factory=dict)
    """The chance that it is for each person. The rest is the chance that it is for the room."""
    responders: Mapping[Person, float] = field(default_factory=dict)
    """The chance that each person replies to it. Several may."""
    wants_reply: float = 0.0

    company: frozenset[Person] = frozenset()
    """Others who are in its conversation, or have just been talking with its author."""
    wording: str = ""
    """The text in lower case, with no names."""
    hailed: Person | None = None
    """Somebody named as one names a listener, but with no mention: "hey bo what now"."""
    spoken_of: tuple[Person, ...] = ()
    """People that it talks about in the third person."""
    in_english: bool = True
    """False where the channel is mostly in another language."""
    language: str = "en"
    """The channel's commonest of late, as an ISO 639 code."""
    is_trusted: bool = True
    """False where the guesses have not been shown to be good enough in the channel's language."""
    purposes: Purposes = field(default_factory=dict)
    """What the line is for, by its own words."""
    vector: Any = field(default=None, compare=False, repr=False)
    """Its meaning, as a unit vector."""

    @property
    def for_room(self) -> float:
        return max(1 - sum(self.addressees.values()), 0.0)


@dataclass(frozen=True, slots=True)
class Heard:
    """What the listener remembers of a reading, for as long as the message is in its window."""

    id: str
    time: datetime
    author: Person
    conversation: str
    reply_to: str | None
    addressee: Person | None
    confidence: float
    vector: Any = field(default=None, compare=False, repr=False)
    """Its meaning, as a unit vector. Only `Listener.recall` gives it."""
    is_trusted: bool = True

    @classmethod
    def of(cls, message: Message, reading: Reading) -> "Heard":
        found = (reading.conversation, reading.reply_to, reading.addressee, reading.confidence)
        return cls(message.id, message.time, message.author, *found, is_trusted=reading.is_trusted)
