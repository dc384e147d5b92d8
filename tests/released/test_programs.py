"""Programs that were written against a release still run."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from bot.runtime.services import live_database, open_services
from bot.runtime.supervising import run_all
from bot.settings import Settings
from tests.released.pigeon import DuckTypedOutlet, Parrot, PigeonOutlet, Post, connection_to
from tests.support.running import rows, until


@asynccontextmanager
async def serving(post, outlet_class=PigeonOutlet):
    settings, stop = Settings(mode="mentions", burst_seconds=0), asyncio.Event()
    async with open_services(settings, live_database(settings), Parrot()) as services:
        running = asyncio.create_task(run_all(services, [connection_to(post, outlet_class)], stop))
        try:
            await until(lambda: running.done() or (post.driver and rows("SELECT 1 FROM presence")))
            yield
        finally:
            stop.set()
            await running


async def test_the_platform_hears_answers_deletes_and_runs_commands():
    async with serving(post := Post()):
        aside = await post.say("bo", "lunch?")
        await post.say("ann", "@chime what do pigeons eat?")
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'replied'"))
        assert post.sent == [("ann", "You asked: what do pigeons eat?")]
        assert "I answered." in await post.command("ann", "why")
        assert "Mode is now follow" in await post.command("ann", "set mode follow")
        await post.delete(aside)
        assert not rows("SELECT 1 FROM messages WHERE author_id = 'bo'")


async def test_the_generators_error_becomes_an_apology_and_its_cause_is_kept():
    async with serving(post := Post()):
        await post.say("ann", "@chime please fail")
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'generator_failed'"))
        assert "Sorry" in post.sent[0][1]
        assert "The parrot is asleep." in await post.command("ann", "why")


@pytest.mark.parametrize("outlet_class", [PigeonOutlet, DuckTypedOutlet])
async def test_the_optional_methods_give_a_catch_up(outlet_class):
    async with serving(post := Post(), outlet_class):
        await post.say("bo", "morning")
    await post.say("ann", "@chime why is the sky blue?")
    async with serving(post, outlet_class):
        await until(lambda: post.sent)
    assert post.sent == [("ann", "You asked: why is the sky blue?")]
