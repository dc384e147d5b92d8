"""What a reply is made from, and who may be shown it.

The rule is that everybody who can read a reply could already read its evidence. `may_see` decides
that for every kind of evidence, and refuses what it does not know.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from fnmatch import fnmatchcase

from core.conversation.events import Message, Person, Server, Space, Visibility


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    """Its path within its folder, or else the name of a file, a web page or a tool."""
    url: str = ""


@dataclass(frozen=True, slots=True)
class Post:
    """A message on the platform."""

    space: Space
    id: str
    """Empty for an answer that an admin typed in."""
    author: Person
    time: datetime

    @classmethod
    def of(cls, message: Message) -> "Post":
        return cls(message.space, message.id, message.author, message.time)


@dataclass(frozen=True, slots=True)
class ChannelReaders:
    """Those who can read the place where something was said."""

    space: Space
    visibility: Visibility
    """As it was at the time."""
    in_private_thread: bool = False


@dataclass(frozen=True, slots=True)
class ServerMembers:
    """Everybody on a server. Only an admin can share something this widely."""

    server: Server


@dataclass(frozen=True, slots=True)
class ListedPlaces:
    """The places to which the operator has bound a folder. With none listed, it is nobody."""

    servers: Collection[str] = ()
    """Ids, or "*" for all."""
    channels: Collection[str] = ()
    """Ids. If servers are listed too, also names and patterns of names."""
    dms: bool = False


Audience = ChannelReaders | ServerMembers | ListedPlaces
NOBODY = ListedPlaces()


class Kind(StrEnum):
    LINE = "line"
    """A message of the conversation."""
    PAST = "past"
    """An older message, which a search of history found."""
    NOTE = "note"
    """What the asker once told the bot to remember."""
    SOURCE = "source"
    """A passage of a document, a pin, an FAQ post or a saved answer."""
    QUESTION = "question"
    """The question that a saved answer was given to."""
    ATTACHMENT = "attachment"
    PAGE = "page"
    TOOL = "tool"


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: Kind
    text: str
    origin: Post | Document
    audience: Audience

    @classmethod
    def of(cls, message: Message, kind: Kind = Kind.LINE) -> "Evidence":
        readers = ChannelReaders(message.space, message.visibility, message.in_private_thread)
        return cls(kind, message.content.full_text, Post.of(message), readers)


@dataclass(frozen=True)
class Destination:
    """Where a reply would be shown."""

    space: Space
    visibility: Visibility
    channel_name: str = ""
    faqs: Collection[str] = ()
    """The ids of the channels that an admin has shared with this whole server."""
    recalls: Mapping[str, Visibility] = field(default_factory=dict)
    """Where an admin has widened recall: the other channels that all who read here can read too,
    by id, each with its visibility now.
    """
    member: Person | None = None
    """Whom the reply is for. In a DM nobody else reads it."""


def may_see(destination: Destination, audience: Audience) -> bool:
    """Whether everybody who can read at `destination` is within `audience`."""
    space, is_dm = destination.space, destination.visibility is Visibility.DM
    match audience:
        case ChannelReaders(said_in, visibility, in_private_thread):
            is_here = said_in == space if in_private_thread else said_in.parent == space.parent
            if not is_here and said_in.channel in destination.recalls:
                is_open = not in_private_thread and said_in.home == space.home
                return is_open and visibility in (
                    Visibility.PUBLIC,
                    destination.recalls[said_in.channel],
                )
            # A channel may have been opened up since, and a log may mix private lines with others.
            return is_here and visibility in (Visibility.PUBLIC, destination.visibility)
        case ServerMembers(server):
            return server == space.home and not is_dm
        case ListedPlaces(servers, channels, dms):
            in_server = "*" in servers or space.server in servers
            by_id = space.channel in channels and (in_server or not servers)
            # Anybody can name a channel on a server of their own, so a name alone is not enough.
            by_name = in_server and any(
                fnmatchcase(destination.channel_name, name.lstrip("#")) for name in channels
            )
            return dms if is_dm else (by_id or by_name) if channels else in_server
    return False
