"""Hard limits, tried against a listener that would answer everything."""

import asyncio
import json
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest

from core.conversation.events import Person, Reaction, Relabelling
from tests.support.listening import Credulous
from tests.support.messages import ANN, BO, CY, ROOM, at
from tests.support.running import rows, until
from tests.support.stage import stage

LOOSE = {"cooldown_seconds": 0, "unprompted_per_hour": 99, "share_of_messages": 1}
_topics = count()


def eager(mode="social", start=0, **settings):
    return stage(start=start, listener=Credulous(), mode=mode, **LOOSE | settings)


async def ask(room, after=0, **fields):
    """An open question in a room where others are about. Returns what became of it."""
    await room.say(CY, "@bo morning", after=after)
    said = await room.say(ANN, f"topic{next(_topics)}?", **fields)
    await room.wait()
    return room.outcome(said)


async def test_the_hourly_budget_holds_across_a_restart_and_then_frees_up():
    async with eager(unprompted_per_hour=2) as room:
        assert [await ask(room, 60) for _ in range(3)] == ["replied", "replied", "hourly_budget"]
    async with eager(start=600, unprompted_per_hour=2) as room:
        assert await ask(room) == "hourly_budget"
        assert await ask(room, space=replace(ROOM, thread="t")) == "hourly_budget"
        room.generator.text = "Something new."
        assert await ask(room, 3600) == "replied"


async def test_the_cooldown_holds_across_a_restart():
    async with eager(cooldown_seconds=7200) as room:
        assert await ask(room) == "replied"
    async with eager(start=4000, cooldown_seconds=7200) as room:
        assert [await ask(room), await ask(room, 4000)] == ["cooldown", "replied"]


async def test_the_bot_keeps_to_its_share_of_the_messages():
    async with eager(share_of_messages=0.1) as room:
        for _ in range(30):
            await ask(room, 60)
    assert len(room.replies) == 6  # Beside 60 messages by people.


async def test_replies_that_fall_due_together_do_not_both_fit_a_budget_of_one():
    async with eager(unprompted_per_hour=1) as room:
        await room.say(ANN, "one?")
        await room.say(BO, "two?")
        pipeline = room.driver.pipeline
        await asyncio.gather(*map(pipeline.answer, pipeline.agenda.take_due(at(60))))
    assert len(room.replies) == 1


@pytest.mark.parametrize(
    ("hours", "outcome"),
    [
        ("22:00-08:00", "replied"),
        ("22:00-08:00 America/New_York", "quiet_hours"),
        ("9-10", "quiet_hours"),
        ("9-10 Europe/Berlin", "replied"),
    ],
)
async def test_quiet_hours_follow_their_time_zone_and_spare_mentions(hours, outcome):
    async with eager(quiet_hours=hours) as room:  # The scene is at 09:00 UTC.
        assert await ask(room) == outcome
        said = await room.say(BO, "@chime hi?")
        await room.wait()
        assert room.outcome(said) == "replied"


async def test_it_does_not_wake_a_quiet_channel():
    async with eager() as room:
        await room.say(BO, "@cy good night")
        said = await room.say(ANN, "what a day, eh?", after=7200)
        await room.wait()
        assert room.outcome(said) == "quiet_channel"


async def test_shadow_records_within_the_budgets_and_posts_only_to_mentions():
    async with eager(shadow=True, unprompted_per_hour=1) as room:
        assert [await ask(room), await ask(room)] == ["shadow", "hourly_budget"]
        await room.say(BO, "@chime hi?")
        await room.wait()
    assert room.answered == [("bo", "@chime hi?")]


async def test_a_persons_limit_holds_across_channels_and_a_restart():
    async with stage(person_replies_per_hour=1) as room:
        await room.say(ANN, "@chime one?")
        await room.wait()
    async with stage(start=600, person_replies_per_hour=1) as room:
        said = await room.say(ANN, "@chime two?", space=replace(ROOM, channel="other"))
        await room.say(ANN, "@chime three?", space=replace(ROOM, server="other"))
        await room.wait()
        assert room.outcome(said) == "person_limit"
    assert room.answered == [("ann", "@chime three?")]


async def test_a_hush_covers_a_channels_threads_and_survives_a_restart():
    async with eager() as room:
        await room.say(BO, "@chime shut up")
    async with eager(start=60) as room:
        assert await ask(room, space=replace(ROOM, thread="t")) == "hushed"
        assert await ask(room, 900) == "replied"


async def test_the_wait_in_help_can_be_set():
    async with eager("help", patience_seconds=600) as room:
        said = await room.say(ANN, "is the mirror down?")
        await room.wait(599)
        assert room.outcome(said) == "waiting"
        await room.wait(2)
        assert room.outcome(said) == "no_source"


