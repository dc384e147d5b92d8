"""Notes and reminders."""

import json
from dataclasses import replace

import pytest

from bot.adapters.local_commands import run_in_room
from bot.runtime.erasure import expire
from core.policy.decisions import Reason
from core.reminders.notes import MOST_REMINDERS
from tests.support.history import DAY, LargeModel, command, quoting
from tests.support.messages import ANN, BO, ROOM
from tests.support.running import rows
from tests.support.stage import stage

FOODS = ["pork", "shellfish", "coriander", "blue cheese", "olives"]


def reminders(s):
    return [(r, p) for r, p in zip(s.replies, s.posts, strict=True) if r.reason is Reason.REMINDER]


async def test_a_note_outlasts_retention_and_is_used_only_for_its_owner_where_it_was_said(engine):
    async with stage(writer := LargeModel(calls_tools=False)) as s:
        assert "Noted" in (await s.ask(ANN, "remember that I'm allergic to nuts")).text
        await s.wait(40 * DAY)
        await expire(s.services, ROOM.home, s.clock.now())
        await s.ask(ANN, "suggest a cake")
        await s.ask(BO, "suggest a cake")
        await s.ask(ANN, "suggest a cake", space=replace(ROOM, channel="elsewhere"))
        assert ["allergic to nuts" in prompt for prompt in writer.prompts] == [True, False, False]

        assert "1. `remember that I'm allergic" in await command(s, "me notes")
        assert "no note" in await command(s, "me notes", BO)
        export = await run_in_room(s.driver.pipeline, ANN, ROOM, "me mydata", None)
        assert "nuts" in json.loads(export.file[1])["notes"][0]["text"]
        assert "no note of that number" in await command(s, "me discard 2")
        await command(s, "me discard 1")
        await s.ask(ANN, "suggest a biscuit")
        assert "nuts" not in writer.prompt


async def test_a_reminder_confirms_its_time_survives_a_restart_and_fires_once(engine):
    async with quoting(time_zone="Europe/Berlin") as s:
        reply = await s.ask(ANN, "remind me at 3 to water the ferns")
        assert reply.text.startswith("✅ Reminder set for Monday 2 March 15:00 Europe/Berlin: ")
    for start, expected in ((3600, ["14:00"]), (2 * DAY, [])):
        async with quoting(start=start) as s:
            await s.say(BO, "hello")
            await s.wait(DAY)
            assert [f"{posted.time:%H:%M}" for _, posted in reminders(s)] == expected
            assert all(r.addressee == ANN and "the ferns" in r.text for r, _ in reminders(s))


@pytest.mark.parametrize("how", ["delete", "me discard all", "me forgetme", "me optout"])
async def test_a_reminder_can_be_cancelled(how):
    async with quoting() as s:
        asked = (await s.ask(ANN, "remind me in 2 hours to water the ferns")).to
        await (s.delete(asked) if how == "delete" else command(s, how))
        await s.wait(DAY)
        assert not reminders(s) and not rows("SELECT 1 FROM notes")


async def test_an_edit_moves_a_reminder_and_a_mute_holds_it_back():
    async with quoting() as s:
        asked = (await s.ask(ANN, "remind me at 11:00 to water the ferns")).to
        await s.edit(asked, "@chime remind me at 12:00 to feed the fish", 5)
        await s.wait(2 * 3600)
        await command(s, "mute 2h")
        await s.wait(DAY)
        ((reply, posted),) = reminders(s)
    assert "feed the fish" in reply.text and f"{posted.time:%H}" == "13"


async def test_what_cannot_be_kept_is_refused_with_the_cure():
    async with quoting(person_replies_per_hour=99) as s:
        assert "Nothing is set" in (await s.ask(ANN, "set a reminder for me to call mum")).text
        await s.ask(ANN, "never mind, cancel that")
        assert (
            "fewer words"
            in (await s.ask(ANN, "please remember that I don't eat " + ", ".join(FOODS * 8))).text
        )
        for number in range(MOST_REMINDERS + 1):
            reply = await s.ask(ANN, f"remind me in {number + 2} days to call mum")
        assert "me discard" in reply.text and len(rows("SELECT 1 FROM notes")) == MOST_REMINDERS


async def test_asking_it_to_forget_drops_the_note_and_keeps_no_new_one():
    async with quoting() as s:
        await s.ask(ANN, "remember that I live in Oslo")
        assert "Note dropped" in (await s.ask(ANN, "forget that I live in Oslo", 3600)).text
        assert "no note" in await command(s, "me notes")
