"""Driving a pipeline in real time."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from bot.intake.decision_log import Watcher
from bot.outlet import Outlet
from bot.runtime.continuity import Continuity
from bot.runtime.pipeline import Pipeline
from bot.runtime.platform_clock import PlatformClock
from bot.runtime.services import Services
from core.conversation.events import Event, Message, Space
from core.policy.agenda import Intent
from core.policy.decisions import Reason
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_GRACE_SECONDS, _TIMETABLE_SECONDS = 5, 1
_OVERDUE = timedelta(seconds=15)
_OVERDUE_AT_ONCE = 8
"""On one server, oldest first. Begun all together, the replies owed from a gap would all finish
last, and another crash would undo them all.
"""

Translation = Callable[[], Awaitable[Sequence[Event]]]


class LiveDriver:
    """Starts each reply when it falls due. One message's failure never stops the next."""

    def __init__(
        self, services: Services, outlet: Outlet, watcher: Watcher | None = None, name: str = "room"
    ) -> None:
        self.clock = PlatformClock(name, services.health.note_skew)
        self.pipeline = Pipeline(services, outlet, self.clock, watcher)
        self._agenda = self.pipeline.agenda
        self._changed = asyncio.Event()
        self._answers: dict[Intent, asyncio.Task[None]] = {}
        self.continuity = Continuity(name, self.pipeline, self._in_hand, self._changed)

    def in_order(self, channel_id: object) -> asyncio.Lock:
        """Hold this from an event's arrival until it has been received.

        The libraries give each event a task of its own, and one that has to look something up
        could be overtaken: by the next event, or by a reply that it should have stopped.
        """
        return self.pipeline.arrivals[str(channel_id)]

    async def receive(self, event: Event) -> None:
        await self.continuity.receive(event)

    async def receive_if_room(
        self,
        server_id: str,
        channel_id: str,
        translate: Translation,
        is_call: bool = False,
        may_be_old: bool = False,
    ) -> None:
        """For what may be shed in a flood: messages and reactions. It keeps their order itself.

        A message's time sets the platform's clock, unless it `may_be_old` by its very kind.
        """
        services, arrived = self.pipeline.services, time.monotonic()
        if not services.shared.backlog.admits(server_id, channel_id, is_call):
            services.health.shed.labels("message").inc()
            return
        services.shared.pace.note_arrival(arrived)
        with services.shared.backlog.holding(server_id, channel_id):
            async with self.in_order(channel_id):
                await services.shared.pace.wait_for_the_beat(arrived)
                for event in await translate():
                    if isinstance(event, Message) and not may_be_old:
                        # Setting the clock back would put off whatever is planned.
                        self.clock.note_arrival(event.time, arrived, not self._agenda.waiting)
                    waited = time.monotonic() - arrived
                    is_pressed = services.shared.backlog.is_pressed(server_id, channel_id, waited)
                    await self.continuity.receive(event, listen=not is_pressed)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On leaving, whoever spoke to the bot is answered at once, within a few seconds."""
        timers = asyncio.create_task(self._run_timers())
        upkeep = asyncio.create_task(self.continuity.run())
        scheduler = self.pipeline.scheduler
        runs = (scheduler.run_reminders, scheduler.run_the_rest)
        timetables = [asyncio.create_task(self._keep_timetable(run)) for run in runs]
        reading = asyncio.create_task(self.pipeline.read_ahead.run())
        try:
            yield
        finally:
            reading.cancel()
            stopped_at = self.clock.now()
            timers.cancel()
            upkeep.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._drain(), _GRACE_SECONDS)
            late = [timers, upkeep, *timetables, reading, *self._answers.values()]
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
            await self.continuity.close(stopped_at)
            await self.pipeline.close()

    def _in_hand(self) -> set[tuple[Space, str]]:
        intents = (*self._answers, *self._agenda.select(lambda intent: True))
        return {(m.space, m.id) for intent in intents for m in (intent.message, *intent.fragments)}

    async def _run_timers(self) -> None:
        while True:
            self._changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(self._start_due()):
                    await self._changed.wait()

    async def _keep_timetable(self, run: Callable[[], Awaitable[None]]) -> None:
        scheduler = self.pipeline.scheduler
        while True:
            await asyncio.sleep(_TIMETABLE_SECONDS)
            due = scheduler.next_due
            if due and due <= self.clock.now() and not self.continuity.is_stalled:
                try:
                    await run()
                except UnavailableError as error:
                    self.continuity.stall(error)
                except Exception:
                    _log.exception("Could not post a reminder or a digest.")

    async def _drain(self) -> None:
        while True:
            self._agenda.hurry(self.clock.now())
            self._start_due()
            if not self._answers:
                return
            await asyncio.wait(self._answers.values(), return_when=asyncio.FIRST_COMPLETED)

    def _start_due(self) -> float | None:
        """Returns the seconds until the next reply falls due, if any is waiting."""
        if self.continuity.is_stalled:
            return None
        now, waits = self.clock.now(), []
        running = Counter(intent.space.home for intent in self._answers)
        idle = self._agenda.select(
            lambda i: i not in self._answers and i.reason is not Reason.SCHEDULED
        )
        for intent in sorted(idle, key=lambda intent: intent.message.time):
            if intent.due > now:
                waits.append((intent.due - now).total_seconds())
                continue
            is_overdue = intent.reason.is_explicit and now - intent.message.time > _OVERDUE
            if not is_overdue or running[intent.space.home] < _OVERDUE_AT_ONCE:
                running[intent.space.home] += 1
                self._answers[intent] = asyncio.create_task(self._answer(intent))
        return min(waits, default=None)

    async def _answer(self, intent: Intent) -> None:
        try:
            await self.pipeline.wait_for_arrivals(intent.space)
            if self._agenda.take(intent, self.clock.now()):
                await self.pipeline.answer(intent)
        except UnavailableError as error:
            self.continuity.stall(error)
        except Exception:
            _log.exception("Could not answer message %s.", intent.message.id)
        finally:
            del self._answers[intent]
            self._changed.set()
