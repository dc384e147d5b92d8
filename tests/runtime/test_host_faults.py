"""A slow model, a listener that will not load, a long index, odd hardware, and a pooler."""

import asyncio
import os
import socket
import subprocess
import threading
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import torch

from bot.adapters.demo import DEMO_DOCS
from bot.workers import listener as listener_worker
from core.errors import ChimeinError
from core.evidence import Destination
from core.generators.instruct import InstructGenerator
from core.generators.options import InstructOptions
from core.networks import device, quantising
from core.search.query import Query
from tests.support.generators import Scripted
from tests.support.listening import Credulous
from tests.support.messages import ANN, BO, ROOM, message
from tests.support.programs import find_program
from tests.support.requests import request
from tests.support.running import connected
from tests.support.stage import stage


async def test_a_generation_past_its_limit_is_stopped_and_the_next_one_runs(tiny_base):
    generator, steps = (
        InstructGenerator(InstructOptions(str(tiny_base), reply_tokens=4000), "cpu"),
        [],
    )
    generator.limits = replace(generator.limits, end_tokens=[10**6], is_enough=lambda tokens: False)
    slow = generator.model.register_forward_hook(lambda *_: steps.append(time.sleep(0.05)))
    async with stage(generator, listener=Credulous(), generator_seconds=2) as room:
        assert room.outcome((await room.ask(ANN, "one?")).to) == "generator_failed"
        slow.remove()
        generator.limits = replace(generator.limits, most_tokens=3)
        assert room.outcome((await room.ask(ANN, "two?")).to) != "generator_failed"
    assert len(steps) <= 42


async def test_a_listener_that_failed_to_load_is_tried_again(monkeypatch):
    monkeypatch.setattr(listener_worker, "_FIRST_LOAD_PAUSE_SECONDS", 0.2)
    tries = []

    def load():
        tries.append(None)
        return Credulous() if len(tries) > 1 else 1 / 0

    worker = listener_worker.ListenerWorker(None, load)
    job = listener_worker.ListenerJob(message(ANN, "hello"), [], [])
    assert [await worker.hear(job), await worker.hear(job), len(tries)] == [None, None, 1]
    await asyncio.sleep(0.25)
    assert await worker.hear(job)
    worker.close()


async def test_indexing_one_servers_folder_holds_up_no_other_server():
    Path("big").mkdir()
    Path("big/a.md").write_text("# Cats\nCats sleep a lot.")
    docs = [{"folder": "big", "servers": ["big"]}, {"folder": DEMO_DOCS, "servers": [ROOM.server]}]
    async with stage(docs=docs) as room:
        sources, go_on = room.services.sources, threading.Event()
        index = sources._indexer.search.index
        sources._indexer.search.index = lambda *given: go_on.wait(30) and index(*given)
        Path("big/b.md").write_text("# Dogs\nDogs bark at night.")
        there = Destination(replace(ROOM, server="big"), message(BO, "").visibility)
        dogs = Query("when do dogs bark?")
        assert [r.found.name for r in await sources.find(dogs, there)] == ["a.md"]
        assert (await room.ask(ANN, "how do I reset my key?")).source
        go_on.set()
        async with asyncio.timeout(30):
            while len(results := await sources.find(dogs, there)) < 2:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        assert results[0].found.name == "b.md"


async def test_a_flood_from_a_generator_is_a_few_posts_and_says_that_it_stops(place):
    flood = " ".join(f"This is sentence number {number}." for number in range(2000))
    async with connected(place.server, Scripted(flood)):
        await place.ask(place.ann, "go on?")
    assert 2 <= len(place.said) <= 5 and "length limit" in place.said[-1]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that cannot use CUDA")
def test_a_card_that_torch_cannot_run_on_is_passed_over_with_a_reason(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    device._fault_of.cache_clear()
    assert device.pick_device("auto").type == "cpu" and "cannot run on it" in caplog.text
    with pytest.raises(ChimeinError, match='device = "cpu"'):
        device.pick_device("cuda")


def test_where_eight_bits_are_slow_the_model_runs_in_float32_and_says_so(
    tiny_base, monkeypatch, caplog
):
    assert quantising.kernel_slowdown() > 0
    monkeypatch.setattr(quantising, "kernel_slowdown", lambda: 20.0)
    generator = InstructGenerator(InstructOptions(str(tiny_base), reply_tokens=16), "cpu")
    assert any(type(layer) is torch.nn.Linear for layer in generator.model.modules())
    assert generator.generate([request("ann: hello?")]) and "20 times as long" in caplog.text


async def test_postgresql_is_reached_through_pgbouncer_by_a_hosted_services_url(
    postgres, monkeypatch, caplog
):
    program = find_program("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, name = postgres.rpartition("@")[2].split("/")
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pool.ini").write_text(
            f"[databases]\n{name} = host=127.0.0.1 port={address.split(':')[1]} user=chimein\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nauth_type = any\n"
            "pool_mode = session\nunix_socket_dir =\n"
        )
        user = "nobody" if os.geteuid() == 0 else None  # It will not run as root.
        pooler = await asyncio.create_subprocess_exec(
            program, f"{folder}/pool.ini", user=user, stderr=subprocess.PIPE
        )
        try:
            await pooler.stderr.readuntil(b"process up")
            url = f"postgresql://chimein@127.0.0.1:{port}/{name}?channel_binding=require&connect_timeout=5"
            async with stage(database_url=url) as room:
                assert await room.ask(ANN, "hello?")
        finally:
            pooler.kill()
            await pooler.wait()
    assert "sslmode=verify-full" in caplog.text
