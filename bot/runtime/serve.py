"""Serving every configured platform in one process, until told to stop."""

import asyncio
import logging
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from importlib import import_module

from bot.concurrency import first_of
from bot.plugins import platforms
from bot.runtime.erasure import sweep_for_ever
from bot.runtime.garbage import collect_seldom, pause_collecting
from bot.runtime.leftovers import leftovers
from bot.runtime.monitor import keep_watch, monitoring
from bot.runtime.services import Services, live_database, open_services
from bot.runtime.supervising import Connection, run_all
from bot.settings import Settings
from core.clock import SystemClock
from core.reminders.time_phrases import Wording
from core.text.times import past_period
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_CHANNEL_ID = re.compile(r"\d+|[CDG][A-Z]*\d[A-Z\d]*", re.IGNORECASE)

_SWITCH_SECONDS = 0.001
"""How long the event loop may wait for a network's thread to let go of the interpreter."""


def configured_connections(settings: Settings) -> list[Connection]:
    for key in settings.channels:
        if not _CHANNEL_ID.fullmatch(key):
            _log.warning("[channels.%s] matches no channel; use the id, not the name.", key)
    return [each for platform in platforms() for each in platform.connections(settings)]


async def serve(
    settings: Settings,
    connections: list[Connection],
    console: Callable[[Services], AbstractAsyncContextManager[object]] = nullcontext,
) -> None:
    resume_collecting = pause_collecting()
    with stop_signal() as stop:
        async with (
            open_services(settings, live_database(settings), reads_documents=False) as services,
            monitoring(services),
            console(services),
        ):
            for warning in leftovers(settings):
                _log.warning("%s", warning)
            resume_collecting()
            collect_seldom()
            sys.setswitchinterval(_SWITCH_SECONDS)
            sweeper = asyncio.create_task(sweep_for_ever(services, SystemClock()))
            services.health.is_reading_documents = True
            serving = asyncio.create_task(run_all(services, connections, stop))
            try:
                await first_of(serving, _get_ready_and_keep_watch(services))
            finally:
                stop.set()
                sweeper.cancel()
                await asyncio.gather(serving, sweeper, return_exceptions=True)
            if lost := sum(map(len, services.shared.held_events.values())):
                raise UnavailableError(
                    f"Stopped with {lost:,} events that the database could not take; check that it "
                    "is running and that its disk has room. After the next start the bot asks the "
                    "platform for the messages, edits and deletions that it missed."
                )
    _log.info("Stopped.")


async def _get_ready_and_keep_watch(services: Services) -> None:
    """The documents are read while the platforms connect, so no message waits for them."""
    await services.sources.open()
    services.health.is_reading_documents = False
    asyncio.get_running_loop().run_in_executor(None, _load_what_replies_need)
    await keep_watch(services)


def _load_what_replies_need() -> None:
    """That takes a second, which would otherwise slow some reply, and every message beside it."""
    import_module("onnx")  # For the first text in another language. It holds the interpreter.
    Wording("in an hour")
    past_period("on 3 March", SystemClock().now())


@contextmanager
def stop_signal() -> Iterator[asyncio.Event]:
    """An event that Ctrl-C and SIGTERM set. A second signal ends the process at once."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)

    def on_signal(received: int, frame: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop.set)

    before = [signal.signal(number, on_signal) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
