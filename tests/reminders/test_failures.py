"""What is due is posted once, when the platform fails or the bot was down."""

import sqlite3
from contextlib import closing

from bot.errors import DeliveryError
from bot.settings import Settings
from core.generators.base import NoGenerator
from core.policy.decisions import Reason
from tests.support.history import DAY, quoting
from tests.support.messages import ANN, BO, CY
from tests.support.running import connected, is_caught_up, rows, until


def failing_once(stage, monkeypatch, method, is_the_one):
    """The platform then shows what was posted, as a real one would."""
    real, failed = getattr(stage.outlet, method), []

    async def post(reply):
        if is_the_one(reply) and not failed:
            failed.append(reply)
            raise DeliveryError("The platform answered 503.")
        async for part in real(reply):
            yield part

    async def messages_since(space, since):
        return [message for message in stage.posts if message.time >= since]

    monkeypatch.setattr(stage.outlet, method, post)
    monkeypatch.setattr(stage.outlet, "messages_since", messages_since, raising=False)
    return failed


async def test_another_members_reminder_with_the_same_words_is_not_taken_for_it(monkeypatch):
    async with quoting() as s:
        for who in (ANN, BO):
            await s.ask(who, "remind me at 15:00 to join the call")
        failed = failing_once(s, monkeypatch, "post", lambda reply: reply.addressee == BO)
        await s.wait(DAY)
    assert failed
    assert [r.addressee for r in s.replies if r.reason is Reason.REMINDER] == [ANN, BO]


async def test_a_digest_that_fails_is_tried_again(monkeypatch):
    async with quoting(channels={"main": {"digest": "17:00"}}) as s:
        await s.say(CY, "FYI the launch is postponed to the 14th, legal needs more time")
        failed = failing_once(s, monkeypatch, "post_digest", lambda reply: True)
        await s.wait(DAY)
    assert failed and [reply.reason for reply in s.replies] == [Reason.DIGEST]


async def test_a_request_that_was_moved_to_later_while_the_bot_was_down_waits(place):
    async with connected(place.server, NoGenerator()):
        asked = await place.say(place.ann, f"{place.bot} remind me in 20 minutes to stir the soup")
        await until(lambda: place.said)
    ((soon,),) = rows("SELECT due_at FROM notes")
    words = f"{place.bot} remind me in 5 hours to freeze the soup"
    await place.edit(asked, words, heard=False)
    with closing(sqlite3.connect(Settings().data_dir / "chimein.db")) as database, database:
        database.execute("UPDATE notes SET due_at = datetime('now', '-1 minute') || '.000000'")
    async with connected(place.server, NoGenerator()) as services:
        await is_caught_up(services)
        await until(lambda: rows(f"SELECT 1 FROM notes WHERE due_at > '{soon}'"))
        assert "freeze the soup" in await place.run(place.ann, "me notes")
    assert not any("Here is your reminder" in text for text in place.said)
