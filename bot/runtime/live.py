"""Driving a pipeline in real time."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot.runtime.outlet import Outlet
from bot.runtime.pipeline import Pipeline
from bot.runtime.services import Services
from bot.runtime.watching import Watcher
from core.clock import SystemClock
from core.conversation.events import Event
from core.policy.intents import Intent

_log = logging.getLogger(__name__)

_GRACE_SECONDS = 5


class LiveDriver:
    """Starts each reply when it falls due. One message's failure never stops the next."""

    def __init__(self, services: Services, outlet: Outlet, watcher: Watcher | None = None) -> None:
        self._clock = SystemClock()
        self.pipeline = Pipeline(services, outlet, self._clock, watcher)
        self._agenda = self.pipeline.agenda
        self._changed = asyncio.Event()
        self._answers: dict[Intent, asyncio.Task[None]] = {}

    def in_order(self, channel_id: object) -> asyncio.Lock:
        """Hold this from an event's arrival until it has been received.

        The libraries give each event a task of its own, and one that has to look something up
        could be overtaken: by the next event, or by a reply that it should have stopped.
        """
        return self.pipeline.arrivals[str(channel_id)]

    async def receive(self, event: Event) -> None:
        try:
            await self.pipeline.receive(event)
        except Exception:
            _log.exception("Could not take in an event in channel %s.", event.space.channel)
        self._changed.set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On leaving, whoever spoke to the bot is answered at once, within a few seconds."""
        timers = asyncio.create_task(self._run_timers())
        try:
            yield
        finally:
            timers.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._drain(), _GRACE_SECONDS)
            late = [timers, *self._answers.values()]
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _run_timers(self) -> None:
        while True:
            self._changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(self._start_due()):
                    await self._changed.wait()

    async def _drain(self) -> None:
        while True:
            self._agenda.hurry(self._clock.now())
            self._start_due()
            if not self._answers:
                return
            await asyncio.wait(self._answers.values())

    def _start_due(self) -> float | None:
        """Returns the seconds until the next reply falls due, if any is waiting."""
        now, waits = self._clock.now(), []
        for intent in self._agenda.select(lambda intent: intent not in self._answers):
            if intent.due > now:
                waits.append((intent.due - now).total_seconds())
            else:
                self._answers[intent] = asyncio.create_task(self._answer(intent))
        return min(waits, default=None)

    async def _answer(self, intent: Intent) -> None:
        try:
            await self.pipeline.catch_up(intent.space)
            if self._agenda.take(intent, self._clock.now()):
                await self.pipeline.answer(intent)
        except Exception:
            _log.exception("Could not answer message %s.", intent.message.id)
        finally:
            del self._answers[intent]
            self._changed.set()
