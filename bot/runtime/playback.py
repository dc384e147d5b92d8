"""Driving a pipeline by the times on its events, with no waiting."""

from datetime import datetime

from bot.outlet import Outlet
from bot.runtime.pipeline import Pipeline
from bot.runtime.services import Services
from bot.stages.decision_log import Watcher
from core.clock import ManualClock
from core.conversation.events import Event


class PlaybackDriver:
    def __init__(
        self, services: Services, outlet: Outlet, clock: ManualClock, watcher: Watcher | None = None
    ) -> None:
        self._clock = clock
        self.pipeline = Pipeline(services, outlet, clock, watcher)

    async def receive(self, event: Event) -> None:
        await self.run_timers(event.time)
        await self.pipeline.receive(event)

    async def answer_now(self) -> None:
        """Answer those who spoke to the bot, without waiting for more fragments."""
        self.pipeline.agenda.hurry(self._clock.now())
        await self._answer_due(self._clock.now())

    async def run_timers(self, until: datetime | None = None) -> None:
        """Give every reply that falls due before `until`, or with None, every one."""
        while (due := self.pipeline.agenda.next_due) and (until is None or due < until):
            self._clock.advance_to(due)
            await self._answer_due(due)
        if until:
            self._clock.advance_to(until)

    async def _answer_due(self, time: datetime) -> None:
        for intent in self.pipeline.agenda.take_due(time):
            await self.pipeline.answer(intent)
