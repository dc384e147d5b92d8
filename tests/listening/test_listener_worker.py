import asyncio
import threading
from contextlib import closing
from dataclasses import replace

from bot.workers.listener import ListenerJob, ListenerWorker
from core.listening.following import follow
from tests.support.listening import assert_same, shipped_listener, talk
from tests.support.messages import ROOM


async def hear_in_turn(worker, said, start=0):
    return [await worker.hear(ListenerJob(said[n], said[:n], ())) for n in range(start, len(said))]


def channel(seed, count):
    """Its messages, addressed, and the readings that the listener gives them when left alone."""
    space = replace(ROOM, channel=str(seed))
    heard = follow([replace(m, space=space) for m in talk(count, seed)], shipped_listener())
    return tuple(zip(*heard, strict=True))


async def test_many_channels_at_once_are_each_read_as_if_alone():
    channels = [channel(seed, 6) for seed in range(60)]
    starts = [3 * (seed % 7 == 0) for seed in range(60)]  # Some are joined halfway.
    with closing(ListenerWorker(shipped_listener(), shipped_listener)) as worker:
        found = await asyncio.gather(
            *(hear_in_turn(worker, said, n) for (said, _), n in zip(channels, starts, strict=True))
        )
    for readings, (_, expected), start in zip(found, channels, starts, strict=True):
        assert_same(readings, expected[start:])


async def test_the_event_loop_reads_nothing():
    listener, threads = shipped_listener(), []
    hear = listener.hear
    listener.hear = lambda *given: threads.append(threading.current_thread()) or hear(*given)
    with closing(ListenerWorker(listener, shipped_listener)) as worker:
        await hear_in_turn(worker, channel(0, 12)[0], start=10)
    assert len(threads) == 2 and threading.current_thread() not in threads


async def test_a_message_that_breaks_the_listener_costs_no_other_its_reading(caplog):
    listener, said = shipped_listener(), [channel(seed, 1)[0] for seed in range(3)]
    real, (poison,) = listener.hear, said[1]
    listener.hear = lambda given, *rest: 1 / 0 if poison in given else real(given, *rest)
    with closing(ListenerWorker(listener, shipped_listener)) as worker:
        found = await asyncio.gather(*(hear_in_turn(worker, each) for each in said))
    assert [reading is not None for (reading,) in found] == [True, False, True]
    assert "The listener failed." in caplog.text
