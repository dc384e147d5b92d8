from dataclasses import replace

import pytest

from bot.adapters.local import LocalOutlet
from core.conversation.events import Person, Visibility
from core.policy.agenda import Intent
from core.policy.decisions import Reason
from storage.replies import ReplyState
from tests.support.generators import ScriptedLarge
from tests.support.messages import ANN, BO, BOT, CY, ROOM, START, at, message
from tests.support.running import rows
from tests.support.stage import stage


@pytest.fixture
async def room():
    async with stage(ScriptedLarge()) as opened:
        yield opened


async def test_a_mention_is_answered_after_a_short_wait_and_the_reply_joins_the_context(room):
    await room.say(BO, "morning")
    await room.say(ANN, "@chime how do I reset my key?")
    await room.wait()
    assert room.answered == [("ann", "@chime how do I reset my key?")]
    assert room.posts[0].time == at(2)
    assert (await room.texts())[-1] == room.replies[0].text


@pytest.mark.parametrize("gaps", [(2, 2), (0.2, 3.8), (3.8, 0.2), (0, 4)])
async def test_scene_6_fragments_get_one_answer_to_the_whole(room, gaps):
    await room.say(ANN, "@chime")
    await room.say(ANN, "how do I", after=gaps[0])
    await room.say(BO, "lunch?")
    await room.say(ANN, "reset my key", after=gaps[1])
    await room.wait()
    assert room.answered == [("ann", "@chime")]
    assert room.generator.questions == ["how do I reset my key"]


async def test_a_line_for_somebody_else_is_no_part_of_the_burst(room):
    await room.say(BO, "hi")
    await room.say(ANN, "@chime is it up?")
    await room.say(ANN, "bo: coming", after=1)
    await room.wait()
    assert room.generator.questions == ["is it up?"]


async def test_a_fragment_that_names_somebody_on_the_way_is_part_of_the_burst(room):
    await room.say(BO, "hi")
    await room.say(ANN, "@chime")
    await room.say(ANN, "what did @bo mean?", after=1)
    await room.wait()
    assert room.generator.questions == ["what did @bo mean?"]


async def test_a_private_line_is_no_context_for_a_public_answer(room):
    await room.say(ANN, "my pin is 1234", visibility=Visibility.DM)
    await room.say(ANN, "@chime", after=1)
    await room.wait()
    assert [r.reason for r in room.replies] == ["direct", "mention"]
    assert "1234" not in str(room.generator.requests[-1])


async def test_a_bare_name_points_at_the_question_just_asked():
    async with stage(ScriptedLarge()) as room:
        await room.say(ANN, "is the mirror down?")
        await room.say(ANN, "@chime ^", after=40)
        await room.wait()
    assert room.generator.questions == ["is the mirror down? ^"]


async def test_somebody_who_never_pauses_is_still_answered(room):
    await room.say(ANN, "@chime so")
    for _ in range(30):
        await room.say(ANN, "and", after=1)
    assert [post.time for post in room.posts] == [at(20)]


async def test_two_people_each_get_their_own_answer(room):
    await room.say(ANN, "@chime one?")
    await room.say(BO, "chime: two?", after=1)
    await room.wait()
    assert [request.addressee for request in room.generator.requests] == [ANN.id, BO.id]
    assert room.generator.questions == ["one?", "two?"]


async def test_the_question_is_in_the_request_even_if_a_flood_pushed_it_out():
    async with stage(context={"messages": 10}) as room:
        await room.say(ANN, "@chime is it up?")
        for n in range(15):
            await room.say(BO, str(n))
        await room.wait()
    assert room.generator.questions == ["is it up?"]


async def test_a_reply_to_the_bot_is_answered_after_a_restart_with_the_earlier_context():
    async with stage() as room:
        await room.say(ANN, "@chime is it up?")
        await room.wait()
    async with stage(start=600) as later:
        await later.say(BO, "really?", reply_to=room.posts[0].id)
        await later.wait()
    texts = [turn.text for turn in later.generator.requests[0].context]
    assert texts == ["is it up?", "Try turning it off and on.", "really?"]


