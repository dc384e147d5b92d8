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
    """The pipeline's watcher. It holds what the bot would store: no secret, nothing deleted."""

    def __init__(self) -> None:
        self._seen: dict[tuple[Space, str], Seen] = {}

    @property
    def seen(self) -> list[Seen]:
        return list(self._seen.values())

    def heard(self, message: Message, reading: Reading | None) -> None:
        seen = self._seen.setdefault((message.space.parent, message.id), Seen(message))
        seen.message, seen.reading = message, reading

    def decided(self, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            if seen := self._seen.get((decision.message.space.parent, decision.message.id)):
                seen.decision = decision

    def replied(self, reply: Reply, posted: Message) -> None:
        self._seen[posted.space.parent, posted.id] = Seen(posted, given_for=reply.reason)

    def follow(self, event: Event) -> None:
        if isinstance(event, Deletion):
            self._seen.pop((event.space.parent, event.id), None)
        elif isinstance(event, Edit) and (seen := self._seen.get((event.space.parent, event.id))):
            seen.message = replace(seen.message, content=redacted(event.content))
