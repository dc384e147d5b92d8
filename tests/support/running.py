"""Running the bot for real: in this process, or as the `chimein` command."""

import asyncio
import os
import sqlite3
import subprocess
import sys
from contextlib import asynccontextmanager, closing
from functools import cache
from pathlib import Path

from typer.testing import CliRunner

from bot.cli.app import app
from bot.runtime.serve import configured_connections
from bot.runtime.services import live_database, open_services
from bot.settings import Settings
from core.conversation.events import Server
from tests.support.postgres import fetch

ROOT = Path(__file__).parents[2]
WAIT_SECONDS = float(os.environ.get("TEST_WAIT_SECONDS", "40"))
CHIMEIN = [sys.executable, "-m", "bot"]


def environment(**variables):
    return {**os.environ, "PYTHONPATH": str(ROOT), **variables}


def chimein(*arguments, input="", **variables):
    return subprocess.run(
        [*CHIMEIN, *map(str, arguments)],
        input=input,
        capture_output=True,
        text=True,
        env=environment(**variables),
        check=False,
    )


def run(*arguments, input=None):
    """A command in this process, where models are loaded already. Returns what it printed."""
    return CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False).stdout


async def until(condition, seconds=WAIT_SECONDS):
    """Wait for something that happens across a socket."""
    async with asyncio.timeout(seconds):
        while not (result := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return result


def rows(query):
    if url := os.environ.get("CHIMEIN_DATABASE_URL"):
        return fetch(url, query)
    with closing(sqlite3.connect(_database_file(Path.cwd()))) as connection:
        return connection.execute(query).fetchall()


@cache
def _database_file(test_folder):
    """Reading the settings is too slow to do at every poll."""
    return Settings().data_dir / "chimein.db"


@asynccontextmanager
async def connected(server, generator, listener=None, /, **overrides):
    """The bot, connected to a stand-in server. Leaving stops it, which answers all who wait."""
    section = server.settings | overrides.pop(server.platform, {})
    defaults = {"burst_seconds": 0, "mode": "mentions", server.platform: section}
    settings, stop = Settings(**defaults | overrides), asyncio.Event()
    async with open_services(settings, live_database(settings), generator, listener) as services:
        first, *others = configured_connections(settings)
        serving = asyncio.create_task(first(services, stop))
        also = [asyncio.create_task(each(services, stop)) for each in others]
        try:
            await until(lambda: serving.done() or server.is_connected)
            if serving.done():
                serving.result()
            yield services
        finally:
            stop.set()
            await asyncio.gather(serving, *also)


def on_disk():
    return b"".join(path.read_bytes() for path in Settings().data_dir.glob("chimein.db*"))


async def stored_text(services):
    """Every stored message and answer, unsealed, with all its names."""
    store, found = services.store, []
    for *server, author in rows("SELECT DISTINCT platform, server, author_id FROM messages"):
        found += await store.messages.by(Server(*server), author)
    for server in rows("SELECT DISTINCT platform, server FROM answers"):
        found += await store.answers.of(Server(*server))
    return repr(found)


async def is_caught_up(services):
    await until(lambda: services.health.is_ready and rows("SELECT 1 FROM presence"))
    await asyncio.sleep(0.3)
