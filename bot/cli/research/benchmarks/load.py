"""The bot under load: steady intake, a raid, and memory over a long run."""

import asyncio
import random
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

from bot.cli.research.benchmarks.process import Metrics, bot_for
from bot.cli.research.benchmarks.stand_ins.base import StandIn
from bot.cli.research.benchmarks.stand_ins.discord import CHANNELS_IN_SERVER, DiscordStandIn
from bot.cli.research.benchmarks.traffic import UNCAPPED, Traffic, beats
from core.conversation.events import Message
from core.research.evaluation.scores import Row

_FIRST_REPLY_SECONDS = 300
_DECIDED = "chimein_decision_seconds"
_RAID_RATE, _RAID_SECONDS = 500, 20
_BUSY_CHANNELS = 500
_IN_FLIGHT = 200


async def intake(
    stand_in: StandIn, lines: Sequence[Message], rate: int, seconds: int, **settings: Any
) -> Row:
    """Every three seconds a message mentions the bot, so that `icred` writes meanwhile."""
    async with stand_in, bot_for(stand_in, **UNCAPPED, **settings) as bot:
        await bot.start()
        traffic, lots = Traffic(stand_in, lines), random.Random(0)
        await traffic.say(0, calls_bot=True)
        async with asyncio.timeout(_FIRST_REPLY_SECONDS):  # It loads what every reply needs.
            while not stand_in.answers:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        before, started = await bot.settled(), time.monotonic()
        async for number in beats(rate, seconds):
            await traffic.say(lots.randrange(stand_in.channels), calls_bot=number % (3 * rate) == 0)
        taken, after = time.monotonic() - started, await bot.settled()
    decided = after.total(f"{_DECIDED}_count") - before.total(f"{_DECIDED}_count")
    cpu = after.total("process_cpu_seconds_total") - before.total("process_cpu_seconds_total")
    return {
        "platform": stand_in.platform,
        "decided_a_second": round(decided / taken),
        "percent_within_250_ms": after.percent_within(_DECIDED, 0.25),
        "percent_within_100_ms": after.percent_within(_DECIDED, 0.1),
        "shed": int(after.total("chimein_shed_total")),
        "replies": len(stand_in.answers),
        "cpu_ms_a_message": round(1000 * cpu / decided, 1) if cpu else None,
        "percent_of_lag_within_50_ms": after.percent_within(
            "chimein_loop_lag_seconds", 0.05, generating="yes"
        ),
    }


async def raid(lines: Sequence[Message]) -> list[Row]:
    """New accounts flood one server, a tenth of them with mentions. Another server goes on."""
    async with (
        DiscordStandIn(2 * CHANNELS_IN_SERVER) as discord,
        bot_for(discord, burst_seconds=0) as bot,
    ):
        await bot.start()
        traffic = Traffic(discord, lines)

        async def flood() -> None:
            async for number in beats(_RAID_RATE, _RAID_SECONDS):
                await traffic.say(number % CHANNELS_IN_SERVER, number % 10 == 0, f"raider{number}")

        async def neighbour(phase: str) -> Row:
            asked = {}
            async for number in beats(1, _RAID_SECONDS):
                key = await traffic.say(CHANNELS_IN_SERVER + number, True, f"member{traffic.sent}")
                asked[key] = time.monotonic()
            metrics = await bot.settled()
            waits = [1000 * (at - asked[key]) for key, at in discord.answers if key in asked]
            return {
                "phase": phase,
                "answered": f"{len(waits)} of {len(asked)}",
                "median_ms": round(statistics.median(waits)) if waits else None,
                "slowest_ms": round(max(waits)) if waits else None,
            } | _shed(metrics)

        calm = await neighbour("calm")
        return [calm, (await asyncio.gather(neighbour("raid"), flood()))[0]]


async def memory(
    lines: Sequence[Message], channels: int, messages: int, advance: Callable[[], None]
) -> list[Row]:
    """Each channel speaks once. Then 500 are busy at a time, a set that moves through them all."""
    async with DiscordStandIn(channels) as discord, bot_for(discord, **UNCAPPED) as bot:
        await bot.start()
        traffic, lots, rows = Traffic(discord, lines), random.Random(0), []
        for number in range(1, messages + 1):
            busy = channels * number // messages + lots.randrange(_BUSY_CHANNELS)
            await traffic.say(
                (number if number <= channels else busy) % channels, number % 1000 == 1
            )
            advance()
            if number % (_IN_FLIGHT // 2) == 0:
                discord.messages.clear()
                while number - _taken_in(await bot.metrics()) > _IN_FLIGHT:  # noqa: ASYNC110
                    await asyncio.sleep(0.15)
            if number in (messages // 10, messages // 4, messages // 2, messages):
                metrics = await bot.settled()
                size = metrics.total("process_resident_memory_bytes")
                rows.append(
                    {"messages": number, "resident_mb": round(size / 1e6) or None} | _shed(metrics)
                )
        return rows


def _taken_in(metrics: Metrics) -> float:
    return metrics.total(f"{_DECIDED}_count") + metrics.total("chimein_shed_total", kind="message")


def _shed(metrics: Metrics) -> Row:
    kinds = {"listening": "not_listened_to", "message": "dropped", "reply": "replies_shed"}
    return {
        name: int(metrics.total("chimein_shed_total", kind=kind)) for kind, name in kinds.items()
    }
