"""The recipes work as they are written."""

import asyncio
import re
from pathlib import Path

import pytest

from bot.adapters.local_commands import run_in_room
from bot.settings import load_settings
from bot.settings.layers import Channel
from core.conversation.events import Space, Visibility
from tests.support.messages import ANN, ROOM
from tests.support.running import ROOT
from tests.support.stage import stage

RECIPES = (ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.partition("\n")[0])
async def test_its_config_loads_and_each_of_its_commands_is_done(recipe):
    (path := Path("config.toml")).write_text(re.search(r"```toml\n(.*?)```", recipe, re.S)[1])
    settings = load_settings(path)
    plain = {name: getattr(settings, name) for name in ("mode", "shadow", "time_zone")}
    async with stage(**plain) as room:
        room.services.shared.console.address = "http://127.0.0.1/" * bool(settings.console.port)
        room.outlet.channels = lambda server: asyncio.sleep(0, [Channel("main", "main", False)])
        await room.say(ANN, "hello", space=Space(*ROOM.home, "staff"))
        for line in re.findall(r"`/chimein ([^`]+)`", recipe):
            done = await run_in_room(room.driver.pipeline, ANN, ROOM, line, None)
            assert not done.is_refusal, (line, done.text)
        elsewhere = await room.driver.pipeline.rules.at(Space(*ROOM.home, "new"), Visibility.PUBLIC)
    assert not elsewhere.shadow and bool(elsewhere.staff_channel) == settings.shadow
