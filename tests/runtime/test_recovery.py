"""Restarts, lost connections, and faults of the database and the generator."""

import asyncio
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
import sqlalchemy as sa
from aiohttp import web

from bot.cli.research.benchmarks.kills import kills
from bot.cli.research.benchmarks.promises import promises
from bot.runtime import monitor, recovery, supervising
from bot.runtime.recovery import Recovery
from bot.runtime.serve import configured_connections
from bot.runtime.services import live_database, open_services
from bot.settings import Settings
from core.errors import GeneratorError
from core.policy.decisions import Decision, Outcome
from storage import logins, schema
from tests.support import discord_server as discord
from tests.support import slack_server as slack
from tests.support.generators import Scripted
from tests.support.listening import Credulous
from tests.support.messages import ANN, ROOM, at, message
from tests.support.running import connected, rows, until
from tests.support.stage import stage


def outcome(place, said):
    found = rows(f"SELECT outcome FROM decisions WHERE message_id = '{place.id_of(said)}'")
    return found and found[0][0]


async def is_caught_up(services):
    await until(lambda: services.health.is_ready and rows("SELECT 1 FROM presence"))
    await asyncio.sleep(0.3)


async def test_a_restart_catches_up_and_answers_each_recent_mention_once(place, engine):
    async with connected(place.server, Scripted()) as services:
        await is_caught_up(services)
        await place.ask(place.ann, "one?")
    await until(lambda: not place.server.is_connected)
    plain = await place.send(place.bo, "said while it was down")
    await place.send(place.bo, f"{place.bot} two?")
    for _ in range(2):
        async with connected(place.server, generator := Scripted("Another answer.")) as services:
            await until(lambda: len(place.said) == 2)
            await is_caught_up(services)
    assert len(place.said) == 2 and not generator.requests
    assert outcome(place, plain) == "not_mentioned"


async def test_a_finished_catch_up_is_noted_at_once_and_so_is_not_done_again_after_a_crash():
    async with stage(start=3600) as room:
        await room.services.store.presence.note([ROOM.home], at(0))
        await Recovery(room.driver.pipeline, ROOM.home, set, lambda: None).run(asyncio.Semaphore())
        assert at(3500) < await room.services.store.presence.heard_until(ROOM.home) < at(3600)


async def test_a_waiting_question_resumes_unless_it_was_taken_up_or_deleted_meanwhile(place):
    settings = {"mode": "help", "patience_seconds": 3, "cooldown_seconds": 0}
    async with connected(place.server, Scripted(), Credulous(), **settings) as services:
        await is_caught_up(services)
        places = (place.general, place.faq, place.general)
        askers = (place.ann, place.ann, place.bo)
        left, taken, deleted = [
            await place.say(who, text, where)
            for who, text, where in zip(
                askers, ("is it down?", "where is it?", "any news?"), places, strict=True
            )
        ]
    await until(lambda: not place.server.is_connected)
    del place.server.messages[place.id_of(deleted)]
    await place.send(place.bo, "under the desk", place.faq, reply_to=taken)
    async with connected(place.server, Scripted(), Credulous(), **settings):
        await until(lambda: outcome(place, left) == "no_source")
    assert (outcome(place, taken), outcome(place, deleted)) == ("taken_up", [])


@pytest.mark.parametrize("cut", ["stored", "writing", "sending", "posted", "too long ago"])
async def test_a_reply_cut_short_at_any_point_is_given_exactly_once(place, cut):
    async with connected(place.server, Scripted()) as services:
        await is_caught_up(services)
        post = await place.ask(place.ann, "is it down?")
    if cut != "posted":
        del place.server.messages[place.id_of(post)]
        place.server.posts.clear()
        getattr(place.server, "_by_nonce", {}).clear()
    with closing(sqlite3.connect(Settings().data_dir / "chimein.db")) as database, database:
        database.execute("UPDATE decisions SET outcome = 'waiting' WHERE outcome = 'replied'")
        database.execute(
            f"UPDATE replies SET state = '{'writing' if cut == 'writing' else 'sending'}'"
        )
        if cut == "stored":
            database.executescript("DELETE FROM decisions; DELETE FROM replies")
        if cut == "too long ago":
            database.execute("UPDATE messages SET sent_at = datetime('now', '-20 minutes')")
    async with connected(place.server, Scripted("Another answer.")):
        ended = "SELECT outcome FROM decisions WHERE outcome NOT IN ('waiting', 'own_message')"
        found = await until(lambda: rows(ended))
    assert (found, len(place.said)) == (
        ([("too_late",)], 0) if "ago" in cut else ([("replied",)], 1)
    )


async def test_a_resumed_question_takes_no_fragment_from_a_private_thread():
    thread = replace(ROOM, thread="hidden")
    async with stage(burst_seconds=60) as room:
        await room.say(ANN, "@chime is it down")
        await room.say(ANN, "the mirror, I mean", after=1)
        for text in ("@chime psst", "the code word is plum"):
            said = await room.say(ANN, text, after=1, space=thread, in_private_thread=True)
        await room.services.store.decisions.record([Decision(said, Outcome.PART_OF_BURST)], at(3))
    async with stage(start=5) as room:
        await Recovery(room.driver.pipeline, ROOM.home, set, lambda: None).run(asyncio.Semaphore())
        await room.wait()
    assert room.generator.questions[0] == "is it down the mirror, I mean"


