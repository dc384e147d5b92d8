"""Long gaps, failed posts, revoked tokens and restores."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from bot.errors import PlatformError
from bot.runtime.erasure import expire
from bot.runtime.services import database_location, key_source
from bot.settings import Settings
from core.conversation.events import Purge
from core.generators.base import NoGenerator
from storage import backups, erasure
from tests.support import slack_server as slack
from tests.support.communities import Slack
from tests.support.generators import Scripted
from tests.support.history import DAY, OTHER, bury, command, quoting
from tests.support.messages import ANN, BO, CY, ROOM
from tests.support.running import connected, is_caught_up, rows, stored_text, until


async def test_a_long_gap_is_fetched_whole_and_its_first_mention_is_answered(place):
    async with connected(place.server, Scripted()) as services:
        await is_caught_up(services)
    asked = place.server.build(place.ann, f"{place.bot} anybody there?", place.general)
    for number in range(620):
        place.server.build(place.bo, f"crate {number}", place.general)
    async with connected(place.server, Scripted()):
        await until(lambda: rows("SELECT COUNT(*) FROM messages") == [(622,)], 25)
    assert [key for key, _ in place.server.answers] == [place.id_of(asked)]


async def test_a_new_dm_and_an_older_thread_on_slack_are_caught_up_on(slack_server):
    root = slack_server.build(slack.BO, "printers", ts=slack_server.ts(seconds_ago=9 * DAY))
    async with connected(slack_server, Scripted()) as services:
        await is_caught_up(services)
    slack_server.build(slack.ANN, f"<@{slack.ME}> any news?", thread_ts=root["ts"])
    slack_server.build(slack.BO, "are you there?", slack.DM)
    async with connected(slack_server, Scripted()):
        await until(lambda: len(slack_server.posts) == 2)
    assert {post["channel"] for post in slack_server.posts} == {slack.GENERAL, slack.DM}


@pytest.mark.parametrize("has_a_new_token", [False, True])
async def test_a_workspace_is_erased_once_its_token_has_been_revoked_for_a_week(
    slack_server, has_a_new_token
):
    async def refused():
        with pytest.raises(PlatformError) as caught:
            async with connected(slack_server, NoGenerator()):
                await asyncio.sleep(0.2)
        return str(caught.value)

    async with connected(slack_server, NoGenerator()):
        await Slack(slack_server).say(slack.BO, "the code is on the fridge")
    slack_server.tokens["auth.test"] = "another"
    assert "If it is still refused on" in await refused() and rows("SELECT 1 FROM messages")
    then = (datetime.now(UTC) - timedelta(days=8)).isoformat()
    with closing(sqlite3.connect(Settings().data_dir / "chimein.db")) as database, database:
        database.execute("UPDATE notices SET channel = ? WHERE kind = 'token revoked'", [then])
    if has_a_new_token:
        del slack_server.tokens["auth.test"]
        async with connected(slack_server, NoGenerator()) as services:
            await is_caught_up(services)
        slack_server.tokens["auth.test"] = "another"
    assert ("now been erased" in await refused()) != has_a_new_token
    assert bool(rows("SELECT 1 FROM messages")) == has_a_new_token


async def test_a_restore_carries_over_what_was_erased_since(engine):
    settings, backup = Settings(), Path("backup.db")
    async with quoting() as s:
        await s.say(ANN, "I keep the spare key under the gnome")
        deleted, edited = [await s.say(BO, text) for text in ("a secret plan", "call 555 0100")]
        await s.say(BO, "lunch at noon")
        await s.ask(CY, "remember that I'm vegetarian")
        await s.say(BO, "the alarm is off", space=OTHER)
        await backups.back_up(database_location(settings), backup)
        await s.ask(CY, "forget that")
        await command(s, "me optout")
        await s.delete(deleted)
        await s.driver.receive(Purge(OTHER, s.clock.now()))
        await s.edit(edited, "call me", 5)
    restored = await backups.restore(
        backup, database_location(settings), key_source(settings), True
    )
    async with quoting(start=DAY) as s:
        await s.say(ANN, "back again")
        held = await stored_text(s.services)
    assert restored.has_later_erasures and "lunch at noon" in held
    assert not any(text in held for text in ("gnome", "secret plan", "555", "alarm", "back again"))
    assert rows("SELECT change FROM notes") == [("dropped",)]


async def test_a_restore_over_a_fresh_database_says_that_it_knows_of_no_erasures():
    settings, backup = Settings(), Path("backup.db")
    place = database_location(settings)
    async with quoting() as s:
        await s.say(ANN, "lunch at noon")
        await backups.back_up(place, backup)
    for path in place.parent.glob(f"{place.name}*"):
        path.unlink()
    async with quoting(start=DAY) as s:
        await s.say(BO, "is the bot back?")
    assert not (await backups.restore(backup, place, key_source(settings), True)).has_later_erasures
    assert rows("SELECT author_id FROM messages") == [(ANN.id,)]


async def test_others_have_their_turn_while_a_server_is_erased(monkeypatch, engine):
    monkeypatch.setattr(erasure, "_ERASED_AT_ONCE", 5)
    async with quoting(mode="mentions") as s:
        await bury(s, 23)
        store, counts = s.services.store, set()
        erasing = asyncio.create_task(expire(s.services, ROOM.home, s.clock.now() + timedelta(40)))
        while not erasing.done():
            counts.add(len(await store.messages.by(ROOM.home, CY.id)))
        assert await erasing == 23 and len(counts) > 2
    assert not rows("SELECT 1 FROM messages") and not rows("SELECT 1 FROM decisions")
