"""The replies that are waiting for their time, or being written."""

from collections.abc import Callable, Mapping, Sequence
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
    emoji: str = ""
    """What a reaction is made with."""
    called_at: datetime | None = None
    """When another member called the bot to this message, if that is why it is answered."""

    @property
    def space(self) -> Space:
        return self.message.space

    @property
    def addressee(self) -> Person:
        return self.message.author

    def is_own_request(self, me: Person) -> bool:
        """Whether its author spoke to the bot. Nothing else may act, or keep anything, for them."""
        is_named = self.reason is not Reason.MENTION or any(
            me in m.addressees for m in self.fragments
        )
        return is_named and not (self.called_at or self.reason.is_unprompted)

    def covers(self, message_id: str | None) -> bool:
        return any(fragment.id == message_id for fragment in self.fragments)

    def decided(self, outcome: Outcome, cause: str | None = None) -> Decision:
        return Decision(self.message, outcome, self.reason, self.scores, cause)


class Agenda:
    def __init__(self) -> None:
        self._waiting: list[Intent] = []
        self._writing: list[Intent] = []

    @property
    def waiting(self) -> Sequence[Intent]:
        return self._waiting

    def add(self, intent: Intent) -> None:
        self._waiting.append(intent)

    def is_open(self, intent: Intent) -> bool:
        return intent in self._writing or intent in self._waiting

    def is_waiting(self, intent: Intent) -> bool:
        return intent in self._waiting

    def select(self, wanted: Callable[[Intent], bool]) -> list[Intent]:
        return [intent for intent in (*self._writing, *self._waiting) if wanted(intent)]

    @property
    def next_due(self) -> datetime | None:
        return min((intent.due for intent in self._waiting), default=None)

    def hurry(self, now: datetime) -> None:
        """Stop waiting for more fragments from those who spoke to the bot."""
        for intent in self._waiting:
            if not intent.reason.is_unprompted:
                intent.due = min(intent.due, now)

    def take(self, intent: Intent, now: datetime) -> bool:
        """Move it to the writing stage, where it stays until closed, if it is waiting and due."""
        if intent.due > now or intent not in self._waiting:
            return False
        self._waiting.remove(intent)
        self._writing.append(intent)
        return True

    def take_due(self, now: datetime) -> list[Intent]:
        by_time = sorted(self._waiting, key=lambda intent: intent.due)
        return [intent for intent in by_time if self.take(intent, now)]

    def close(self, intent: Intent) -> None:
        for stage in (self._waiting, self._writing):
            if intent in stage:
                stage.remove(intent)