@pytest.mark.parametrize(
    ("person", "emoji", "outcome"),
    [
        (BO, "👀", "taken_up"),
        (BO, "raising_hand::skin-tone-3", "taken_up"),
        (ANN, "👀", "no_source"),
        (ANN, "white_check_mark", "taken_up"),
        (BO, "😂", "no_source"),
        (Person("b", "b", is_bot=True), "👀", "no_source"),
    ],
)
async def test_a_claiming_reaction_by_a_person_takes_a_question_up(person, emoji, outcome):
    async with eager("help") as room:
        said = await room.say(ANN, "is the mirror down?")
        await room.driver.receive(Reaction(ROOM, said.id, at(30), person, emoji))
        await room.wait()
        assert room.outcome(said) == outcome


@pytest.mark.parametrize(("tag", "outcome"), [("✅ Solved", "taken_up"), ("unsolved", "no_source")])
async def test_a_solved_tag_closes_a_forum_post(tag, outcome):
    post = replace(ROOM, thread="post")
    async with eager("help") as room:
        said = await room.say(ANN, "is the mirror down?", space=post, id="post")
        await room.driver.receive(Relabelling(post, at(30), "Mirror", (tag,)))
        await room.wait()
        assert room.outcome(said) == outcome


async def test_an_asker_can_take_the_question_back_or_turn_to_the_bot():
    async with eager("help") as room:
        dropped, impatient = await room.say(ANN, "is it down?"), await room.say(BO, "where am I?")
        await room.say(ANN, "nvm, found it", after=10)
        await room.say(BO, "@chime any idea?", after=10)
        await room.wait(5)
        assert (room.outcome(dropped), room.outcome(impatient)) == ("taken_up", "part_of_burst")
    assert room.answered == [("bo", "@chime any idea?")]


async def test_a_mention_in_the_thread_under_ones_own_question_brings_one_reply():
    async with eager() as room:
        await room.say(CY, "@bo morning")
        said = await room.say(ANN, "is it down?")
        await room.say(ANN, "@chime any idea?", after=5, space=replace(ROOM, thread=said.id))
        await room.wait()
    assert room.generator.questions == ["is it down? any idea?"]


async def test_a_second_question_gets_a_wait_of_its_own():
    async with eager("help") as room:
        first = await room.say(ANN, "is it down?")
        second = await room.say(ANN, "where are the backups?", after=88)
        await room.wait(10)
        assert (room.outcome(first), room.outcome(second)) == ("no_source", "waiting")


async def test_a_nudge_during_writing_does_not_double_the_reply():
    async with eager() as room:
        room.generator.go.clear()
        await room.say(CY, "@bo morning")
        await room.say(ANN, "is it down?")
        writing = asyncio.create_task(room.wait(21))
        await until(lambda: room.generator.requests)
        await room.say(ANN, "@chime")
        room.generator.go.set()
        await writing
        await room.wait()
    assert room.answered == [("ann", "@chime")]


async def test_a_bare_name_and_then_be_quiet_gets_no_reply():
    async with stage(mode="follow") as room:
        await room.say(ANN, "@chime")
        await room.say(ANN, "be quiet", after=2)
        await room.wait()
    assert room.replies == []


async def test_a_reply_is_dropped_if_somebody_answers_while_it_is_being_written():
    async with eager() as room:
        room.generator.go.clear()
        await room.say(CY, "@bo morning")
        said = await room.say(ANN, "is the mirror down?")
        writing = asyncio.create_task(room.wait())
        await until(lambda: room.generator.requests)
        await room.say(BO, "@ann yes, since noon")
        room.generator.go.set()
        await writing
        assert room.outcome(said) == "taken_up"
    assert room.replies == [] == rows("SELECT * FROM replies")


async def test_a_failing_generator_stays_silent_when_nobody_asked():
    async with eager() as room:
        room.generator.text = RuntimeError()
        assert await ask(room) == "generator_failed"
    assert room.replies == []


async def test_a_failing_listener_leaves_mentions_working():
    broken = SimpleNamespace(encoder=Credulous().encoder)
    async with stage(listener=broken, mode="follow") as room:
        said = await room.say(BO, "hello?")
        await room.say(ANN, "@chime hi?")
        await room.wait()
        assert room.outcome(said) == "listener_failed"
    assert room.answered == [("ann", "@chime hi?")]


async def test_every_decision_is_recorded_with_its_reason_and_scores():
    async with eager() as room:
        await ask(room)
    found = rows("SELECT outcome, reason, scores FROM decisions ORDER BY rowid")
    assert {(outcome, reason) for outcome, reason, _ in found} == {
        ("for_somebody_else", None),
        ("replied", "social"),
        ("own_message", None),
    }
    assert json.loads(found[0][2])["wants_reply"] == 1.0
