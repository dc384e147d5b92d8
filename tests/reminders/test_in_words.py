"""Setting and managing reminders and notes in words, with no model."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from core.generators.base import NoGenerator
from core.policy.decisions import Reason
from tests.support.history import DAY, LargeModel, command, quoting
from tests.support.messages import ANN, BO, CY, ROOM
from tests.support.running import connected, rows
from tests.support.stage import stage


async def posted(s, days=9):
    await s.wait(days * DAY)
    pairs = zip(s.replies, s.posts, strict=True)
    return [f"{post.time:%d %H:%M}" for reply, post in pairs if reply.reason is Reason.REMINDER]


@pytest.mark.parametrize("mode", ["follow", "mentions"])
@pytest.mark.parametrize(
    ("request_", "answer", "time"),
    [
        ("remind me to renew my passport", "friday morning", "06 09:00"),
        ("remind me next friday at 3 to renew my passport", "2", "13 15:00"),
        ("remind me tomorrow at 6 to renew my passport", "6pm", "03 18:00"),
    ],
)
async def test_it_asks_when_and_takes_the_next_line(mode, request_, answer, time):
    async with quoting(mode=mode) as s:
        assert (await s.ask(ANN, request_)).text.endswith("When should I remind you?")
        assert "no note" in await command(s, "me notes")
        await s.say(ANN, answer, 20)
        assert await posted(s, 12) == [time]
    assert s.replies[-1].text == "Here is your reminder: “renew my passport”"


@pytest.mark.parametrize(
    ("first", "then", "times"),
    [
        ("remind me at 3pm to call the bank", "actually make it 4", ["02 16:00"]),
        ("remind me in 20 min to call the bank", "make that 40", ["02 09:44"]),
        ("remind me at 3pm to call the bank", "push it back an hour", ["02 16:00"]),
        ("remind me at 5pm to go to the gym", "don't remind me about the gym", []),
        ("remind me at 5pm to go to the gym", "cancel all my reminders", []),
        ("remind me every friday at 9 to pay", "make it 10", ["06 10:00"]),
        (
            "remind me at 3pm to eat",
            "also one for thursday 8pm, bins out",
            ["02 15:00", "05 20:00"],
        ),
        ("remind me at 3pm to call the bank", "nvm, just rang them", []),
    ],
)
async def test_a_reminder_is_moved_or_cancelled(first, then, times):
    async with quoting() as s:
        await s.ask(ANN, first)
        assert "✅" in (await s.ask(ANN, then)).text
        assert await posted(s) == times


async def test_a_reminder_can_be_named_by_its_time():
    async with quoting() as s:
        await s.ask(ANN, "remind me tomorrow at 9 to pay the rent")
        await s.ask(ANN, "remind me at 5pm to fetch the bike")
        await s.ask(ANN, "cancel the reminder for tomorrow at 9", 3600)
        assert await posted(s) == ["02 17:00"]


@pytest.mark.parametrize("by_command", [False, True])
async def test_a_reminder_is_snoozed(by_command, engine):
    async with quoting() as s:
        await s.ask(ANN, "remind me at 10:00 to water the ferns")
        await s.wait(3660 - s.seconds)
        await (command(s, "me snooze 20 min") if by_command else s.ask(ANN, "snooze 20 min", 1))
        assert await posted(s) == ["02 10:00", "02 10:21"]


async def test_a_repeat_crosses_a_restart_and_a_change_of_the_clocks_until_it_is_stopped(engine):
    async with quoting(time_zone="Europe/Berlin") as s:
        reply = await s.ask(ANN, "remind me every Monday at 9 to post the agenda")
        assert "9 March 09:00 Europe/Berlin, then Monday 16 March" in reply.text
    async with quoting(start=20 * DAY, time_zone="Europe/Berlin") as s:
        await s.say(BO, "hello")
        assert (await posted(s))[1:] == ["23 08:00", "30 07:00"]
        assert "dropped" in await command(s, "me stop")
        assert len(await posted(s)) == 3


async def test_a_members_own_zone_counts_for_them_alone(engine):
    async with quoting() as s:
        await s.ask(ANN, "remind me at 8pm to call home")
        assert "America/New_York" in (await s.ask(ANN, "my time zone is New York")).text
        await s.ask(BO, "remind me at 8pm to call home")
        assert await posted(s) == ["02 20:00", "03 01:00"]
        await command(s, "me forgetme")
        assert "UTC" in await command(s, "me zone")


async def test_a_reminder_for_another_needs_an_admins_leave_and_can_be_refused():
    asking = "remind bo at 5pm to lock up"
    async with quoting() as s:
        await s.say(BO, "morning")
        assert "only the member who asks" in (await s.ask(ANN, asking)).text
        await command(s, "set reminders-for-others on")
        assert "can't tell whom" in (await s.ask(ANN, "remind zed at 5pm to lock up")).text
        assert "go to bo" in (await s.ask(ANN, asking)).text
        assert "from ann" in await command(s, "me notes", BO)
        assert await posted(s, 1) == ["02 17:00"]
        assert (s.replies[-1].addressee, s.replies[-1].text) == (
            BO,
            "A reminder from ann: “lock up”",
        )
        await s.ask(ANN, asking)
        await command(s, "me from-others off", BO)
        assert "does not take" in (await s.ask(ANN, asking)).text
        assert len(await posted(s)) == 1


async def test_remind_me_about_this_points_at_the_message():
    async with quoting() as s:
        said = await s.say(BO, "the forms are due on Thursday")
        await s.ask(ANN, "remind me about this tomorrow", reply_to=said.id)
        await posted(s)
    assert s.replies[-1].text.endswith(f"↪ {said.id}")


@pytest.mark.parametrize("how", ["me forgetme", "undo", "me discard 1"])
async def test_a_note_for_the_channel_is_credited_and_goes_with_its_author(how, engine):
    question = "what is the guest wifi called?"
    async with quoting() as s:
        assert (
            "this channel" in (await s.ask(ANN, "remember: the guest wifi is called Harbour5")).text
        )
        text = (await s.ask(BO, question)).text
        assert "Harbour5" in text and "ann" in text
        assert "Harbour5" not in (await s.ask(CY, question, space=replace(ROOM, channel="b"))).text
        await command(s, how)
    assert not rows("SELECT 1 FROM answers")


async def test_asking_to_be_forgotten_offers_the_command_and_a_question_keeps_nothing():
    async with quoting() as s:
        assert "me forgetme" in (await s.ask(ANN, "forget everything about me")).text
        await s.ask(ANN, "what is priya allergic to")
        await s.ask(ANN, "give me a 10 minute workout")
    assert not rows("SELECT 1 FROM notes")


@pytest.mark.parametrize("by_command", [False, True])
async def test_a_standing_request_is_answered_each_time_from_what_was_said(by_command, engine):
    async with quoting() as s:
        if by_command:
            await command(s, "schedule add every Friday at 4pm | summarise this week")
        else:
            await s.ask(ANN, "every Friday at 4, post this week's decisions and open questions")
        await s.say(ANN, "ok it's settled, we're going with the blue logo", 600)
        await s.wait(7 * DAY)
        await s.say(BO, "FYI the launch is postponed to the 14th, legal needs more time")
        await s.wait(5 * DAY)
        first, second = (r.text for r in s.replies if r.reason is Reason.SCHEDULED)
        assert first.startswith("Scheduled by ann") and "blue logo" in first
        assert "postponed" in second and "blue logo" not in second
        assert "for you" not in first + second
        await command(s, "schedule remove 1")
        assert "Nothing is scheduled" in await command(s, "schedule list")


async def test_a_large_model_sets_a_repeat_and_may_not_act_in_a_standing_request():
    call = {"text": "what changed?", "at": "2026-03-06 16:00", "repeat": "week", "is_task": True}
    model = LargeModel([("set_reminder", call | {"then_reply": False})], "Nothing changed.")
    async with stage(model) as s:
        assert "Scheduled for" in (await s.ask(ANN, "every friday at 4pm post what changed")).text
        await s.wait(5 * DAY)
    assert s.replies[-1].text == "Scheduled by ann: “what changed?”\nNothing changed."
    assert "You cannot change a reminder" in model.prompt


async def test_a_button_gives_the_time_for_the_asker_alone_and_times_show_in_each_zone(place):
    async with connected(place.server, NoGenerator()):
        day = f"{datetime.now(UTC) + timedelta(days=3):%A}"  # After midnight, "tomorrow" is two.
        question = await place.ask(place.ann, f"remind me on {day} at 6 to renew my passport")
        assert any(mark in place.text_of(question) for mark in ("<t:", "<!date^"))
        label = place.buttons_under(question)[1]
        assert "no such choice" in await place.press_under(place.bo, label, question)
        assert "Reminder set" in await place.press_under(place.ann, label, question)
    assert "18:00" in label and len(rows("SELECT 1 FROM notes WHERE due_at IS NOT NULL")) == 1


async def test_only_an_admin_can_schedule_a_request(place):
    async with connected(place.server, NoGenerator()):
        reply = await place.ask(place.bo, "every Friday at 4pm, post a summary of the week")
        assert "only an admin" in place.text_of(reply)


def set_for(s):
    return [f"{post.time:%m-%d %H:%M}" for post in s.posts if "Here is your reminder" in post.text]


@pytest.mark.parametrize(
    ("answer", "due"),
    [("the may one", "05-04"), ("april", "04-05"), ("the second one", "05-04"), ("first", "04-05")],
)
async def test_a_time_that_it_offered_can_be_named_in_words(answer, due):
    async with quoting() as s:
        await s.ask(ANN, "remind me 5/4 to renew the domain")
        await s.say(ANN, answer, 30)
        await s.wait(90 * DAY)
    assert set_for(s) == [f"{due} 09:00"]


@pytest.mark.parametrize(
    ("lines", "times"),
    [
        (["remind me at 5 to call bob and at 7 to take the bins out"], ["17:00", "19:00"]),
        (["remind me to change the booking to 8pm"], []),
        (["remind me at 6ish to water the basil"], ["18:00"]),
        (["remind me to go running", "cancel the thursday one"], []),
        (["remind me every 2 hours to drink water", "ok stop nagging me"], []),
    ],
)
async def test_only_what_was_asked_for_goes_off(lines, times):
    async with quoting() as s:
        for line in lines:
            await s.ask(ANN, line, 30)
        await s.wait(7 * DAY)
    assert [each[6:] for each in set_for(s)] == times


async def test_one_request_can_remind_two_members_or_ask_the_room_something():
    async with quoting(reminders_for_others=True) as s:
        await s.say(BO, "morning")
        await s.ask(ANN, "remind me and @bo at 2pm about the demo")
        await s.ask(ANN, "every tuesday at 9 ask everyone what they are working on")
        await s.wait(2 * DAY)
    *demos, asking = (reply for reply in s.replies if reply.reason is Reason.REMINDER)
    assert {reply.addressee for reply in demos} == {ANN, BO}
    assert "what they are working on" in asking.text


async def test_a_members_own_note_answers_them_and_nobody_else():
    async with quoting() as s:
        await s.ask(ANN, "remember that my desk is 4B")
        assert "4B" in (await s.ask(ANN, "where's my desk?")).text
        assert "4B" not in (await s.ask(BO, "where's my desk?")).text


async def test_a_question_that_names_days_is_not_scheduled():
    async with quoting() as s:
        reply = await s.ask(ANN, "count the ppl who posted in this channel from mar 4 to mar 7")
    assert "✅" not in reply.text and not rows("SELECT 1 FROM notes")
