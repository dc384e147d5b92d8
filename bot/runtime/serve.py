"""Serving every configured platform in one process, until told to stop."""

import asyncio
import gc
import logging
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from bot.errors import SettingsError
from bot.runtime.erasing import sweep_for_ever
from bot.runtime.monitor import keep_watch, monitoring
from bot.runtime.services import live_database, open_services
from bot.runtime.supervising import Connection, run_all
from bot.runtime.waiting import first_of
from bot.settings import Settings
from bot.settings.model import WorkspaceSettings
from core.clock import SystemClock

_log = logging.getLogger(__name__)

_CHANNEL_ID = re.compile(r"\d+|[CDG][A-Z]*\d[A-Z\d]*", re.IGNORECASE)

_NEW_OBJECTS_WHILE_LOADING = 100_000
"""Between garbage collections, which would slow the imports."""
_SWITCH_SECONDS = 0.001
"""How long the event loop may wait for a network's thread to let go of the interpreter."""


def configured_connections(settings: Settings) -> list[Connection]:
    for key in settings.channels:
        if not _CHANNEL_ID.fullmatch(key):
            _log.warning("[channels.%s] matches no channel; use the id, not the name.", key)
    connections = []
    if (discord := settings.discord).token:
        from bot.adapters.discord.connection import serve_discord

        for shard in dict.fromkeys(discord.shards or range(discord.shard_count)):
            name = f"discord shard {shard}" if discord.shard_count > 1 else "discord"
            connections.append(Connection(name, partial(serve_discord, shard)))
    for name, workspace in settings.slack.by_name.items():
        check_slack_tokens(name, workspace)
        if workspace.bot_token:
            from bot.adapters.slack.connection import serve_slack

            connections.append(Connection(name, partial(serve_slack, workspace)))
    return connections


def check_slack_tokens(name: str, slack: WorkspaceSettings) -> None:
    can_receive = slack.app_token or slack.signing_secret
    if name != "slack" and not (slack.bot_token and can_receive):
        raise SettingsError(
            f"[slack.workspaces.{name.removeprefix('slack ')}] lacks a token; give it a bot_token, "
            "and an app_token or a signing_secret."
        )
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


async def serve(settings: Settings, connections: list[Connection]) -> None:
    usual = gc.get_threshold()
    gc.set_threshold(_NEW_OBJECTS_WHILE_LOADING)
    with stop_signal() as stop:
        async with (
            open_services(settings, live_database(settings)) as services,
            monitoring(services),
        ):
            # The libraries' objects last for ever, and collecting among them stalls the loop.
            gc.freeze()
            gc.set_threshold(*usual)
            sys.setswitchinterval(_SWITCH_SECONDS)
            sweeper = asyncio.create_task(sweep_for_ever(services, SystemClock()))
            serving = asyncio.create_task(run_all(services, connections, stop))
            try:
                await first_of(serving, keep_watch(services))
            finally:
                stop.set()
                sweeper.cancel()
                await asyncio.gather(serving, sweeper, return_exceptions=True)
    _log.info("Stopped.")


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
