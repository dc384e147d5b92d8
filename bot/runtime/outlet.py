"""What the pipeline needs of a platform."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from bot.settings.layers import Channel
from core.conversation.events import Content, Message, Person, Server, Space
from core.knowledge.passages import Passage
from core.policy.decisions import Reason

MOST_MISSED = 200


@dataclass(frozen=True)
class Reply:
    to: Message
    reason: Reason
    text: str
    """Markdown. It must ping nobody, whatever it holds; only the addressee may be notified."""
    source: Passage | None = None

    @property
    def addressee(self) -> Person:
        return self.to.author

    def as_message(self, me: Person, message_id: str, time: datetime, text: str) -> Message:
        """One posted part of the reply, beside the message that it answers."""
        return Message(
            space=self.to.space,
            id=message_id,
            time=time,
            author=me,
            content=Content(text),
            visibility=self.to.visibility,
            reply_to=self.to.id,
            reply_to_author=self.addressee,
            in_private_thread=self.to.in_private_thread,
        )


class Outlet(Protocol):
    """Nothing here may reach a channel that is not on the server which its space names."""

    @property
    def me(self) -> Person: ...

    def names_in(self, space: Space) -> Sequence[str]:
        """Other names that the bot has there, such as a server nickname."""
        return ()

    async def show_typing(self, space: Space) -> None:
        """Show that the bot is writing, until cancelled. Only some platforms can."""
        return

    def reply_space(self, asked: Message) -> Space:
        """Where a reply to the message is posted."""
        return asked.space

    def post(self, reply: Reply) -> AsyncIterator[Message]:
        """Post the reply, yielding each message made. Raises `DeliveryError`."""

    async def announce(self, space: Space, text: str) -> str | None:
        """Post a short text that pings nobody, and return its id. Raises `DeliveryError`."""

    async def retract(self, space: Space, message_id: str) -> None:
        """Delete one of the bot's own messages, if it is still there. Raises `DeliveryError`."""

    def link_to(self, space: Space, message_id: str) -> str | None: ...

    async def channel(self, space: Space) -> Channel | None:
        """The space's channel, or None if the platform will not say."""

    async def channels(self, server: Server) -> list[Channel]:
        """Those that the bot can hear."""

    async def pins(self, space: Space) -> list[Message] | None:
        """None if the platform will not say."""

    async def history(self, space: Space, limit: int) -> list[Message] | None:
        """The latest, oldest first; of a forum, each post's opening message. None as for pins."""

    async def stirred(self, server: Server, since: datetime, known: Sequence[Space]) -> list[Space]:
        """Where something may have been said since then. `known` were in use before."""
        return []

    async def missed(self, space: Space, since: datetime) -> list[Message] | None:
        """What was said since then, or else its last MOST_MISSED or more.

        None if the bot may not read it. This and `stirred` raise `PassingError`.
        """
        return None
