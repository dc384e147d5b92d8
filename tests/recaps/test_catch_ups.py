"""Catch-ups and digests."""

from dataclasses import replace

import pytest

from core.conversation.events import Person
from core.policy.decisions import Reason
from tests.support.history import DAY, LargeModel, command, quoting
from tests.support.messages import ANN, BO, CY, ROOM
from tests.support.stage import stage

DI = Person("di-id", "di")
MATTERS = ("going with the blue logo", "launch is postponed", "checkout bug is fixed")
BANTER = ("haha", "my cat", "good morning")


async def a_morning(s, space=ROOM):
    for author, text in (
        (BO, "good morning everyone"),
        (CY, "ok it's settled, we're going with the blue logo"),
        (BO, "haha finally"),
        (DI, "FYI the launch is postponed to the 14th, legal needs more time"),
        (CY, "my cat just fell off the sofa lol"),
        (BO, "the checkout bug is fixed and deployed to production"),
    ):
        await s.say(author, text, 300, space=space)


@pytest.mark.parametrize("mode", ["mentions", "follow", "help", "social"])
async def test_a_catch_up_holds_what_is_for_them_what_mattered_and_what_is_open(mode):
    async with quoting(mode=mode, unprompted_per_hour=0) as s:
        await s.say(DI, "we are switching the office keys next month")
        await s.say(ANN, "off to the dentist, back later", 60)
        await a_morning(s)
        await s.say(CY, "@ann can you review the pricing page today?", 300)
        await s.say(DI, "does anyone know how to renew the SSL certificate for the shop?", 3000)
        await s.say(ANN, "back!", 600)
        text = (await s.ask(ANN, "what did I miss?", 20)).text
    theirs, mattered, still_open = text.split("**")[2::2]
    assert "pricing page" in theirs and "SSL certificate" in still_open
    assert all(point in mattered for point in MATTERS)
    assert not any(line in text for line in (*BANTER, "office keys"))


@pytest.mark.parametrize("asked", ["was habe ich verpasst?", "¿qué me he perdido?", "tl;dr"])
async def test_it_can_be_asked_in_any_words(asked):
    async with quoting() as s:
        await a_morning(s)
        assert "blue logo" in (await s.ask(ANN, asked)).text


async def test_somebody_can_ask_for_only_what_is_theirs():
    async with quoting() as s:
        await a_morning(s)
        assert (await s.ask(ANN, "any tasks for me?")).text == "Nothing is waiting for you."
        await s.say(CY, "ann should send the invoices before Friday", 60)
        text = (await s.ask(ANN, "anything for me?")).text
    assert "invoices" in text and "logo" not in text


async def test_the_command_takes_a_time_and_a_thread_is_caught_up_on_alone():
    thread = ROOM.thread_from("t")
    async with quoting() as s:
        await s.say(DI, "we are switching the office keys next month")
        await s.wait(3 * DAY)
        await a_morning(s, thread)
        await s.say(DI, "the canteen is closed all next week", 60)
        assert "office keys" not in (recent := await command(s, "catchup 2h")) and "logo" in recent
        assert "office keys" in await command(s, "catchup monday")
        assert "not a time" in await command(s, "catchup bananas")
        text = (await s.ask(ANN, "can you summarise this thread?", space=thread)).text
    assert "blue logo" in text and "canteen" not in text


async def test_a_large_model_words_it_from_the_whole_stretch():
    async with stage(model := LargeModel("cy chose the blue logo [[blue]].")) as s:
        await a_morning(s)
        reply = await s.ask(ANN, "catch me up")
    assert reply.text == "cy chose the blue logo (2 March 09:10)."
    assert all(point in model.prompt for point in MATTERS)


async def test_a_digest_comes_once_a_day_and_not_on_a_quiet_one(engine):
    settings = {"time_zone": "Europe/Berlin"}
    async with quoting(**settings) as s:
        assert "does not fit" in await command(s, "set digest teatime")
        await command(s, "set digest 18:00")
        await a_morning(s)
        await s.wait(8 * 3600)
        ((digest, posted),) = zip(s.replies, s.posts, strict=True)
        assert digest.reason is Reason.DIGEST and f"{posted.time:%H:%M}" == "17:00"
        assert all(point in digest.text for point in MATTERS) and "you" not in digest.text
        start = s.seconds
    async with quoting(start=start, **settings) as s:
        await s.say(BO, "haha", 5)
        await s.say(BO, "the budget is approved", 5, space=replace(ROOM, channel="elsewhere"))
        await s.wait(3 * DAY)
        assert not s.replies


async def test_an_answer_comes_with_its_question_and_no_paste_or_notice_is_told():
    robot, sealed = Person("ci-id", "ci", is_bot=True), "hQEMA8p3x9Zk2LqvAQf/Yb7Qw1nRt5" * 4
    async with quoting() as s:
        asked = await s.say(BO, "which database should we use for the audit log?")
        await s.say(robot, "Build 412 failed and the release is postponed until it is fixed", 30)
        await s.say(DI, f"-----BEGIN PGP MESSAGE-----\n{sealed}\n-----END PGP MESSAGE-----", 30)
        await s.say(CY, "it's settled, we're going with Postgres", 30, reply_to=asked.id)
        text = (await s.ask(ANN, "what did I miss?")).text
    assert text.index("which database") < text.index("going with Postgres")
    assert "Build 412" not in text and sealed[:20] not in text


async def test_last_week_ends_when_last_week_did():
    async with quoting() as s:
        await s.say(CY, "ok it's settled, we're going with the blue logo")
        await s.say(DI, "FYI the launch is postponed to the 14th, legal needs more time", 8 * DAY)
        text = (await s.ask(ANN, "summarise last week")).text
    assert "blue logo" in text and "postponed" not in text
