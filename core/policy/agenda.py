"""The replies that are waiting for their time, or being written."""

from collections.abc import Callable
from datetime import datetime

from core.conversation.events import Space
from core.policy.intents import Intent


class Agenda:
    def __init__(self) -> None:
        self._waiting: list[Intent] = []
        self._writing: list[Intent] = []

    def add(self, intent: Intent) -> None:
        self._waiting.append(intent)

    def waiting_in(self, space: Space) -> list[Intent]:
        return [intent for intent in self._waiting if intent.space == space]

    def is_open(self, intent: Intent) -> bool:
        return intent in self._writing or intent in self._waiting

    def is_waiting(self, intent: Intent) -> bool:
        return intent in self._waiting

    def select(self, wanted: Callable[[Intent], bool]) -> list[Intent]:
        return [intent for intent in (*self._writing, *self._waiting) if wanted(intent)]

    @property
    def next_due(self) -> datetime | None:
        return min((intent.due for intent in self._waiting), default=None)

    def take_due(self, now: datetime) -> list[Intent]:
        """Move what is due to the writing stage, where it stays until closed."""
        due = sorted((i for i in self._waiting if i.due <= now), key=lambda intent: intent.due)
        self._waiting = [intent for intent in self._waiting if intent.due > now]
        self._writing += due
        return due

    def close(self, intent: Intent) -> None:
        for stage in (self._waiting, self._writing):
            if intent in stage:
                stage.remove(intent)