async def test_an_edit_while_waiting_changes_the_question_or_withdraws_it(room):
    await room.edit(await room.say(ANN, "@chime is it pu?"), "@chime is it up?", after=1)
    await room.edit(await room.say(BO, "@chime lunch?"), "@cy lunch?", after=1)
    await room.edit(await room.say(CY, "anyone?"), "@chime anyone?", after=1)
    await room.wait()
    assert room.answered == [("ann", "@chime is it up?")]


async def test_scene_15_a_question_deleted_while_waiting_is_never_sent_to_the_generator(room):
    await room.delete(await room.say(ANN, "@chime oops?"), after=1)
    await room.wait()
    assert room.generator.requests == [] == await room.texts()


async def test_a_deleted_fragment_leaves_the_question(room):
    await room.say(ANN, "@chime is this safe")
    await room.delete(await room.say(ANN, "hunter2"), after=1)
    await room.wait()
    assert room.generator.questions == ["is this safe"]


async def test_scene_13_a_relay_is_capped_whatever_names_it_uses():
    async with stage(relay_replies_per_hour=3) as room:
        for n in range(6):
            await room.say(Person(f"bridge:{n}", f"n{n}", relay="bridge"), "@chime hi?", after=10)
        await room.say(ANN, "@chime hi?", after=10)
        await room.say(Person("bridge:9", "n9", relay="bridge"), "@chime hi?", after=3600)
        await room.wait()
    assert [name for name, _ in room.answered] == ["n0", "n1", "n2", "ann", "n9"]


async def test_an_off_channel_and_its_threads_store_nothing_and_get_no_reply():
    elsewhere = replace(ROOM, channel="other")
    async with stage(channels={"main": {"mode": "off"}}) as room:
        await room.delete(await room.say(ANN, "@chime hi?"))
        await room.say(ANN, "@chime hi?", space=replace(ROOM, thread="t"))
        await room.say(BO, "hi?", space=elsewhere, visibility=Visibility.DM)
        await room.wait()
    assert [(reply.addressee, reply.reason) for reply in room.replies] == [(BO, Reason.DIRECT)]
    assert rows("SELECT DISTINCT channel FROM messages") == [("other",)]
    assert rows("SELECT * FROM deletions") == []


async def test_edits_and_deletions_still_remove_old_text_once_a_channel_is_off():
    async with stage() as room:
        one, two = await room.say(ANN, "one"), await room.say(ANN, "two")
    async with stage(mode="off") as room:
        await room.edit(one, "uno")
        await room.delete(two)
    assert rows("SELECT * FROM messages") == []


async def test_the_reply_is_committed_before_it_is_posted(room, monkeypatch):
    seen, post = [], LocalOutlet.post

    def spy(outlet, reply):
        seen.append(rows("SELECT state FROM replies"))
        return post(outlet, reply)

    monkeypatch.setattr(LocalOutlet, "post", spy)
    await room.say(ANN, "@chime hi?")
    await room.wait()
    assert seen == [[("sending",)]]
    assert rows("SELECT state FROM replies") == [("sent",)]


async def test_a_message_claimed_before_a_crash_is_not_answered_again(room):
    said = message(ANN, "@chime hi?")
    intent = Intent(said, Reason.MENTION, [said], START, START)
    await room.services.store.replies.claim(intent, ReplyState.SENDING, START)
    await room.driver.receive(said)
    await room.wait()
    assert room.replies == []


async def test_a_member_who_takes_the_bots_name_is_not_the_bot(room):
    await room.say(Person("impostor", BOT.name), "hello")
    await room.say(ANN, "chime: hi?")
    await room.wait()
    assert room.answered == [("ann", "chime: hi?")]
