"""Driving a pipeline by the times on its events, with no waiting."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.intake.decision_log import Watcher
from bot.outlet import Outlet
from bot.runtime.pipeline import Pipeline
from bot.runtime.services import Services
from core.clock import ManualClock
from core.conversation.events import Event, Message


class PlaybackDriver:
    def __init__(
        self, services: Services, outlet: Outlet, clock: ManualClock, watcher: Watcher | None = None
    ) -> None:
        self._clock = clock
        self.pipeline = Pipeline(services, outlet, clock, watcher)

    async def expect(self, events: Sequence[Event]) -> None:
        """Told what comes next, it is quicker, and its results are the same."""
        messages = [event for event in events if isinstance(event, Message)]
        await self.pipeline.intake.conversations.expect(messages)

    async def receive(self, event: Event) -> None:
        await self.run_timers(event.time)
        await self.pipeline.scheduler.watch(event.space.home)
        await self.pipeline.receive(event)

    async def answer_now(self) -> None:
        """Answer those who spoke to the bot, without waiting for more fragments."""
        self.pipeline.agenda.hurry(self._clock.now())
        await self._answer_due(self._clock.now())

    async def run_timers(self, until: datetime | None = None) -> None:
        """Do all that falls due before `until`. With None, give every reply that is waiting."""
        agenda, scheduler = self.pipeline.agenda, self.pipeline.scheduler
        while dues := list(filter(None, (agenda.next_due, until and scheduler.next_due))):
            if until and min(dues) >= until:
                break
            self._clock.advance_to(min(dues))
            await self._answer_due(min(dues))
            if until and (due := scheduler.next_due) and due <= self._clock.now():
                await scheduler.run_reminders()
                await scheduler.run_the_rest()
        if until:
            self._clock.advance_to(until)

    async def finish(self) -> None:
        """At the end of a log: the waiting replies, a day's digests, and every reminder."""
        await self.run_timers()
        scheduler = self.pipeline.scheduler
        await self.run_timers(self._clock.now() + timedelta(days=1))
        if due := await scheduler.last_due():
            await self.run_timers(due + timedelta(seconds=1))
        await self.pipeline.close()

    async def _answer_due(self, time: datetime) -> None:
        for intent in self.pipeline.agenda.take_due(time):
            await self.pipeline.answer(intent)
