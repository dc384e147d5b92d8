"""CPU, start-up and memory beside another checkout, such as a release, in the same run.

    python -m benchmarks.beside_another_checkout CHECKOUT IRC_LOG MANUAL [PART ...]

Both run with this interpreter. The parts are replay, live, rate and start, and by default all run.
"""

import asyncio
import os
import statistics
import subprocess
import sys
from bisect import bisect
from pathlib import Path

from bot.cli.research.benchmarks import load, process
from bot.cli.research.benchmarks.stand_ins.discord import DiscordStandIn
from bot.cli.research.benchmarks.stand_ins.slack import SlackStandIn
from bot.cli.research.readers.log_folders import load_log

HERE = Path(__file__).resolve().parents[1]
SECONDS, CHANNELS, LIVE_RATE = 20, 500, 200
RATES = (100, 150, 200, 250, 300, 400, 500, 600, 700, 850, 1000, 1250, 1500, 1750, 2000)


def replay_cpu(text):
    before = os.times()
    command = [sys.executable, "-m", "bot", "replay", "--generator", "none", "--json"]
    subprocess.run(command, input=text, capture_output=True, check=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def replay(log, manual):
    lines = log.read_bytes().splitlines(keepends=True)
    replay_cpu(few := b"".join(lines[:20]))
    seconds = replay_cpu(b"".join(lines)) - replay_cpu(few)
    return {"replay, CPU ms a message": 1000 * seconds / len(load_log(log, None).messages)}


def live(log, manual):
    said = load_log(log, None).messages
    rows = (
        asyncio.run(load.intake(kind(CHANNELS), said, LIVE_RATE, SECONDS))
        for kind in (DiscordStandIn, SlackStandIn)
    )
    return {f"{row['platform']}, CPU ms a message": row["cpu_ms_a_message"] for row in rows}


def rate(log, manual):
    said = load_log(log, None).messages

    def is_too_fast(rate):
        row = asyncio.run(load.intake(DiscordStandIn(CHANNELS), said, rate, SECONDS))
        print(rate, row, file=sys.stderr)
        return row["percent_within_250_ms"] < 99 or row["shed"] > 0

    return {"messages a second, in time": (0, *RATES)[bisect(RATES, False, key=is_too_fast)]}


def start(log, manual):
    async def timed():
        endpoint = {"url": "http://127.0.0.1:9/v1", "model": "never-asked"}
        async with (
            DiscordStandIn() as discord,
            process.bot_for(discord, generator="endpoint", endpoint=endpoint) as bot,
        ):
            bot.add_documents(manual)
            seconds = []
            for _ in range(4):  # The first start indexes the manual.
                await bot.kill()
                seconds.append(await bot.start())
            await asyncio.sleep(3)
            memory = (await bot.metrics()).total("process_resident_memory_bytes")
        return {"start to ready, s": statistics.median(seconds[1:]), "memory, MB": memory / 1e6}

    return asyncio.run(timed())


def main(other, log, manual, *parts):
    other, log, manual = (Path(path).resolve() for path in (other, log, manual))
    for part in (replay, live, rate, start):
        if part.__name__ in parts or not parts:
            os.chdir(other)  # `python -m bot` then finds that one first.
            theirs = part(log, manual)
            os.chdir(HERE)
            for name, ours in part(log, manual).items():
                print(f"{name}: {theirs[name]:.2f} there, {ours:.2f} here", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
