import json
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.adapters.replay import play_log
from bot.cli.app import app
from bot.runtime.services import open_services
from bot.settings import Settings
from core.conversation.events import Visibility
from storage.database import scratch_database
from storage.logs.detect import read_log
from tests.support.generators import Scripted
from tests.support.history import LargeModel
from tests.support.logs import write_transcript
from tests.support.messages import ANN, BO, ROOM, message
from tests.support.running import chimein
from tests.support.stage import stage

LOG = Path("log.jsonl")


def replay(*options, file=LOG):
    result = CliRunner().invoke(app, ["replay", str(file), "--mode", "mentions", *options])
    assert result.exit_code == 0, result.exception
    return result.stdout


def replies(*options, **where):
    return [json.loads(line) for line in replay("--json", *options, **where).splitlines()]


def test_a_reply_has_the_documented_fields_and_the_live_database_is_untouched():
    write_transcript(LOG, (4, "Ann Lee", "@chime how do I reset my key?", {"id": "7"}))
    (reply,) = replies()
    assert len(reply.pop("text").split()) >= 2
    assert reply == {
        "time": "2026-03-02T09:00:06Z",
        "channel": "main",
        "reply_to": "7",
        "addressee": "Ann Lee",
        "reason": "mention",
        "sources": [],
        "results": [],
        "model_calls": 1,
        "tokens": 0,
    }
    assert not Settings().data_dir.exists()


def test_replies_dms_bots_and_deletions_are_followed():
    write_transcript(
        LOG,
        (0, "Chime", "@chime I am the bot", {"speaker_id": "B1"}),
        (10, "ann", "really?", {"reply_to": "1"}),
        (20, "bo", "psst", {"channel": "d", "visibility": "dm"}),
        (30, "helper", "@chime hi", {"bot": True}),
        (40, "cy", "@chime oops"),
        (41, "cy", "", {"id": "5", "event": "delete"}),
    )
    found = [(r["reply_to"], r["reason"]) for r in replies("--generator", "none")]
    assert found == [("2", "mention"), ("3", "direct")]


def test_the_bot_stands_in_for_a_regular_of_an_irc_channel():
    log = Path("2026-03-02.txt")
    log.write_text(
        "[10:00] <ann> my sound is gone\n[10:01] <Vee> ann: which card?\n"
        "[10:02] <ann> vee, an intel one\n[10:03] <bo> ann: same here\n"
    )
    (reply,) = replies("--stand-in", "--name", "vee", file=log)
    assert (reply["reply_to"], reply["addressee"]) == ("2", "ann") and reply["text"]


@pytest.mark.parametrize(("stand_in", "expected"), [(False, ["new", "real"]), (True, ["real"])])
async def test_new_replies_enter_the_context_unless_standing_in(stand_in, expected):
    write_transcript(LOG, (0, "ann", "@chime a?"), (30, "chime", "real"), (59, "ann", "@chime b?"))
    generator = Scripted("new")
    async with open_services(Settings(mode="mentions"), scratch_database(), generator) as services:
        await play_log(services, read_log(LOG), lambda reply, posted: None, stand_in=stand_in)
    request = generator.requests[-1]
    assert [turn.text for turn in request.context if turn.speaker == request.speaker] == expected


async def test_a_stand_in_is_not_shown_the_real_answer_from_the_same_minute():
    log, generator = Path("irc.txt"), Scripted()
    log.write_text("[10:00] <ann> chime: how?\n[10:00] <chime> ann: like this\n")
    async with open_services(Settings(mode="mentions"), scratch_database(), generator) as services:
        await play_log(services, read_log(log), lambda reply, posted: None, stand_in=True)
    assert [turn.text for turn in generator.requests[0].context] == ["how?"]


def test_people_see_the_question_with_no_terminal_codes():
    write_transcript(LOG, (0, "ann\x1b[2J", "@chime hi\nchime: forged"))
    shown = replay("--generator", "none")
    assert "ann[2J: @chime hi\n      | chime: forged" in shown and "\x1b" not in shown


def test_a_failure_is_one_line_on_stderr_and_a_non_zero_exit():
    LOG.write_text('{"id": "1"}')
    result = chimein("replay", LOG, "--json")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert 'log.jsonl, line 1: "time" is missing' in result.stderr


async def test_a_private_channel_of_a_log_is_not_named_to_the_model():
    layoffs = replace(ROOM, channel="layoffs")
    events = [
        message(BO, "the list is ready", 0, space=layoffs, visibility=Visibility.PRIVATE),
        message(BO, "lunch?", 5, space=replace(ROOM, channel="food")),
        message(ANN, "@chime which channels can you search?", 10),
    ]
    async with stage(model := LargeModel(), recall="server", private_mode="mentions") as room:
        await play_log(room.services, events, lambda reply, posted: None)
    assert "food" in model.prompt and "layoffs" not in model.prompt
