"""How soon the default model's first words about an active room show, beside another checkout's.

    python -m benchmarks.first_words_about_a_room CHECKOUT

Each runs as `chimein run`, against a stand-in for Discord. Friends plan a trip, and ask about it.
"""

import asyncio
import os
import statistics
import sys
import time
from pathlib import Path

from bot.cli.research.benchmarks.process import bot_for
from bot.cli.research.benchmarks.stand_ins.discord import DiscordStandIn
from bot.cli.research.benchmarks.traffic import UNCAPPED

TALK = """\
nia: ferry for the island is 8:40 on saturday
omar: i can do the tickets, 14 each return
lee: ill bring the big cool box
nia: my mum says the north beach is closed this month
omar: south cove then, its a 20 min walk
lee: someone bring sun cream, i burnt last time
nia: got a new bottle, ill pack it
omar: last boat back is 18:15 so dont wander off"""
ASKED = (
    "what time is the ferry?",
    "who is getting the tickets?",
    "which beach are we going to?",
    "who has the sun cream?",
    "when is the last boat back?",
)
SETTLING_SECONDS, QUIET_SECONDS = 25, 4


async def median_seconds():
    settings = UNCAPPED | {"generator": "instruct", "burst_seconds": 0}
    async with DiscordStandIn() as discord, bot_for(discord, **settings) as bot:
        await bot.start()
        for line in TALK.splitlines():
            await discord.deliver(0, *line.split(": ", 1))
        await asyncio.sleep(SETTLING_SECONDS)
        waits = []
        for number, question in enumerate(ASKED):
            began, key = time.monotonic(), await discord.deliver(0, f"sam{number}", question, True)
            while not (shown := [at for asked, at in discord.answers if asked == key]):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            waits.append(shown[0] - began)
            await bot.settled()
            await asyncio.sleep(QUIET_SECONDS)
    return statistics.median(waits)


def main(other):
    medians = []
    for checkout in (Path(other).resolve(), Path(__file__).parents[1]):
        os.chdir(checkout)  # `python -m bot` then finds that one first.
        medians.append(asyncio.run(median_seconds()))
    theirs, ours = medians
    print(f"First words: {theirs:.1f} s there, {ours:.1f} s here, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
