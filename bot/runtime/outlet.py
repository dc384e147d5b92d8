"""What the pipeline needs of a platform."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from core.conversation.events import Content, Message, Person, Space
from core.policy.decisions import Reason


@dataclass(frozen=True)
class Reply:
    to: Message
    reason: Reason
    text: str
    """Markdown. It must ping nobody, whatever it holds; only the addressee may be notified."""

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
        )


class Outlet(Protocol):
    @property
    def me(self) -> Person: ...

    def names_in(self, space: Space) -> Sequence[str]:
        """Other names that the bot has there, such as a server nickname."""
        return ()

    async def show_typing(self, space: Space) -> None:
        """Show that the bot is writing, until cancelled. Only some platforms can."""
        return

    def post(self, reply: Reply) -> AsyncIterator[Message]:
        """Post the reply, yielding each message made. Raises `DeliveryError`."""
