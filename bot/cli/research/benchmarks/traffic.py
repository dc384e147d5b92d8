"""Real chat, dealt out to many channels so that each gets an unbroken stretch of it."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence

from bot.cli.research.benchmarks.stand_ins.base import StandIn
from core.conversation.events import Message

UNCAPPED = dict.fromkeys(
    ("server_replies_per_hour", "person_replies_per_minute", "person_replies_per_hour"), 1_000_000
) | {"endpoint_tokens_per_day": 1_000_000_000}
_STRIDE = 397


class Traffic:
    def __init__(self, stand_in: StandIn, lines: Sequence[Message]) -> None:
        self._stand_in, self._lines = stand_in, lines
        self._said = [0] * stand_in.channels
        self.sent = 0

    async def say(self, channel: int, calls_bot: bool = False, speaker: str | None = None) -> str:
        line = self._lines[(channel * _STRIDE + self._said[channel]) % len(self._lines)]
        self._said[channel] += 1
        self.sent += 1
        return await self._stand_in.deliver(
            channel, speaker or line.author.name, line.text[:1900], calls_bot
        )


async def beats(rate: float, seconds: float) -> AsyncIterator[int]:
    """Counts at a steady rate. It never waits for the bot, and makes up for any delay."""
    started = time.monotonic()
    for number in range(int(rate * seconds)):
        await asyncio.sleep(started + number / rate - time.monotonic())
        yield number
