"""Keeping each connection up, apart from the others."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from bot.errors import PassingError, PlatformError
from bot.health import ConnectionState
from bot.runtime.services import Services
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 2.0, 300.0


@dataclass(frozen=True)
class Connection:
    """One shard of Discord, or one Slack workspace."""

    name: str
    serve: Callable[[str, Services, asyncio.Event], Awaitable[None]]
    """Given the name. It serves until the event is set, or raises `PlatformError`."""

    async def __call__(self, services: Services, stop: asyncio.Event) -> None:
        await self.serve(self.name, services, stop)


@asynccontextmanager
async def as_owner(services: Services, name: str, lock: str) -> AsyncIterator[asyncio.Event]:
    """Stands by while another process has the lock. The event is set if one takes it later."""

    def stand_by() -> None:
        _log.info("Another process serves %s. This one stands by.", lock)
        services.health.note(name, ConnectionState.STANDING_BY)

    async with services.store.ownership.owning(lock, stand_by) as lost:
        services.health.note(name, ConnectionState.CONNECTING)
        yield lost
    if lost.is_set():
        raise PassingError(f"Another process has taken over {lock}.")


async def run_all(
    services: Services, connections: Sequence[Connection], stop: asyncio.Event
) -> None:
    """One's failure is logged while another runs. The last one's is raised."""
    for connection in connections:
        services.health.note(connection.name, ConnectionState.CONNECTING)
    is_alone = len(connections) == 1
    running = {asyncio.create_task(_keep_up(services, c, stop, is_alone)) for c in connections}
    while running:
        ended, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        errors = [error for task in ended if (error := task.exception())]
        last = errors.pop() if errors and not running else None
        for error in errors:
            _log.error("%s", error)
        if last:
            raise last


async def _keep_up(
    services: Services, connection: Connection, stop: asyncio.Event, is_alone: bool
) -> None:
    """A fault that may pass is waited out, but not at the very start of the only connection:
    then somebody is watching, or else a supervisor will start the process again.
    """
    name, health, pause = connection.name, services.health, _FIRST_PAUSE_SECONDS
    while not stop.is_set():
        started = time.monotonic()
        try:
            await connection(services, stop)
            return
        except Exception as error:
            health.failures.labels(name).inc()
            is_final = isinstance(error, PlatformError) and not isinstance(error, PassingError)
            is_first = name not in health.have_been_up and not isinstance(error, UnavailableError)
            if is_final or (is_alone and is_first):
                health.note(name, ConnectionState.FAILED)
                raise
            health.note(name, ConnectionState.CONNECTING)
            if time.monotonic() - started > _LONGEST_PAUSE_SECONDS:
                pause = _FIRST_PAUSE_SECONDS
            is_known = isinstance(error, PassingError | UnavailableError)
            cause = error if is_known else "It stopped unexpectedly."
            _log.error(
                "%s: %s Next try in %.0f s.",
                name,
                cause,
                pause,
                exc_info=None if is_known else error,
            )
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), pause * random.uniform(0.9, 1.1))
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
