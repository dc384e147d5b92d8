"""Keeping a connection's record whole: what has been heard, and what must be caught up on."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from bot.health import ConnectionState
from bot.runtime.erasure import drop_caches
from bot.runtime.pipeline import Pipeline
from bot.runtime.recovery import InHand, Recovery
from core.conversation.events import Event, Message, Reaction, Server
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_NOTE_SECONDS, _RETRY_SECONDS = 10.0, 1.0
_MAY_BE_DEAF_FOR = timedelta(seconds=90)
"""A dead socket takes up to this long to be noticed."""
_STILL_ARRIVING = timedelta(seconds=2)
_MOST_HELD, _MOST_HELD_TO_LISTEN_TO = 20_000, 1000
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
        self._services, self._health = pipeline.services, pipeline.services.health
        self._servers: dict[Server, asyncio.Task[bool]] = {}
        """Each with its latest recovery, which says whether it went through."""
        self._held = self._services.shared.held_events.setdefault(name, [])
        """They outlast the connection, which may fail meanwhile."""
        self._is_behind = bool(self._held)
        if self._held:
            self._health.without_database.add(name)
        self._passes: dict[Server, asyncio.Task[None]] = {}
        """The slow pass over what each server has stored, for changes that were missed."""
        self._passes_due: set[Server] = set()
        self._few_at_once = asyncio.Semaphore(_RECOVERIES_AT_ONCE)

    @property
    def is_stalled(self) -> bool:
        return self._name in self._health.without_database

    def note_link(self, link: ConnectionState) -> None:
        self._health.note(self._name, link)

    def catch_up_on(self, server: Server) -> None:
        """For when its events begin to arrive, and some may have been missed."""
        self._services.shared.served.add(server)
        self._note_gap(server)
        self._servers[server] = asyncio.create_task(
            self._recover(server, self._servers.get(server))
        )

    def leave(self, *servers: Server) -> None:
        """Those named, or else all. Their events have stopped."""
        for server in servers or list(self._servers):
            self._services.shared.served.discard(server)
            self._note_gap(server)
            self._pipeline.scheduler.leave(server)
            if servers:
                self._pipeline.deep_backfill.cancel(server)
            # The slow pass needs no socket, so it goes on while all of them only reconnect.
            for tasks in (self._servers, self._passes) if servers else (self._servers,):
                if task := tasks.pop(server, None):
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
        self._health.without_database.add(self._name)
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
                    await self._services.store.records.flush()
                    if self._services.store.erasure.is_scrub_due:
                        await self._services.store.erasure.scrub()
            except UnavailableError as error:
                self.stall(error)
            except Exception:
                _log.exception("Could not note what has been heard.")

    async def close(self, stopped_at: datetime) -> None:
        with suppress(UnavailableError):
            if self._held:
                await self._take_held()
            if not self._is_behind and not self._services.shared.backlog.size:
                await self._note_heard(stopped_at - _STILL_ARRIVING)
        async with self._services.store.between_transactions():
            tasks = [*self._servers.values(), *self._passes.values()]
            self.leave(*{*self._servers, *self._passes})
        self._health.without_database.discard(self._name)
        await asyncio.gather(*tasks, return_exceptions=True)

    def _hold(self, event: Event) -> None:
        """A message that there is no room for is fetched later. A deletion could not be."""
        if len(self._held) < _MOST_HELD or not isinstance(event, Message | Reaction):
            self._held.append(event)
        else:
            self._health.shed.labels("message").inc()

    async def _carry_on(self) -> None:
        await self._services.store.presence.note([], self._pipeline.clock.now())
        _log.info("The database is back. Events held: %d.", len(self._held))
        await self._take_held()
        self._health.without_database.discard(self._name)
        for server in list(self._servers):
            self.catch_up_on(server)
        self._is_behind = self.is_stalled
        self._changed.set()

    async def _take_held(self) -> None:
        """In order. New events go on being held behind them, until none is left."""

        async def take(events: Iterable[Event], listen: bool) -> None:
            for event in events:
                try:
                    await self._pipeline.receive(event, listen)
                except UnavailableError:
                    raise
                except Exception:
                    _log.exception("Could not take in an event in channel %s.", event.space.channel)
                taken.add(id(event))

        while held := self._held[:]:
            taken: set[int] = set()
            by_channel = defaultdict(list)
            for event in held:
                by_channel[event.space.parent].append(event)
            runs = (
                take(events, len(held) < _MOST_HELD_TO_LISTEN_TO) for events in by_channel.values()
            )
            try:
                faults = await asyncio.gather(*runs, return_exceptions=True)
            finally:
                self._held[:] = [event for event in self._held if id(event) not in taken]
            for fault in filter(None, faults):
                raise fault

    async def _note_heard(self, until: datetime) -> None:
        is_connected = self._health.links.get(self._name) is ConnectionState.CONNECTED
        current = [
            s for s, task in self._servers.items() if is_connected and task.done() and task.result()
        ]
        await self._services.store.presence.note(current, until)

    async def _recover(self, server: Server, earlier: asyncio.Task[bool] | None) -> bool:
        try:
            if earlier:
                await earlier
            elif self._services.store.is_shared:  # Another process may have served it meanwhile.
                await drop_caches(self._services, server)
            await Recovery(self._pipeline, server, self._in_hand, self._changed.set).run(
                self._few_at_once
            )
            await self._pipeline.scheduler.watch(server)
            await self._pipeline.history.reader.read_server_later(server)
        except UnavailableError as error:
            self.stall(error)
            return False
        except Exception:
            _log.exception("Could not catch up on %s server %s.", *server)
        finally:
            self._changed.set()
        self._passes_due.add(server)
        if server not in self._passes or self._passes[server].done():
            self._passes[server] = asyncio.create_task(self._go_over(server))
        return True

    async def _go_over(self, server: Server) -> None:
        """A gap during one pass brings another after it, so that the oldest are reached too."""
        try:
            while server in self._passes_due:
                self._passes_due.discard(server)
                await self._pipeline.reconciler.go_over(server)
        except UnavailableError as error:
            self.stall(error)
        except Exception:
            _log.exception("Could not look for missed changes on %s server %s.", *server)

    def _note_gap(self, server: Server) -> None:
        self._pipeline.reconciler.note_gap(server)
        self._pipeline.mirrors.invalidate_server(server)
