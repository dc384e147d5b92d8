"""Search, `forgetme` and start-up, with much history in one channel.

    python -m benchmarks.large_history TRANSCRIPT [MESSAGES]

The listener reads the transcript's first 5,000 lines, which are then stored over and over.
"""

import asyncio
import random
import statistics
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bot.adapters.local import LocalOutlet
from bot.cli.research.readers.log_folders import load_log
from bot.history.messages import Reader
from bot.runtime.erasure import forget_person
from bot.runtime.pipeline import Pipeline
from bot.runtime.services import live_database, open_services
from bot.settings import Settings
from core.clock import SystemClock
from core.conversation.events import Person, Space
from core.listening.listener import Listener
from core.search.message_records import reader_of, record_of
from storage.message_rows import to_row
from storage.records import RecordRepository
from storage.schema import messages

ROOM, ME = Space("bench", "server", "main"), Person("chime", "chime", is_bot=True)


async def fill(settings, said, count):
    listener, start = Listener.load(), datetime.now(UTC) - timedelta(seconds=count)
    pairs = zip(said, listener.hear(said), strict=True)
    records = [record_of(*pair, reader_of(listener.encoder.identity)) for pair in pairs]
    async with live_database(settings) as database:
        repository = RecordRepository(database)
        for first in range(0, count, len(said)):
            rows = []
            for number, (line, record) in enumerate(zip(said, records, strict=True), first):
                when = start + timedelta(seconds=number)
                message = replace(line, space=ROOM, id=f"{first}/{line.id}", time=when)
                own = record._replace(
                    parent=f"{first}/{record.parent}", conversation=f"{first}/{record.conversation}"
                )
                rows.append(
                    to_row(message, database.cipher) | {"record": repository.sealed(message, own)}
                )
            async with database.begin() as connection:
                await connection.execute(messages.insert(), rows)


async def timed(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def measure(settings, said):
    started = time.perf_counter()
    async with open_services(settings, live_database(settings)) as services:
        print(f"start-up: {time.perf_counter() - started:.2f} s")
        history = Pipeline(services, LocalOutlet(ME, SystemClock(), print), SystemClock()).history
        before, reader = psutil.Process().memory_info().rss, Reader(ROOM, [ROOM], lambda m: True)
        lines = random.Random(0).sample([m.text for m in said if 30 < len(m.text) < 80], 41)
        now = datetime.now(UTC)
        first, whole, *rest = [
            await timed(history.search(reader, f"who said {text}", now))
            for text in (lines[0], "zyzzyva quokka", *lines[1:])
        ]
        print(f"the first search: {first:.2f} s. Then one for what nobody said: {whole:.1f} s")
        median, most = (1000 * figure(rest) for figure in (statistics.median, max))
        print(f"later ones: median {median:.0f} ms, at most {most:.0f}")
        print(f"more memory: {(psutil.Process().memory_info().rss - before) / 1e6:.0f} MB")
        seconds = await timed(forget_person(services, ROOM.home, said[100].author.id, now))
        print(f"forgetme: {seconds:.1f} s")


def main(transcript, count=1_000_000):
    said = load_log(Path(transcript), None).messages[:5000]
    with TemporaryDirectory() as folder:
        settings = Settings(data_dir=folder, generator="none")
        asyncio.run(fill(settings, said, int(count)))
        asyncio.run(measure(settings, said))


if __name__ == "__main__":
    main(*sys.argv[1:])
