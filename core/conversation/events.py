"""The events that every platform and log file is translated into."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple


class Visibility(StrEnum):
    PUBLIC = "public"
    PRIVATE = "private"
    DM = "dm"


@dataclass(frozen=True, slots=True)
class Person:
    """A member of a room. Two people are equal when their ids are, whatever their names."""

    id: str
    name: str = field(compare=False)
    is_bot: bool = field(default=False, compare=False)
    relay: str | None = field(default=None, compare=False)
    """The allowed bridge or webhook that posts for this person, if one does."""
    roles: tuple[str, ...] = field(default=(), compare=False)
    """The ids of their roles when they wrote. They are not stored."""


def id_behind(bridge: str, name: str) -> str:
    """The id of somebody for whom a bridge or a webhook posts. Only their name tells them apart."""
    # A database takes neither a NUL nor half of a surrogate pair as text.
    return f"{bridge}:{name}".encode(errors="backslashreplace").decode().replace("\0", "\\0")


class Server(NamedTuple):
    """A Discord server or a Slack workspace. Discord's DMs are in one whose id is empty."""

    platform: str
    server: str


@dataclass(frozen=True, slots=True)
class Space:
    """A channel, or one thread in it. Everything stored is keyed by one."""

    platform: str
    server: str
    channel: str
    thread: str = ""

    @property
    def home(self) -> Server:
        return Server(self.platform, self.server)

    @property
    def parent(self) -> "Space":
        """The channel itself. Message ids are unique within it, threads included."""
        return self.thread_from("") if self.thread else self

    def thread_from(self, message_id: str) -> "Space":
        """The thread that a message of this channel opens, or would."""
        return Space(self.platform, self.server, self.channel, message_id)

    def holds(self, other: "Space") -> bool:
        return self in (other, other.parent)


@dataclass(frozen=True, slots=True)
class Content:
    """The part of a message that an edit can change."""

    text: str
    """Markdown, with each platform mention written as `@name`."""
    tagged: tuple[Person, ...] = ()
    """People that the platform's own syntax mentions, outside code and quotes."""
    embeds: tuple[str, ...] = ()
    """The text of link previews, cards and forwards. The author did not write it."""
    attachments: tuple[str, ...] = ()
    """File names. The files are never fetched."""

    @property
    def full_text(self) -> str:
        """Everything that a reader sees, as one string."""
        files = (f"[attachment: {name}]" for name in self.attachments)
        return "\n".join(part for part in (self.text, *self.embeds, *files) if part)


@dataclass(frozen=True, slots=True)
class Message:
    space: Space
    id: str
    time: datetime
    author: Person
    content: Content
    visibility: Visibility = Visibility.PUBLIC
    reply_to: str | None = None
    """The id of the message that this is a native reply to."""
    reply_to_author: Person | None = None
    title: str = ""
    """The title of the forum post or thread that holds the message."""
    addressees: tuple[Person, ...] = ()
    """Whom it explicitly addresses. Adapters leave this to `addressing.address`."""
    in_private_thread: bool = False
    """Not everybody in its channel can see it."""

    @property
    def text(self) -> str:
        return self.content.text

    @property
    def own_thread(self) -> Space:
        """The thread that it is in, or else the one that it opens, or would."""
        return self.space if self.space.thread else self.space.thread_from(self.id)


@dataclass(frozen=True, slots=True)
class Edit:
    space: Space
    id: str
    time: datetime
    content: Content


@dataclass(frozen=True, slots=True)
class Deletion:
    space: Space
    id: str
    time: datetime


@dataclass(frozen=True, slots=True)
class Purge:
    """A whole thread, or a channel with its threads, was deleted."""

    space: Space
    time: datetime


@dataclass(frozen=True, slots=True)
class Reaction:
    space: Space
    id: str
    """The message reacted to."""
    time: datetime
    person: Person
    emoji: str
    """The character, or its name where the platform gives one: "👀" or "eyes"."""


@dataclass(frozen=True, slots=True)
class Relabelling:
    """A thread's title or a forum post's tags changed."""

    space: Space
    time: datetime
    title: str
    tags: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Repinning:
    """Something was pinned or unpinned there."""

    space: Space
    time: datetime


MessageEvent = Message | Edit | Deletion
Event = MessageEvent | Purge | Reaction | Relabelling | Repinning
