"""`kill -9` at random moments, on both platforms at once, while the talk goes on."""

import asyncio
import random
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from bot.cli.research.benchmarks.process import Bot, bot_for
from bot.cli.research.benchmarks.stand_ins.discord import DiscordStandIn
from bot.cli.research.benchmarks.stand_ins.endpoint import endpoint_settings
from bot.cli.research.benchmarks.stand_ins.slack import ADMIN, SlackStandIn
from bot.cli.research.benchmarks.traffic import Traffic, beats
from core.conversation.events import Message, Server
from core.policy.decisions import Outcome
from core.research.evaluation.scores import Row
from storage.database import open_database
from storage.keys import KeySource
from storage.overrides import OverrideRepository

_CHANNELS, _RATE, _ONE_CALL_IN = 4, 8, 4
_OVER_A_CAP = (Outcome.SERVER_LIMIT, Outcome.PERSON_LIMIT)
_LONGEST_LIFE_SECONDS = 2.0
_ONE_LONG_LIFE_IN = 15
"""Such short lives alone could never pay what is owed, and after ten minutes a mention is stale."""
_SHARE_KILLED_STARTING = 0.15
_SECONDS_WITHOUT_HEADWAY = 60


async def kills(lines: Sequence[Message], count: int, advance: Callable[[], None]) -> Row:
    settings = {"mode": "mentions", "burst_seconds": 0.02}
    async with (
        DiscordStandIn(_CHANNELS) as discord,
        SlackStandIn(_CHANNELS) as slack,
        endpoint_settings() as endpoint,
        bot_for(discord, slack, **settings, **endpoint) as bot,
    ):
        lots, start_seconds = random.Random(0), await bot.start()
        waits: list[float] = []
        said, calls, confirmed, faults = set(), set(), 0, Counter[str]()

        async def talk() -> None:
            traffic = [Traffic(stand_in, lines) for stand_in in (discord, slack)]
            async for number in beats(_RATE, 1e9):
                is_call = lots.randrange(_ONE_CALL_IN) == 0
                key = await traffic[number % 2].say(
                    lots.randrange(_CHANNELS), is_call, f"p{number}"
                )
                said.add(key)
                calls.update([key] * is_call)

        async def change_a_setting() -> None:
            nonlocal confirmed
            while True:
                if "is now" in await slack.command(ADMIN, f"set budget {confirmed + 1}"):
                    confirmed += 1
                await asyncio.sleep(0.3)

        def answers() -> Counter[str]:
            return Counter(key for stand_in in (discord, slack) for key, _ in stand_in.answers)

        def owed_of(asked: set[str]) -> set[str]:
            """Less those that the default caps pass over."""
            outcomes = _outcomes(bot.folder)
            return {key for key in asked - answers().keys() if outcomes.get(key) not in _OVER_A_CAP}

        async def caught_up() -> None:
            """With what has been said so far, for as long as it makes headway."""
            owed, to_store, began = set(calls), set(said), time.monotonic()
            before, moved = -1, began
            while left := len(owed_of(owed)) + len(to_store - _stored(bot.folder)):
                if left != before:
                    before, moved = left, time.monotonic()
                elif time.monotonic() - moved > _SECONDS_WITHOUT_HEADWAY:
                    break
                await asyncio.sleep(0.5)
            waits.append(time.monotonic() - began)

        await bot.settled()
        talking = asyncio.create_task(talk())
        for number in range(count):
            if bot.process and bot.process.returncode is None:
                if number % _ONE_LONG_LIFE_IN == 0:
                    await caught_up()
                changing = asyncio.create_task(change_a_setting())
                await asyncio.sleep(lots.uniform(0, _LONGEST_LIFE_SECONDS))
                changing.cancel()
            else:
                await bot.launch()
                await asyncio.sleep(lots.uniform(0, start_seconds))
            committed = _stored(bot.folder)
            await bot.kill()
            faults["committed_messages_lost"] += len(committed - _stored(bot.folder))
            faults["settings_lost"] += await _checked_budget(bot, slack.team) < confirmed
            _forget_logins(bot.folder)
            if lots.random() > _SHARE_KILLED_STARTING:
                await bot.start()
            advance()
        talking.cancel()
        if bot.process and bot.process.returncode is not None:
            await bot.start()

        await caught_up()
        await bot.settled()
        unanswered, outcomes = owed_of(calls), _outcomes(bot.folder)
        faults.update(f"unanswered_{outcomes.get(key, 'undecided')}" for key in unanswered)
        return {
            "kills": count,
            "messages": len(said),
            "mentions": len(calls),
            "over_a_cap": len(calls - answers().keys() - unanswered),
            "settings": confirmed,
            "longest_catch_up_seconds": round(max(waits)),
        } | {
            **faults,
            "never_caught_up": len(said - _stored(bot.folder)),
            "unanswered": len(unanswered),
            "answered_twice": sum(times > 1 for times in answers().values()),
        }


def _stored(folder: Path) -> set[str]:
    with closing(sqlite3.connect(folder / "chimein.db")) as connection:
        return {key for (key,) in connection.execute("SELECT message_id FROM messages")}


def _outcomes(folder: Path) -> dict[str, str]:
    with closing(sqlite3.connect(folder / "chimein.db")) as connection:
        return dict(connection.execute("SELECT message_id, outcome FROM decisions"))


def _forget_logins(folder: Path) -> None:
    """Or the bot would take this for a crash loop, and wait minutes before each start."""
    with closing(sqlite3.connect(folder / "chimein.db")) as connection, connection:
        connection.execute("DELETE FROM logins")


async def _checked_budget(bot: Bot, team: str) -> int:
    """Raises if the database does not open, or is damaged."""
    async with open_database(
        bot.folder / "chimein.db", KeySource(bot.folder / "chimein.key")
    ) as database:
        await database.check_integrity()
        stored = await OverrideRepository(database).load(Server("slack", team))
    return int(stored.get("C1", {}).get("unprompted_per_hour", 0))
