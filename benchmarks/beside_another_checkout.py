"""CPU, start-up and memory beside another checkout, such as a release, in the same run.

    python -m benchmarks.beside_another_checkout CHECKOUT IRC_LOG [RATE]

Both run with this interpreter. The live rate should be one that the slower of them keeps up with.
"""

import asyncio
import os
import statistics
import subprocess
import sys
from pathlib import Path

from bot.cli.research.benchmarks import load, process
from bot.cli.research.benchmarks.stand_ins.discord import DiscordStandIn
from bot.cli.research.benchmarks.stand_ins.slack import SlackStandIn
from bot.cli.research.readers.log_folders import load_log

SECONDS, CHANNELS = 20, 50


def replay_cpu(checkout, text):
    before = os.times()
    command = [sys.executable, "-m", "bot", "replay", "--generator", "none", "--json"]
    subprocess.run(command, cwd=checkout, input=text, capture_output=True, check=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


async def start():
    endpoint = {"url": "http://127.0.0.1:9/v1", "model": "never-asked"}
    async with (
        DiscordStandIn(CHANNELS) as discord,
        process.bot_for(discord, generator="endpoint", endpoint=endpoint) as bot,
    ):
        seconds = []
        for _ in range(4):
            await bot.kill()
            seconds.append(await bot.start())
        memory = (await bot.metrics()).total("process_resident_memory_bytes")
    return statistics.median(seconds[1:]), memory / 1e6


def measure(checkout, log, rate):
    os.chdir(checkout)  # `python -m bot` then finds that one first.
    said, lines = load_log(log, None).messages, log.read_bytes().splitlines(keepends=True)
    replay_cpu(checkout, few := b"".join(lines[:20]))
    fixed = replay_cpu(checkout, few)
    found = {
        "replay, CPU ms a message": 1000
        * (replay_cpu(checkout, b"".join(lines)) - fixed)
        / len(said)
    }
    for kind in (DiscordStandIn, SlackStandIn):
        row = asyncio.run(load.intake(kind(CHANNELS), said, rate, SECONDS))
        found[f"{row['platform']}, CPU ms a message"] = row["cpu_ms_a_message"]
    found["start with an endpoint, s"], found["memory then, MB"] = asyncio.run(start())
    return found


def main(other, log, rate=25):
    checkouts, log = (Path(other).resolve(), Path(__file__).parents[1]), Path(log).resolve()
    theirs, ours = (measure(checkout, log, int(rate)) for checkout in checkouts)
    for name, value in ours.items():
        print(
            f"{name}: {theirs[name]:.1f} there, {value:.1f} here, ratio {theirs[name] / value:.2f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
