"""Keeping a connection's record whole: what has been heard, and what must be caught up on."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime, timedelta

from bot.runtime.erasing import drop_caches
from bot.runtime.pipeline import Pipeline
from bot.runtime.recovery import InHand, Recovery
from bot.runtime.vitals import Link
from core.conversation.events import Event, Message, Reaction, Server
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_NOTE_SECONDS, _RETRY_SECONDS = 10.0, 1.0
_MAY_BE_DEAF_FOR = timedelta(seconds=90)
"""A dead socket takes up to this long to be noticed."""
_STILL_ARRIVING = timedelta(seconds=2)
_MOST_HELD = 20_000
_RECOVERIES_AT_ONCE = 4


class Continuity:
    """While the database cannot be used, events are held in order, and no reply is begun."""

    def __init__(
        self,
        name: str,
        pipeline: Pipeline,
        in_hand: InHand,
        changed: asyncio.Event,
    ) -> None:
        self._name, self._pipeline, self._in_hand, self._changed = name, pipeline, in_hand, changed
        self._services, self._vitals = pipeline.services, pipeline.services.vitals
        self._servers: dict[Server, asyncio.Task[bool]] = {}
        """Each with its latest recovery, which says whether it went through."""
        self._held = self._services.held_events.setdefault(name, [])
        """They outlast the connection, which may fail meanwhile."""
        self._is_behind = bool(self._held)
        if self._held:
            self._vitals.without_database.add(name)
        self._few_at_once = asyncio.Semaphore(_RECOVERIES_AT_ONCE)

    @property
    def is_stalled(self) -> bool:
        return self._name in self._vitals.without_database

    def note_link(self, link: Link) -> None:
        self._vitals.note(self._name, link)

    def catch_up_on(self, server: Server) -> None:
        """For when its events begin to arrive, and some may have been missed."""
        self._services.served.add(server)
        self._servers[server] = asyncio.create_task(
            self._recover(server, self._servers.get(server))
        )

    def leave(self, *servers: Server) -> None:
        """Those named, or else all. Their events have stopped."""
        for server in servers or list(self._servers):
            self._services.served.discard(server)
            if task := self._servers.pop(server, None):
                task.cancel()

    async def receive(self, event: Event, listen: bool = True) -> None:
        try:
            if self.is_stalled:
                self._hold(event)
            else:
                await self._pipeline.receive(event, listen)
        except UnavailableError as error:
            self.stall(error)
            self._hold(event)
        except Exception:
            _log.exception("Could not take in an event in channel %s.", event.space.channel)
        self._changed.set()

    def stall(self, error: UnavailableError) -> None:
        if not self.is_stalled:
            _log.error("%s Events are held until then.", error)
        self._vitals.without_database.add(self._name)
        self._is_behind = True

    async def run(self) -> None:
        waited = 0.0
        while True:
            await asyncio.sleep(_RETRY_SECONDS)
            waited += _RETRY_SECONDS
            try:
                if self.is_stalled:
                    await self._carry_on()
                elif waited >= _NOTE_SECONDS:
                    waited = 0
                    await self._note_heard(self._pipeline.clock.now() - _MAY_BE_DEAF_FOR)
            except UnavailableError as error:
                self.stall(error)
            except Exception:
                _log.exception("Could not note what has been heard.")

    async def close(self, stopped_at: datetime) -> None:
        tasks = list(self._servers.values())
        with suppress(UnavailableError):
            if not self._is_behind and not self._services.backlog.size:
                await self._note_heard(stopped_at - _STILL_ARRIVING)
        self.leave()
        self._vitals.without_database.discard(self._name)
        await asyncio.gather(*tasks, return_exceptions=True)

    def _hold(self, event: Event) -> None:
        """A message that there is no room for is fetched later. A deletion could not be."""
        if len(self._held) < _MOST_HELD or not isinstance(event, Message | Reaction):
            self._held.append(event)
        else:
            self._vitals.shed.labels("message").inc()

    async def _carry_on(self) -> None:
        await self._services.presence.note([], self._pipeline.clock.now())
        _log.info("The database is back. Events held: %d.", len(self._held))
        held = self._held[:]
        self._held.clear()
        self._vitals.without_database.discard(self._name)
        # Each takes its place in its channel's queue before any new event can.
        await asyncio.gather(*(self.receive(event, len(held) < 1000) for event in held))
        for server in list(self._servers):
            self.catch_up_on(server)
        self._is_behind = self.is_stalled
        self._changed.set()

    async def _note_heard(self, until: datetime) -> None:
        is_connected = self._vitals.links.get(self._name) is Link.CONNECTED
        current = [
            s for s, task in self._servers.items() if is_connected and task.done() and task.result()
        ]
        await self._services.presence.note(current, until)

    async def _recover(self, server: Server, earlier: asyncio.Task[bool] | None) -> bool:
        try:
            if earlier:
                await earlier
            elif self._services.is_shared:  # Another process may have served it meanwhile.
                await drop_caches(self._services, server)
            await Recovery(self._pipeline, server, self._in_hand, self._changed.set).run(
                self._few_at_once
            )
        except UnavailableError as error:
            self.stall(error)
            return False
        except Exception:
            _log.exception("Could not catch up on %s server %s.", *server)
        finally:
            self._changed.set()
        return True
