"""What single things cost: a start, an `icred` reply, and a model judge's verdict."""

import statistics
import time
from collections.abc import Sequence

from bot.cli.research.benchmarks.process import bot_for
from bot.cli.research.benchmarks.stand_ins.discord import DiscordStandIn
from core.conversation.context import Context
from core.conversation.events import Message, Person
from core.generators.options import IcredOptions
from core.prompts.context import request_for
from core.research.evaluation.scores import Row

_ME = Person("chime", "chime", is_bot=True)
_WINDOW = 6
_REPLIES, _BATCH, _VERDICTS, _STARTS = 192, 16, 12, 3


async def start(generator: str) -> Row:
    """The first start, which may download and fill caches, is not counted."""
    async with DiscordStandIn() as discord, bot_for(discord, generator=generator) as bot:
        seconds = []
        for _ in range(1 + _STARTS):
            seconds.append(await bot.start())
            await bot.kill()
    return {"generator": generator, "median_seconds": round(statistics.median(seconds[1:]), 1)}


def icred_reply(lines: Sequence[Message]) -> Row:
    from core.generators.icred import IcredGenerator

    generator = IcredGenerator(IcredOptions())
    requests = [
        request_for(w[-1:], Context(w[-1].space, _WINDOW, w), _ME)
        for w in _windows(lines, _REPLIES)
    ]
    seconds = []
    for request in requests:
        started = time.perf_counter()
        generator.generate([request])
        seconds.append(time.perf_counter() - started)
    started = time.perf_counter()
    for first in range(0, _REPLIES, _BATCH):
        generator.generate(requests[first : first + _BATCH])
    return {
        "median_ms": round(1000 * statistics.median(seconds)),
        f"replies_a_second_in_batches_of_{_BATCH}": round(
            _REPLIES / (time.perf_counter() - started)
        ),
    }


def model_judge(lines: Sequence[Message], our_cpu_ms: float | None) -> Row:
    from core.research.evaluation.model_judge import MODEL, ModelJudge

    judge, (first, *windows) = ModelJudge(), _windows(lines, 1 + _VERDICTS)
    judge.would_answer(first, _ME)
    started = time.process_time()
    for window in windows:
        judge.would_answer(window, _ME)
    cpu_ms = 1000 * (time.process_time() - started) / _VERDICTS
    times = round(cpu_ms / our_cpu_ms) if our_cpu_ms else None
    return {"judge": MODEL, "cpu_ms_a_message": round(cpu_ms), "times_chimeins": times}


def _windows(lines: Sequence[Message], count: int) -> list[Sequence[Message]]:
    starts = (number * max(len(lines) - _WINDOW, 0) // count for number in range(count))
    return [lines[first : first + _WINDOW] for first in starts]
