"""What changed on the platform while the bot was not connected, and a host whose clock is wrong."""

import asyncio
import sqlite3
import time
from contextlib import closing, nullcontext
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from bot.runtime import platform_clock, serve
from bot.runtime.platform_clock import PlatformClock
from bot.settings import Settings
from storage.errors import UnavailableError
from tests.support import slack_server as slack
from tests.support.generators import Scripted, ScriptedLarge
from tests.support.running import connected, is_caught_up, rows, stored_text, until

PARKING, WHERE_TO_PARK = "Park behind the bakery.", "where do I park?"


def execute(script):
    with closing(sqlite3.connect(Settings().data_dir / "chimein.db")) as database:
        database.executescript(script)


async def test_what_was_deleted_or_edited_meanwhile_is_not_sent_to_the_model(place, no_slow_pass):
    async with connected(place.server, ScriptedLarge()):
        gone, changed, _ = [
            await place.say(place.ann, t) for t in ("my pin is plum", "I earn quince", "nice day")
        ]
    place.delete_unheard(gone)
    await place.edit(changed, "I earn enough", heard=False)
    async with connected(place.server, generator := ScriptedLarge()) as services:
        await is_caught_up(services)
        await place.ask(place.bo, "what did ann say?")
        calls = len(
            [call for call in place.server.calls if call.endswith(("history", "/messages"))]
        )
        await place.ask(place.bo, "and before that?")
        later = len(
            [call for call in place.server.calls if call.endswith(("history", "/messages"))]
        )
    assert [turn.text for turn in generator.requests[0].context][:2] == [
        "I earn enough",
        "nice day",
    ]
    assert later - calls <= 1  # On Discord the post has the same path.


async def test_old_lines_are_left_out_and_kept_while_the_platform_will_not_confirm_them(
    slack_server,
):
    async with connected(slack_server, Scripted()):
        await slack_server.say(slack.ANN, "my pin is plum")
        await until(lambda: rows("SELECT 1 FROM decisions"))
    slack_server.broken.add("conversations.history")
    async with connected(slack_server, generator := Scripted()) as services:
        await slack_server.say(slack.BO, f"<@{slack.ME}> what did ann say?")
        await until(lambda: slack_server.posts)
        assert "plum" in await stored_text(services)
    assert "plum" not in repr(generator.requests)


@pytest.mark.parametrize("is_deleted", [True, False])
async def test_a_saved_answer_is_confirmed_before_it_is_posted(place, no_slow_pass, is_deleted):
    async with connected(place.server, Scripted()):
        asked = await place.say(place.bo, WHERE_TO_PARK)
        answer = await place.say(place.ann, PARKING, reply_to=asked)
        assert "Saved" in await place.menu(place.ann, "Save as answer", answer)
        await place.run(place.ann, "reset")
    if is_deleted:
        place.delete_unheard(answer)
    async with connected(place.server, Scripted()):
        reply = await place.ask(place.bo, WHERE_TO_PARK)
    assert (
        ("bakery" in place.text_of(reply))
        == bool(rows("SELECT 1 FROM answers"))
        == (not is_deleted)
    )


async def test_the_slow_pass_erases_what_no_reply_asks_about(place):
    place.earlier(place.ann, f"**Where do I park?**\n{PARKING}", place.faq)
    async with connected(place.server, Scripted()):
        await place.run(place.ann, "sources add-faq", channel=f"<#{place.faq}>")
        assert "bakery" in place.text_of(await place.ask(place.bo, WHERE_TO_PARK))
        saved, line, _ = [
            await place.say(place.ann, t) for t in ("The code is plum.", "quince", "stays")
        ]
        await place.menu(place.ann, "Save as answer", saved)
    for message in (saved, line):
        place.delete_unheard(message)
    place.delete_channel_unheard(place.faq)
    async with connected(place.server, Scripted()) as services:
        await until(
            lambda: not rows("SELECT 1 FROM answers") and len(rows("SELECT 1 FROM messages")) == 2
        )
        kept = await stored_text(services)
    assert "stays" in kept and not any(word in kept for word in ("plum", "quince", "bakery"))


