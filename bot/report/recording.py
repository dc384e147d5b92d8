"""Keeping what happens during a replay."""

from collections.abc import Sequence
from dataclasses import replace

from bot.outlet import Reply
from bot.pages.views import Seen
from core.conversation.events import Deletion, Edit, Event, Message, Space
from core.conversation.redaction import redacted
from core.listening.reading import Reading
from core.policy.decisions import Decision


class Recording:
    """The pipeline's watcher. `seen` is what the bot would store: no secret, nothing deleted."""

    def __init__(self) -> None:
        self._seen: dict[tuple[Space, str], Seen] = {}
        self.events: list[Seen | Deletion] = []
        """In order, and with what was deleted later, for going over it again. It is never shown."""

    @property
    def seen(self) -> list[Seen]:
        return list(self._seen.values())

    def heard(self, message: Message, reading: Reading | None) -> None:
        seen = self._seen.get((message.space.parent, message.id)) or self._add(Seen(message))
        seen.message, seen.reading = message, reading

    def decided(self, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            if seen := self._seen.get((decision.message.space.parent, decision.message.id)):
                seen.decision = decision

    def replied(self, reply: Reply, posted: Message) -> None:
        self._add(Seen(posted, given_for=reply.reason))

    def _add(self, seen: Seen) -> Seen:
        self._seen[seen.message.space.parent, seen.message.id] = seen
        self.events.append(seen)
        return seen

    def follow(self, event: Event) -> None:
        if isinstance(event, Deletion):
            self._seen.pop((event.space.parent, event.id), None)
            self.events.append(event)
        elif isinstance(event, Edit) and (seen := self._seen.get((event.space.parent, event.id))):
            seen.message = replace(seen.message, content=redacted(event.content))
