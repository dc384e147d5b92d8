"""The Discord adapter against simcord, a Discord that this project did not write."""

import asyncio
from contextlib import asynccontextmanager

import discord
import pytest
import simcord

from bot.adapters.discord.client import ChimeinClient
from bot.adapters.discord.incoming import Translator
from bot.adapters.discord.outlet import DiscordOutlet
from bot.runtime.live import LiveDriver
from bot.runtime.services import live_database, open_services
from bot.settings import Settings
from core.conversation.events import Person
from tests.support.generators import Scripted
from tests.support.running import rows, stored_text, until


@pytest.fixture(autouse=True)
def usual_address(monkeypatch):
    """Other tests point discord.py at their stand-in. simcord answers for this one in-process."""
    monkeypatch.setattr(discord.http.Route, "BASE", "https://discord.com/api/v10")


@asynccontextmanager
async def simulated(generator):
    """Yields simcord's world, a channel, two members, and the services."""
    settings = Settings(mode="mentions", burst_seconds=0)
    async with open_services(settings, live_database(settings), generator) as services:
        client = ChimeinClient(0, 1, lambda: asyncio.sleep(0))
        connected = asyncio.Event()
        client.on_ready = connected.wait  # There is no driver until it has logged in.
        connected.set()
        async with simcord.run(client) as world:
            me = Person(str(client.user.id), client.user.display_name, is_bot=True)
            translator = Translator(client, me, [])
            driver = LiveDriver(services, DiscordOutlet(client, translator, me))
            driver.clock.now = world.now  # simcord has a clock of its own, which stands still.
            client.deliver_to(driver, translator)
            async with driver.running():
                await client.register_commands()
                guild = world.create_guild()
                channel = guild.create_text_channel("general")
                admins = guild.create_role(
                    "admins", permissions=discord.Permissions(manage_guild=True)
                )
                ann = guild.add_member(world.create_user("ann"), roles=[admins])
                yield world, channel, ann, guild.add_member(world.create_user("bo")), services


def replies_in(world, channel):
    return [m for m in channel.history() if m.author.id == world.bot.user.id and m.reference]


async def test_a_mention_gets_a_native_reply_that_is_split_under_the_limit():
    long = "\n".join(f"Step {number} is to check fuse number {number}." for number in range(70))
    async with simulated(Scripted(long)) as (world, channel, ann, _, _):
        asked = await ann.send(channel, f"{world.bot.user.mention} what now?")
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'replied'"))
        (first,) = replies_in(world, channel)
        assert first.reference.message_id == asked.id and channel.last_message.content.endswith(
            "number 69."
        )


async def test_edits_and_deletions_reach_the_store():
    async with simulated(Scripted()) as (_, channel, ann, bo, services):
        one, two = await ann.send(channel, "plum"), await bo.send(channel, "quince")
        await until(lambda: len(rows("SELECT 1 FROM decisions")) >= 2)
        await ann.edit(one, "pear")
        await bo.delete(two)
        await until(lambda: rows("SELECT 1 FROM deletions"))
        kept = await stored_text(services)
    assert "pear" in kept and "plum" not in kept and "quince" not in kept


async def test_a_dm_is_answered():
    async with simulated(Scripted("Hello there.")) as (_, _, ann, _, _):
        await ann.send_dm("hello?")
        await until(
            lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'replied' AND reason = 'direct'")
        )


async def test_commands_register_and_check_who_is_an_admin():
    async with simulated(Scripted()) as (_, channel, ann, bo, _):
        for member, expected in ((bo, "Only this server's admins"), (ann, "Mode is now off")):
            result = await member.slash(channel, "chimein set mode", value="off")
            answer = await until(lambda result=result: result.response)
            assert expected in answer.content and answer.ephemeral
