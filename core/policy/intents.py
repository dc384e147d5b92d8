"""A reply that the bot means to give."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from core.conversation.events import Message, Person, Space


class Reason(StrEnum):
    MENTION = "mention"
    DIRECT = "direct"


@dataclass(eq=False)
class Intent:
    message: Message
    """The message that called for a reply. The reply is attached to it."""
    reason: Reason
    fragments: list[Message]
    """All that is being answered, in order: that message and the rest of its burst."""
    formed: datetime
    due: datetime

    @property
    def space(self) -> Space:
        return self.message.space

    @property
    def addressee(self) -> Person:
        return self.message.author