async def test_a_deletion_that_a_full_disk_kept_out_ends_in_an_error_and_is_found_later(
    slack_server, monkeypatch
):
    stop, seen = asyncio.Event(), []
    monkeypatch.setattr(serve, "stop_signal", lambda: nullcontext(stop))
    monkeypatch.setattr(serve, "pause_collecting", lambda: lambda: None)
    monkeypatch.setattr(serve, "keep_watch", lambda services: seen.append(services) or stop.wait())
    monkeypatch.setattr(serve.sys, "setswitchinterval", lambda seconds: None)
    settings = Settings(mode="mentions", generator="none", slack=slack_server.settings)
    serving = asyncio.create_task(serve.serve(settings, serve.configured_connections(settings)))
    await until(lambda: seen and slack_server.is_connected)
    await is_caught_up(seen[0])
    said = await slack_server.say(slack.ANN, "my pin is plum")
    await until(lambda: rows("SELECT 1 FROM decisions"))
    await seen[0].store.messages._database.run(sa.text("PRAGMA query_only = ON"))
    del slack_server.messages[said["ts"]]
    await slack_server.notice("message_deleted", deleted_ts=said["ts"])
    await until(lambda: not seen[0].health.is_ready)
    stop.set()
    with pytest.raises(UnavailableError, match="Stopped with 1 events"):
        await serving
    async with connected(slack_server, Scripted()):
        await until(lambda: not rows("SELECT 1 FROM messages"))


@pytest.mark.parametrize("was_posted", [True, False])
async def test_a_reply_cut_short_in_a_busy_channel_is_given_once_by_a_fast_clock(place, was_posted):
    place.server.seconds_behind = 45
    async with connected(place.server, Scripted()) as services:
        await is_caught_up(services)
        for number in range(450):
            place.earlier(place.bo, f"line {number}")
        post = await place.ask(place.ann, "is it down?")
    if not was_posted:
        place.delete_unheard(post)
        place.server.posts.clear()
        getattr(place.server, "_by_nonce", {}).clear()
    execute(
        "UPDATE decisions SET outcome = 'waiting' WHERE outcome = 'replied'; DELETE FROM posts;"
        "UPDATE replies SET state = 'sending'; UPDATE presence SET heard_until = "
        "datetime('now', '-1 hour')"
    )
    async with connected(place.server, Scripted("Another answer.")):
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'replied'"))
    assert len(place.said) == 1


@pytest.mark.parametrize("seconds", [660, -660])
async def test_a_host_that_is_minutes_out_answers_catches_up_and_says_so(place, seconds, caplog):
    place.server.seconds_behind = seconds
    async with connected(place.server, Scripted()) as services:
        await is_caught_up(services)
        assert await place.ask(place.ann, "one?")
        assert list(services.health.clock_skews.values()) == [pytest.approx(seconds, abs=3)]
    await until(lambda: not place.server.is_connected)
    await place.send(place.bo, f"{place.bot} two?")
    async with connected(place.server, Scripted("Another answer.")):
        await until(lambda: len(place.said) == 2)
    assert "turn on time synchronisation" in caplog.text


async def test_a_time_that_was_noted_in_the_future_does_not_disable_the_catch_up(place):
    async with connected(place.server, Scripted()) as services:
        await is_caught_up(services)
        await place.say(place.ann, "morning")
    execute("UPDATE presence SET heard_until = datetime('now', '+3 days')")
    await until(lambda: not place.server.is_connected)
    await place.send(place.bo, f"{place.bot} anybody there?")
    async with connected(place.server, Scripted()):
        await until(lambda: place.said)


def test_neither_a_jump_of_the_hosts_clock_nor_a_late_message_moves_the_platforms(monkeypatch):
    clock, real = PlatformClock("test", lambda name, skew: None), datetime.now(UTC)
    clock.note_arrival(real, time.monotonic())
    clock.note_arrival(real - timedelta(minutes=5), time.monotonic())
    monkeypatch.setattr(platform_clock.time, "time", lambda: real.timestamp() + 86400)
    assert abs(clock.now() - real) < timedelta(seconds=2)
