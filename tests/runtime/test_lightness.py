"""What makes the bot quick and light changes none of its results."""

import asyncio
import re
import subprocess
import sys
import time
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from safetensors.numpy import load_file

from bot.adapters.demo import DEMO_DOCS, sample_for
from bot.adapters.replay import play_log
from bot.report.recording import Recording
from bot.runtime.services import open_services
from bot.settings import Settings
from bot.workers.pace import Pace
from core.conversation.events import Content, Deletion, Edit, Person
from core.listening.listener import Listener
from core.recaps.scoring import WORTH_TELLING
from core.search.line_judges import STORED, fitted
from core.search.revisions import REVISES
from storage.database import scratch_database
from tests.support.history import HALL, OTHER, WHO_BOOKS, command
from tests.support.listening import shipped_listener
from tests.support.logs import write_transcript
from tests.support.messages import ANN, BO, ROOM, at, message
from tests.support.running import ROOT, environment
from tests.support.stage import stage


def talk():
    return [
        message(Person(name, name), text, 400 * number + 20 * n, space, id=f"{number}.{n}")
        for number, space in enumerate((ROOM, OTHER, ROOM))
        for n, (name, text) in enumerate(sample_for("chime"))
    ]


async def played(events):
    settings, recording = Settings(mode="help", generator="none"), Recording()
    async with open_services(settings, scratch_database()) as services:
        await play_log(services, events, lambda *shown: None, recording=recording)
    return [
        (
            seen.message.text,
            seen.decision and seen.decision.outcome,
            seen.reading and (seen.reading.conversation, seen.reading.addressee),
            seen.reading and pytest.approx(seen.reading.confidence, abs=1e-3),
        )
        for seen in recording.seen
    ]


async def test_a_replay_that_reads_ahead_decides_as_the_live_bot_does(monkeypatch):
    events = [*talk(), Deletion(ROOM, "0.6", at(125)), Edit(ROOM, "2.0", at(810), Content("hm"))]
    events.sort(key=lambda event: event.time)
    ahead = await played(events)
    monkeypatch.setattr("bot.runtime.playback.PlaybackDriver.expect", lambda *_: asyncio.sleep(0))
    assert ahead == await played(events) and len(ahead) > len(talk())


async def test_only_a_fast_stream_of_messages_waits_for_company():
    pace = Pace()

    async def waits(arrivals):
        for _ in range(arrivals):
            pace.note_arrival(time.monotonic())
        waiting = asyncio.create_task(pace.wait_for_the_beat(time.monotonic()))
        await asyncio.sleep(0)
        has_to = not waiting.done()
        await waiting
        return has_to

    assert not await waits(1) and await waits(30)
    await asyncio.sleep(0.5)
    assert not await waits(1)


async def test_after_a_restart_a_search_finds_old_lines_as_well_as_new(monkeypatch, engine):
    monkeypatch.setattr("bot.history.indexes._LATEST", 3)
    async with stage(mode="follow", generator="none") as room:
        await room.say(BO, HALL)
        for text in ("nice weather", "lunch is here", "the van is parked behind the bakery"):
            await room.say(ANN, text, 600)
        gone = await room.say(ANN, "the van keys are in the drawer", 600)
    for query, found in (("van parked", "bakery"), (WHO_BOOKS, "village hall")):
        async with stage(mode="follow", generator="none", start=9000) as room:
            assert found in await command(room, f"search {query}")
            await room.delete(gone)
            assert "drawer" not in await command(room, "search van keys")


def test_the_shipped_judges_are_those_of_their_examples():
    encoder = shipped_listener().encoder
    for judge in (REVISES, WORTH_TELLING):
        assert np.allclose(load_file(STORED)[judge.key(encoder)], fitted(judge, encoder), atol=0.05)


def test_listener_weights_of_the_last_release_hear_as_these_do(tmp_path):
    show = ["git", "-C", ROOT, "show", "857a23a:core/weights/listener.safetensors"]
    if (got := subprocess.run(show, capture_output=True, check=False)).returncode:
        pytest.skip("needs the repository's history")
    (old := tmp_path / "old.safetensors").write_bytes(got.stdout)
    said = [replace(each, space=ROOM) for each in talk()]
    before, now = (each.hear(said) for each in (Listener.load(old), Listener.load()))
    assert [(e.conversation, e.addressee) for e in before] == [
        (e.conversation, e.addressee) for e in now
    ]


async def test_a_bot_with_an_endpoint_and_documents_never_imports_torch(model_server, tmp_path):
    log = write_transcript(tmp_path / "log.jsonl", (0, "ann", "@chime how do I reset my key?"))
    command = [sys.executable, "-X", "importtime", "-m", "bot", "replay", log, "--docs", DEMO_DOCS]
    variables = {"CHIMEIN_ENDPOINT__URL": model_server.url, "CHIMEIN_ENDPOINT__MODEL": "big"}
    done = await asyncio.to_thread(
        subprocess.run,
        [*command, "--generator", "endpoint"],
        capture_output=True,
        text=True,
        env=environment(**variables),
    )
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "lantern key reset" in model_server.prompt
    assert "onnxruntime" in imported and not imported & {"torch", "transformers"}


def test_the_locks_hold_all_that_is_required_with_hashes_and_name_no_index():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    text = "".join(path.read_text() for path in (ROOT / "locks").glob("*.txt"))
    entries = re.findall(r"^([\w.-]+)==([^\s;]+).*\n(.*)", text, re.MULTILINE)
    assert all("--hash=sha256:" in line for *_, line in entries) and "://" not in text
    for wanted in map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]
    ):
        pins = [pin for name, pin, _ in entries if name == canonicalize_name(wanted.name)]
        assert pins and all(pin in wanted.specifier for pin in pins), wanted
