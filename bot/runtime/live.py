"""Driving a pipeline in real time."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta

from bot.runtime.outlet import Outlet
from bot.runtime.pipeline import Pipeline
from bot.runtime.services import Services
from core.clock import SystemClock
from core.conversation.events import Event
from core.policy.intents import Intent

_log = logging.getLogger(__name__)

_GRACE_SECONDS = 5


class LiveDriver:
    """Starts each reply when it falls due. One message's failure never stops the next."""

    def __init__(self, services: Services, outlet: Outlet) -> None:
        self._clock = SystemClock()
        self._pipeline = Pipeline(services, outlet, self._clock)
        self._changed = asyncio.Event()
        self._answers: set[asyncio.Task[None]] = set()

    async def receive(self, event: Event) -> None:
        try:
            await self._pipeline.receive(event)
        except Exception:
            _log.exception("Could not take in an event in channel %s.", event.space.channel)
        self._changed.set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On leaving, whoever is still waiting is answered at once, within a few seconds."""
        timers = asyncio.create_task(self._run_timers())
        try:
            yield
        finally:
            timers.cancel()
            self._start(self._clock.now() + timedelta(days=1))
            if self._answers:
                _, late = await asyncio.wait(self._answers, timeout=_GRACE_SECONDS)
                for task in late:
                    task.cancel()
                await asyncio.gather(timers, *late, return_exceptions=True)

    async def _run_timers(self) -> None:
        while True:
            self._changed.clear()
            self._start(self._clock.now())
            due = self._pipeline.next_due
            seconds = (due - self._clock.now()).total_seconds() if due else None
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._changed.wait()

    def _start(self, time: datetime) -> None:
        for intent in self._pipeline.take_due(time):
            task = asyncio.create_task(self._answer(intent))
            self._answers.add(task)
            task.add_done_callback(self._answers.discard)

    async def _answer(self, intent: Intent) -> None:
        try:
            await self._pipeline.answer(intent)
        except Exception:
            _log.exception("Could not answer message %s.", intent.message.id)
