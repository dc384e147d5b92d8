"""Recording each decision: in the database, in the metrics, and for whoever is watching."""

from collections.abc import Sequence
from typing import Protocol

from bot.health import Health
from core.clock import Clock
from core.conversation.events import Message
from core.listening.reading import Reading
from core.policy.decisions import Decision, Outcome
from storage.decisions import DecisionRepository


class Watcher(Protocol):
    """The web room, or a replay's report. While there is one, the listener reads in every mode."""

    def heard(self, message: Message, reading: Reading | None) -> None:
        """A message was stored. It comes addressed, and less its secrets."""

    def decided(self, decisions: Sequence[Decision]) -> None: ...


class DecisionLog:
    def __init__(
        self, decisions: DecisionRepository, health: Health, clock: Clock, watcher: Watcher | None
    ) -> None:
        self._decisions, self._health, self._clock, self._watcher = (
            decisions,
            health,
            clock,
            watcher,
        )

    @property
    def is_watched(self) -> bool:
        return self._watcher is not None

    def heard(self, message: Message, reading: Reading | None) -> None:
        if self._watcher:
            self._watcher.heard(message, reading)

    async def record(self, decisions: Sequence[Decision]) -> None:
        await self._decisions.record(decisions, self._clock.now())
        for decision in decisions:
            self._health.decisions.labels(decision.outcome).inc()
            if decision.outcome is Outcome.SHED and decision.reason:
                self._health.shed.labels("reply").inc()
        if self._watcher:
            self._watcher.decided(decisions)
