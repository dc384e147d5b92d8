"""`kill -9` while reminders, repeats and digests fall due, and the platforms fail to post them."""

import asyncio
import random
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import product

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.cli.research.benchmarks.process import Bot, bot_for
from bot.cli.research.benchmarks.stand_ins.base import StandIn
from bot.cli.research.benchmarks.stand_ins.discord import DiscordStandIn
from bot.cli.research.benchmarks.stand_ins.slack import SlackStandIn
from bot.cli.research.benchmarks.traffic import UNCAPPED
from core.research.evaluation.scores import Row

_SHARE_THAT_FAIL = 0.3
"""Half of these are posted all the same, as when a proxy loses the platform's answer."""
_LONGEST_LIFE_SECONDS, _SECONDS_TO_CATCH_UP = 1.5, 20
_KILLS_A_DIGEST, _REPEATS = 10, 6
_CLOCKS_DIFFER_SECONDS = 10
_POSTING = ("/messages", "/chat.postMessage")


@dataclass
class _Promise:
    request_id: str
    mark: str
    """A word of its subject. Two members may ask for the same."""
    is_a_repeat: bool
    last_done: float = 0


class _Outage:
    def __init__(self, lots: random.Random) -> None:
        self._lots, self.share, self.failed = lots, 0.0, 0

    @web.middleware
    async def fail_some(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        is_a_post = request.method == "POST" and request.path.endswith(_POSTING)
        if not is_a_post or self._lots.random() >= self.share:
            return await handler(request)
        self.failed += 1
        if self._lots.random() < 0.5:
            await handler(request)
        return web.Response(status=503)


async def promises(count: int, advance: Callable[[], None]) -> Row:
    """Nobody waits for the hours to pass. While the bot is down, its rows are made due."""
    lots, channels = random.Random(0), max(1, count // _KILLS_A_DIGEST)
    outage, stand_ins = _Outage(lots), (DiscordStandIn(channels), SlackStandIn(channels))
    marks = ("zq" + "".join(letters) for letters in product("bcfgjkpvwx", repeat=4))
    for stand_in in stand_ins:
        stand_in.app.middlewares.append(outage.fail_some)
    async with stand_ins[0], stand_ins[1], bot_for(*stand_ins, **_settings()) as bot:
        await bot.start()
        owed, waiting = Counter[str](), list[_Promise]()
        for stand_in in stand_ins:
            waiting += await _asked_for(stand_in, count, marks)
            for channel in range(channels):
                news = f"FYI the {next(marks)} launch is postponed, legal needs more time"
                await stand_in.deliver(channel, "cy", news)
                owed[news.split()[2]] = 1
        await _until(lambda: sum(len(each.posts) for each in stand_ins) >= len(waiting), 10 * count)
        await bot.settled()
        await bot.kill()
        digests, receipts = len(owed), [len(each.posts) for each in stand_ins]
        lots.shuffle(waiting)
        outage.share, times_due = _SHARE_THAT_FAIL, Counter[bool]()

        def posted() -> Counter[str]:
            since = (each.posts[n:] for each, n in zip(stand_ins, receipts, strict=True))
            texts = [post.get("content") or post["text"] for posts in since for post in posts]
            return Counter(mark for text in texts for mark in owed if mark in text)

        for number in range(count):
            with_digests = min(channels, 1 + number // _KILLS_A_DIGEST)
            bot.configure(_settings(stand_ins, with_digests))
            for promise in _fall_due(bot, waiting, lots):
                owed[promise.mark] += 1
                times_due[promise.is_a_repeat] += 1
            await _start_later(bot)
            await asyncio.sleep(lots.uniform(0, _LONGEST_LIFE_SECONDS))
            await bot.kill()
            advance()
        outage.share = 0
        await _start_later(bot)
        await _until(lambda: not owed - posted(), _SECONDS_TO_CATCH_UP)
        await asyncio.sleep(2 * _LONGEST_LIFE_SECONDS)  # For any that would come twice.
        return {
            "kills": count,
            "reminders": times_due[False],
            "repeats": times_due[True],
            "digests": digests,
            "failed_posts": outage.failed,
            "lost": (owed - posted()).total(),
            "doubled": (posted() - owed).total(),
        }


def _settings(stand_ins: tuple[StandIn, ...] = (), with_digests: int = 0) -> dict[str, object]:
    """A digest that was set for this minute is due at the next start."""
    at = f"{datetime.now(UTC):%H:%M}"
    ids = (each.channel_id(n) for each in stand_ins for n in range(with_digests))
    digests = {f"{channel}.digest": at for channel in ids}
    return {"generator": "none", "mode": "mentions", "channels": digests, **UNCAPPED}


async def _asked_for(stand_in: StandIn, count: int, marks: Iterator[str]) -> list[_Promise]:
    asked, mark = [], ""
    for number in range(count + _REPEATS):
        is_a_repeat = number >= count
        mark = mark if number % 4 == 1 and not is_a_repeat else next(marks)
        when = "every 12 hours" if is_a_repeat else "in 12 hours"
        text = f"remind me {when} to fetch the {mark} parcel"
        key = await stand_in.deliver(number // 2 % stand_in.channels, f"p{number}", text, True)
        asked.append(_Promise(key, mark, is_a_repeat))
        await asyncio.sleep(0.1)
    return asked


def _fall_due(bot: Bot, waiting: list[_Promise], lots: random.Random) -> list[_Promise]:
    """Two reminders, and a repeat whose last time is well behind it."""
    now, due = datetime.now(UTC), list[_Promise]()
    with _database(bot) as database:
        query = "SELECT message_id FROM notes WHERE due_at > ? AND sending_at IS NULL"
        not_due = {key for (key,) in database.execute(query, [_stamp(now + timedelta(hours=1))])}
        for promise in waiting:
            if promise.request_id not in not_due:
                promise.last_done = time.monotonic()
        rested = time.monotonic() - _CLOCKS_DIFFER_SECONDS
        ready = [each for each in waiting if each.last_done < rested]
        due += [each for each in ready if not each.is_a_repeat][:2]
        repeats = [each for each in ready if each.is_a_repeat]
        due += [lots.choice(repeats)] if repeats else []
        for promise in due:
            promise.last_done = time.monotonic()
            update = "UPDATE notes SET due_at = ? WHERE message_id = ?"
            database.execute(update, (_stamp(now), promise.request_id))
    return due


async def _start_later(bot: Bot) -> None:
    """As if long enough had passed for another try, and for this to be no crash loop."""
    long_ago = _stamp(datetime.now(UTC) - timedelta(hours=1))
    with _database(bot) as database:
        database.execute("DELETE FROM logins")
        database.execute("UPDATE notes SET sending_at = ? WHERE sending_at IS NOT NULL", [long_ago])
    await bot.start()


@contextmanager
def _database(bot: Bot) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(bot.folder / "chimein.db")) as connection, connection:
        yield connection


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S.%f}"


async def _until(is_so: Callable[[], bool], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not is_so():  # noqa: ASYNC110
                await asyncio.sleep(0.5)
