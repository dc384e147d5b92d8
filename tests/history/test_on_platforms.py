"""Recall, catch-ups, reminders and digests, through discord.py and slack-bolt."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from bot.adapters.slack import reading
from bot.settings import Settings
from core.generators.base import NoGenerator
from tests.support import slack_server as slack
from tests.support.communities import Slack
from tests.support.history import HALL, WHO_BOOKS
from tests.support.running import connected, is_caught_up, rows, until


async def test_a_quotation_links_to_its_message_and_pings_only_the_asker(place):
    async with connected(place.server, NoGenerator()):
        said = await place.say(place.bo, HALL)
        text = place.text_of(await place.ask(place.ann, WHO_BOOKS))
    assert HALL in text and place.link(said).strip("<>") in text
    assert place.mention(place.bo)[:5] not in text


async def test_what_was_deleted_while_it_was_down_is_not_recalled(place, no_slow_pass):
    async with connected(place.server, NoGenerator()):
        gone = await place.say(place.bo, HALL, place.faq)
    place.delete_unheard(gone)
    async with connected(place.server, NoGenerator(), recall="server") as services:
        await is_caught_up(services)
        assert "village" not in place.text_of(await place.ask(place.ann, WHO_BOOKS))


async def test_a_channel_that_is_made_private_is_no_longer_recalled_elsewhere(place):
    async with connected(place.server, NoGenerator(), recall="server", private_mode="mentions"):
        await place.say(place.bo, HALL, place.faq)
        assert "#faq" in place.text_of(await place.ask(place.ann, WHO_BOOKS))
        await place.make_private(place.faq)
        assert "village" not in place.text_of(await place.ask(place.ann, WHO_BOOKS))


async def test_no_other_channel_is_recalled_in_front_of_a_slack_guest(slack_server):
    place, slack_server.guests = Slack(slack_server), {slack.ANN}
    async with connected(slack_server, NoGenerator(), recall="server"):
        await place.say(place.bo, HALL, place.faq)
        assert "village" not in place.text_of(await place.ask(place.bo, WHO_BOOKS))


async def test_search_shows_a_private_channel_only_to_those_in_it(place):
    async with connected(place.server, NoGenerator(), private_mode="mentions"):
        await place.say(place.bo, HALL, place.staff)
        assert "village" not in await place.run(place.ann, "search", words="hall booking")
        place.let_into_staff(place.bo)
        assert HALL in await place.run(place.bo, "search", words="hall booking")
    assert not place.said


async def test_an_admin_can_have_the_past_read_and_none_of_it_is_answered(place, monkeypatch):
    monkeypatch.setattr(reading, "PAST_PAUSE_SECONDS", 0)
    for text in (HALL, f"{place.bot} are you there?", *(f"crate {n}" for n in range(230))):
        place.earlier(place.bo, text, place.faq)
    async with connected(place.server, NoGenerator()):
        assert "Only this server's admins" in await place.run(place.bo, "backfill")
        assert "I am reading the last 30 days" in await place.run(place.ann, "backfill")
        while "Still reading" in (report := await place.run(place.ann, "backfill")):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        assert "Finished" in report and "232 messages" in report and "could not" not in report
        assert HALL in await place.run(place.ann, "search", words="hall booking")
    assert not any("crate" in text or "there" in text for text in place.said)


@pytest.mark.parametrize("was_posted", [True, False])
async def test_a_crash_while_posting_a_reminder_neither_loses_nor_doubles_it(place, was_posted):
    def reminders():
        return [text for text in place.said if "Here is your reminder" in text]

    def execute(statement, *values):
        with closing(sqlite3.connect(Settings().data_dir / "chimein.db")) as database, database:
            database.execute(statement, values)

    async with connected(place.server, NoGenerator()):
        await place.ask(
            place.ann, f"remind me in {5 if was_posted else 500} seconds to stir the soup"
        )
        (row,) = rows("SELECT * FROM notes")
        if was_posted:
            await until(lambda: reminders() and rows("SELECT 1 FROM notes WHERE change = 'over'"))
    execute(f"INSERT OR REPLACE INTO notes VALUES ({', '.join('?' * len(row))})", *row)
    before = "datetime('now', '-2 minutes') || '.000000'"
    execute(f"UPDATE notes SET due_at = {before}, sending_at = {before}")
    async with connected(place.server, NoGenerator()):
        await until(lambda: rows("SELECT 1 FROM notes WHERE change = 'over'"))
    (text,) = reminders()
    assert "stir the soup" in text


async def test_a_digest_that_fell_due_while_it_was_down_is_posted_once(place):
    settings = {"channels": {place.general: {"digest": f"{datetime.now(UTC):%H:%M}"}}}
    async with connected(place.server, NoGenerator()):
        await place.say(place.bo, "FYI the launch is postponed to the 14th, legal needs more time")
    for _ in range(2):
        async with connected(place.server, NoGenerator(), **settings) as services:
            await is_caught_up(services)
            await until(lambda: any("postponed" in text for text in place.said))
            await asyncio.sleep(1.5)
    assert sum("postponed" in text for text in place.said) == 1
