"""A reply that the bot means to give."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from core.conversation.events import Message, Person, Space
from core.policy.decisions import Decision, Outcome, Reason


@dataclass(eq=False)
class Intent:
    message: Message
    """The message that called for a reply. The reply is attached to it."""
    reason: Reason
    fragments: list[Message]
    """All that is being answered, in order: that message and the rest of its burst."""
    formed: datetime
    due: datetime
    scores: Mapping[str, float] = field(default_factory=dict)
    claimed_at: datetime | None = None
    """It tells this intent's claim in the database from any other on the same message."""

    @property
    def space(self) -> Space:
        return self.message.space

    @property
    def addressee(self) -> Person:
        return self.message.author

    def covers(self, message_id: str | None) -> bool:
        return any(fragment.id == message_id for fragment in self.fragments)

    def decided(self, outcome: Outcome, cause: str | None = None) -> Decision:
        return Decision(self.message, outcome, self.reason, self.scores, cause)
