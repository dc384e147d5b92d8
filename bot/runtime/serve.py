"""Serving every configured platform in one process, until told to stop."""

import asyncio
import logging
import re
import signal
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from bot.errors import PlatformError, SettingsError
from bot.runtime.erasing import sweep_for_ever
from bot.runtime.services import Services, live_database, open_services
from bot.settings import Settings
from bot.settings.model import SlackSettings
from core.clock import SystemClock

_log = logging.getLogger(__name__)

_CHANNEL_ID = re.compile(r"\d+|[CDG][A-Z]*\d[A-Z\d]*", re.IGNORECASE)

Platform = Callable[[Services, asyncio.Event], Awaitable[None]]
"""Connects, and serves until the event is set. Raises `PlatformError` when it cannot."""


def configured_platforms(settings: Settings) -> list[Platform]:
    check_slack_tokens(settings.slack)
    for key in settings.channels:
        if not _CHANNEL_ID.fullmatch(key):
            _log.warning("[channels.%s] matches no channel; use the id, not the name.", key)
    platforms: list[Platform] = []
    if settings.discord.token:
        from bot.adapters.discord.connection import serve_discord

        platforms.append(serve_discord)
    if settings.slack.bot_token:
        from bot.adapters.slack.connection import serve_slack

        platforms.append(serve_slack)
    return platforms


def check_slack_tokens(slack: SlackSettings) -> None:
    can_receive = slack.app_token or slack.signing_secret
    if slack.bot_token and not can_receive:
        raise SettingsError(
            "Slack has a bot token but no way to receive events; also set SLACK_APP_TOKEN for "
            "Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
        )
    if can_receive and not slack.bot_token:
        raise SettingsError(
            "Slack has no bot token; set SLACK_BOT_TOKEN to the xoxb- token under OAuth & "
            "Permissions at https://api.slack.com/apps."
        )


async def serve(settings: Settings, platforms: list[Platform]) -> None:
    """One platform's failure is logged while another runs. The last one's is raised."""
    with stop_signal() as stop:
        async with open_services(settings, live_database(settings)) as services:
            sweeper = asyncio.create_task(sweep_for_ever(services, SystemClock()))
            try:
                await _run_platforms(services, platforms, stop)
            finally:
                sweeper.cancel()
                await asyncio.gather(sweeper, return_exceptions=True)
    _log.info("Stopped.")


async def _run_platforms(
    services: Services, platforms: list[Platform], stop: asyncio.Event
) -> None:
    running = {asyncio.ensure_future(platform(services, stop)) for platform in platforms}
    while running:
        ended, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        errors = [error for task in ended if (error := task.exception())]
        last = errors.pop() if errors and not running else None
        for error in errors:
            if isinstance(error, PlatformError):
                _log.error("%s", error)
            else:
                _log.error("A platform stopped unexpectedly.", exc_info=error)
        if last:
            raise last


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