async def test_a_reply_is_not_sent_under_a_claim_that_another_process_has_taken(place):
    (generator := Scripted()).go.clear()
    async with connected(place.server, generator) as services:
        await place.say(place.ann, f"{place.bot} one?")
        await until(lambda: generator.requests)
        await services.store.messages._database.run(
            schema.replies.update().values(claimed_at=at(0))
        )
        generator.go.set()
    assert not place.said and rows("SELECT state FROM replies") == [("writing",)]


async def test_a_catch_up_that_the_platform_fails_is_tried_again(slack_server, monkeypatch, caplog):
    monkeypatch.setattr(recovery, "_PAUSES_SECONDS", (0.1,) * 100)
    async with connected(slack_server, Scripted()) as services:
        await is_caught_up(services)
    slack_server.build(slack.ANN, f"<@{slack.ME}> anybody there?")
    slack_server.broken.add("conversations.history")
    async with connected(slack_server, Scripted()):
        await until(lambda: "is not complete" in caplog.text)
        slack_server.broken.clear()
        await until(lambda: slack_server.posts)
    assert len(slack_server.posts) == 1


async def test_a_catch_up_on_slack_needs_no_look_up_of_each_channel(slack_server):
    async with connected(slack_server, Scripted()) as services:
        await is_caught_up(services)
    slack_server.build(slack.ANN, f"<@{slack.ME}> anybody there?")
    slack_server.broken.add("conversations.info")
    async with connected(slack_server, Scripted()):
        await until(lambda: slack_server.posts)
    assert len(slack_server.posts) == 1


async def test_a_few_kills_lose_nothing_and_repeat_nothing():
    lines = [message(ANN, f"line number {n}") for n in range(50)]
    result = await kills(lines, 3, lambda: None)
    faults = (
        "committed_messages_lost",
        "settings_lost",
        "never_caught_up",
        "unanswered",
        "answered_twice",
    )
    assert result["mentions"] and result["settings"] and not any(result[fault] for fault in faults)
    assert not result["over_a_cap"] and result["longest_catch_up_seconds"] <= 60


async def test_what_falls_due_among_kills_and_failing_posts_is_posted_once():
    result = await promises(3, lambda: None)
    assert (result["reminders"], result["repeats"], result["digests"]) == (6, 3, 2)
    assert not result["lost"] and not result["doubled"]


async def test_what_is_said_while_the_socket_is_down_and_cannot_resume_is_fetched(place):
    place.server.allows_resuming = False
    async with connected(place.server, Scripted()) as services:
        await is_caught_up(services)
        dropped, place.server.socket = place.server.socket, None
        getattr(place.server, "shards", {}).clear()
        await place.send(place.ann, f"{place.bot} anybody there?")
        await dropped.close(code=4000)
        await until(lambda: place.said)
    assert len(place.said) == 1


async def test_events_out_of_order_bring_nothing_back_and_nothing_twice(slack_server):
    async with connected(slack_server, generator := Scripted()):
        gone, kept = (slack_server.build(slack.ANN, f"<@{slack.ME}> {q}") for q in ("one?", "two?"))
        await slack_server.notice("message_deleted", deleted_ts=gone["ts"])
        for event in (kept, gone, kept):
            await slack_server.send(event)
        await until(lambda: slack_server.posts and not slack_server.unacknowledged)
    assert generator.questions == ["two?"]


async def test_a_channel_deleted_during_writing_gets_nothing_and_the_rest_go_on(place):
    (generator := Scripted()).go.clear()
    async with connected(place.server, generator):
        await place.say(place.ann, f"{place.bot} one?", place.faq)
        await until(lambda: generator.requests)
        await place.delete_channel(place.faq)
        await until(lambda: not rows("SELECT 1 FROM messages"))
        generator.go.set()
        assert await place.ask(place.ann, "two?")
    assert len(place.said) == 1


@pytest.mark.parametrize("fault", ["locked", "full"])
async def test_while_sqlite_cannot_be_written_events_are_held_and_then_go_through(
    slack_server, fault
):
    async with connected(slack_server, Scripted()) as services:
        await is_caught_up(services)
        old = await slack_server.say(slack.BO, "to be deleted")
        await until(lambda: rows("SELECT 1 FROM decisions"))
        database, other = (
            services.store.messages._database,
            sqlite3.connect(Settings().data_dir / "chimein.db"),
        )
        await database.rows(sa.text("PRAGMA busy_timeout = 50"))
        if fault == "locked":
            other.execute("BEGIN IMMEDIATE")
        else:
            await database.rows(sa.text("PRAGMA max_page_count = 1"))
        await slack_server.say(slack.ANN, f"<@{slack.ME}> is it down? " + "long " * 5000)
        await slack_server.notice("message_deleted", deleted_ts=old["ts"])
        await until(lambda: not services.health.is_ready)
        assert not slack_server.posts
        other.close()
        await database.rows(sa.text("PRAGMA max_page_count = 100000"))
        await until(lambda: slack_server.posts and services.health.is_ready)
    assert len(slack_server.posts) == 1
    assert rows("SELECT author_id FROM messages") == [(slack.ANN,), (slack.ME,)]


