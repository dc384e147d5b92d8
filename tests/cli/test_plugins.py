"""Generators and platforms from another package, and what a generator declares."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from bot.errors import SettingsError
from bot.runtime.serve import configured_connections
from bot.settings import load_settings
from core.generators.base import Abilities, Written
from tests.support.generators import Scripted
from tests.support.logs import write_transcript
from tests.support.messages import ANN
from tests.support.running import chimein, connected, environment
from tests.support.stage import stage

PLUGIN = """
from bot.runtime.platform import Platform
from bot.runtime.supervising import Connection
from core.generators.base import Written

class Shout:
    def __init__(self, settings):
        self.mark = settings.plugins.get("shout", {}).get("mark", "")

    async def generate(self, requests):
        return [Written(f"YOU SAID {r.question.upper()}{self.mark}") for r in requests]

def connections(settings):
    return [Connection("loft", None)] if "pigeon" in settings.plugins else []

PIGEON = Platform("Pigeon", connections)
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (info := tmp_path / "site/shout-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: shout\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[chimein.generators]\nshout = shout_plugin:Shout\nicred = shout_plugin:Shout\n"
        "broken = no_such_module:Thing\n[chimein.platforms]\npigeon = shout_plugin:PIGEON\n"
    )
    (tmp_path / "site/shout_plugin.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path / "site")
    return {"PYTHONPATH": f"{environment()['PYTHONPATH']}:{tmp_path / 'site'}"}


def test_a_generator_from_another_package_writes_with_its_own_settings(installed):
    log = write_transcript(Path("log.jsonl"), (0, "ann", "@chime good morning"))
    Path("config.toml").write_text('mode = "mentions"\n[plugins.shout]\nmark = "!"')
    done = chimein("replay", log, "--json", "--generator", "shout", **installed)
    assert json.loads(done.stdout)["text"] == "YOU SAID GOOD MORNING!"
    assert "cannot be loaded" in chimein("replay", log, "--generator", "broken", **installed).stderr


def test_an_unknown_generator_is_refused_and_none_takes_its_place(installed):
    with pytest.raises(SettingsError, match=r"choose from instruct, .*shout"):
        load_settings(generator="shuot")


def test_a_platform_from_another_package_connects_when_its_settings_ask(installed):
    assert not configured_connections(load_settings())
    settings = load_settings(plugins={"pigeon": {"token": "coo-coo"}})
    assert [connection.name for connection in configured_connections(settings)] == ["loft"]
    assert "coo-coo" in settings.secrets and "coo-coo" not in repr(settings)


@pytest.mark.parametrize("abilities", [None, Abilities(), Abilities(leaves_host=False)])
async def test_privacy_promises_only_what_the_generator_declares(slack_server, abilities):
    generator = Scripted()
    if abilities:
        generator.abilities = abilities
    async with connected(slack_server, generator):
        said = await slack_server.command("UBO", "privacy")
    assert ("nothing is sent elsewhere" in said) == bool(abilities and not abilities.leaves_host)


async def test_a_slow_async_generator_is_cancelled_and_the_next_reply_is_written():
    class Sleepy:
        async def generate(self, requests):
            await asyncio.sleep(60 * ("slow" in requests[0].question))
            return [Written("Here I am.")]

    async with stage(Sleepy(), generator_seconds=0.2) as room:
        assert room.outcome((await room.ask(ANN, "slow?")).to) == "generator_failed"
        assert (await room.ask(ANN, "quick?")).text == "Here I am."


def test_running_the_bot_imports_no_research():
    log = write_transcript(Path("log.jsonl"), (0, "ann", "@chime good morning"))
    program = (
        f"import sys; from bot.cli.app import app; app(['replay', '{log}'], standalone_mode=False);"
        "assert not [name for name in sys.modules if '.research' in name]"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], env=environment(), check=False).returncode
        == 0
    )