async def test_postgresql_restarts_in_the_middle_of_a_reply(place, postgres, cluster):
    (generator := Scripted()).go.clear()
    async with connected(place.server, generator) as services:
        await is_caught_up(services)
        await place.say(place.ann, f"{place.bot} one?")
        await until(lambda: generator.requests)
        await asyncio.to_thread(cluster.stop)
        try:
            generator.go.set()
            await place.send(place.bo, f"{place.bot} two?")
            await until(lambda: not services.health.is_ready)
        finally:
            await asyncio.to_thread(cluster.start)
        await until(lambda: rows("SELECT state FROM replies") == [("sent",)] * 2)
        await until(lambda: len(rows("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")) == 2)
    assert len(place.said) == 2


async def test_a_hung_generator_brings_apologies_and_in_the_end_stops_the_process(monkeypatch):
    (generator := Scripted()).go.clear()
    async with stage(generator, generator_seconds=0.2) as room:
        first, second = await room.ask(ANN, "one?"), await room.ask(ANN, "two?")
        assert room.outcome(first.to) == room.outcome(second.to) == "generator_failed"
        assert "sorry" in first.text.lower() and len(generator.requests) == 1
        monkeypatch.setattr(monitor, "_HUNG_FOR_GOOD_SECONDS", 0.1)
        with pytest.raises(GeneratorError, match="has hung"):
            await monitor.keep_watch(room.services)
        generator.go.set()
        await until(lambda: not any(writer.is_busy for writer in room.services.generators.values()))
        assert room.outcome((await room.ask(ANN, "three?")).to) == "replied"


async def test_a_generator_out_of_memory_brings_an_apology_and_recovers():
    async with stage(generator := Scripted(MemoryError())) as room:
        assert room.outcome((await room.ask(ANN, "one?")).to) == "generator_failed"
        generator.text = None
        assert room.outcome((await room.ask(ANN, "two?")).to) == "replied"


@pytest.mark.parametrize(
    "nonsense",
    [
        b"<html>",
        b'{"choices": [{"message": {"content": 7}}]}',
        b'{"choices": [{"message": {"content": "\\u0000"}}], "usage": 3}',
    ],
)
async def test_nonsense_from_an_endpoint_is_never_posted(slack_server, model_server, nonsense):
    model_server.faults = [web.Response(body=nonsense), web.Response(body=nonsense)]
    endpoint = {"generator": "endpoint", "endpoint": {"url": model_server.url, "model": "m"}}
    async with connected(slack_server, None, Credulous(), **endpoint):
        await slack_server.say(slack.ANN, f"<@{slack.ME}> is it down?")
        ended = await until(lambda: rows("SELECT outcome FROM decisions WHERE cause IS NOT NULL"))
    assert (
        ended[0][0] in ("generator_failed", "guarded")
        and "sorry" in slack_server.posts[0]["text"].lower()
    )


async def test_one_platforms_outage_and_then_its_revoked_token_leave_the_other_running(
    discord_server, slack_server, monkeypatch, caplog
):
    monkeypatch.setattr(supervising, "_FIRST_PAUSE_SECONDS", 0.05)
    slack_server.broken.add("auth.test")
    settings = Settings(
        mode="mentions",
        burst_seconds=0,
        discord=discord_server.settings,
        slack=slack_server.settings,
    )
    async with open_services(settings, live_database(settings), Scripted()) as services:
        stop, links = asyncio.Event(), services.health.links
        running = asyncio.create_task(
            supervising.run_all(services, configured_connections(settings), stop)
        )
        await until(lambda: links == {"discord": "connected", "slack": "connecting"})
        slack_server.broken.clear()
        await until(lambda: services.health.is_ready)
        discord_server.token = "a new one"
        await discord_server.socket.close(code=4004)
        await until(lambda: links["discord"] == "failed")
        await slack_server.say(slack.ANN, f"<@{slack.ME}> still there?")
        await until(lambda: slack_server.posts)
        stop.set()
        await running
    assert discord_server.logins == 1 and "Discord refused the token" in caplog.text


async def test_once_the_days_free_logins_are_used_a_restart_waits(
    discord_server, monkeypatch, caplog
):
    monkeypatch.setattr(logins, "FREE_A_DAY", 1)
    async with connected(discord_server, Scripted()):
        await discord_server.say(discord.ANN, "hello")
    await until(lambda: not discord_server.is_connected)
    again = asyncio.create_task(connected(discord_server, Scripted()).__aenter__())
    await until(lambda: "logged in to Discord very often" in caplog.text)
    again.cancel()
    await asyncio.wait([again])
    assert discord_server.logins == 1
