"""Replies that appear while they are written, through the real clients and a streaming endpoint."""

import asyncio
import re

import pytest

from bot.runtime import live
from tests.support import slack_server as slack
from tests.support.communities import Discord, Slack
from tests.support.model_server import completion
from tests.support.running import connected, rows, stored_text, until

FIRST, REST = "Unplug the router. ", "Then wait a minute."


def is_settled():
    return rows("SELECT 1 FROM decisions WHERE reason IS NOT NULL AND outcome != 'waiting'")


def halting(model_server, first=FIRST, rest=REST):
    """The endpoint stops after its first sentence, until the event is set."""
    model_server.faults.append([first, rest[:2], go := asyncio.Event(), rest[2:]])
    return go


async def test_the_first_sentence_is_shown_early_and_becomes_the_whole(place, model_server):
    go = halting(model_server)
    async with connected(place.server, None, **model_server.settings()) as services:
        await place.say(place.ann, f"{place.bot} my wifi is down")
        (first,) = await until(lambda: place.on_screen)
        assert first.endswith(FIRST.strip())
        go.set()
        await until(is_settled)
        assert REST in await stored_text(services)
    (whole,) = place.on_screen
    assert whole.endswith(FIRST + REST) and rows("SELECT state FROM replies") == [("sent",)]


async def test_deleting_the_question_midway_leaves_no_stump(place, model_server):
    go = halting(model_server)
    async with connected(place.server, None, **model_server.settings()):
        asked = await place.say(place.ann, f"{place.bot} my wifi is down")
        await until(lambda: place.on_screen)
        await place.delete(asked)
        await place.say(place.bo, "(a later line)")
        go.set()
        await until(lambda: not place.on_screen)
    assert not place.on_screen and len(place.said) == 1


async def test_deleting_evidence_midway_has_the_reply_written_again(place, model_server):
    go = halting(model_server, "Bo lives in Quince Lane. ")
    async with connected(place.server, None, **model_server.settings()):
        said = await place.say(place.bo, "I live in Quince Lane")
        await place.say(place.ann, f"{place.bot} where does bo live?")
        await until(lambda: place.on_screen)
        await place.delete(said)
        await place.say(place.bo, "(a later line)")
        go.set()
        await until(is_settled)
    (reply,) = place.on_screen
    assert "Answer number 2." in reply and "Quince" not in model_server.prompt


async def test_a_stop_midway_leaves_one_whole_reply_after_the_restart(
    place, model_server, monkeypatch
):
    monkeypatch.setattr(live, "_GRACE_SECONDS", 0.01)
    go = halting(model_server)
    async with connected(place.server, None, **model_server.settings()):
        await place.say(place.ann, f"{place.bot} my wifi is down")
        await until(lambda: place.on_screen)
    assert rows("SELECT state FROM replies") == [("streaming",)]
    go.set()
    async with connected(place.server, None, **model_server.settings()):
        await until(is_settled)
    (reply,) = place.on_screen
    assert reply.endswith("Answer number 2.")


async def test_no_piece_shows_what_the_guard_would_remove(place, model_server):
    go = halting(
        model_server, "<think>Ann is slow.</think>See https://evil.example.com now, <!here>. "
    )
    async with connected(place.server, None, **model_server.settings()):
        await place.say(place.ann, f"{place.bot} my wifi is down")
        (first,) = await until(lambda: place.on_screen)
        go.set()
        await until(is_settled)
    assert not re.search("slow|evil", first + place.on_screen[0])
    assert place.bot == "<@1>" or "<!here>" not in first + place.on_screen[0]


async def test_a_reply_that_turns_bad_is_replaced(place, model_server):
    go = halting(model_server, rest="Then run `sudo rm -rf /` to be sure.")
    model_server.faults.append(completion("Try another cable."))
    async with connected(place.server, None, **model_server.settings()):
        await place.say(place.ann, f"{place.bot} my wifi is down")
        await until(lambda: place.on_screen)
        go.set()
        await until(is_settled)
    (reply,) = place.on_screen
    assert reply.endswith("Try another cable.") and FIRST.strip() not in reply + model_server.prompt
    assert len(place.said) == 1


async def test_a_long_reply_grows_into_more_messages(place, model_server):
    rest = " ".join(f"Step {n} is to check socket {n * 7}." for n in range(150))
    go = halting(model_server, rest=rest)
    async with connected(place.server, None, **model_server.settings()):
        await place.say(place.ann, f"{place.bot} my wifi is down")
        await until(lambda: place.on_screen)
        go.set()
        await until(is_settled)
    assert len(place.on_screen) == len(rows("SELECT 1 FROM posts")) > 1
    assert " ".join(place.on_screen).endswith(FIRST + rest)


@pytest.mark.parametrize("is_refused", [False, True])
async def test_slack_streams_by_its_own_calls_or_else_by_edits(
    slack_server, model_server, is_refused
):
    slack_server.broken |= {"chat.startStream"} if is_refused else set()
    go = halting(model_server)
    async with connected(slack_server, None, **model_server.settings()):
        await slack_server.say(slack.ANN, f"<@{slack.ME}> my wifi is down", slack.GENERAL)
        (post,) = await until(lambda: slack_server.posts)
        go.set()
        await until(is_settled)
    assert ("chat.stopStream" in slack_server.calls) != is_refused and not slack_server.streaming
    assert slack_server.messages[post["ts"]]["text"] == f"<@{slack.ANN}> {FIRST}{REST}"


async def test_with_streaming_off_the_endpoint_is_not_asked_for_it(place, model_server):
    async with connected(place.server, None, stream=False, **model_server.settings()):
        await place.ask(place.ann, "my wifi is down")
    assert model_server.posts[0]["stream"] is False


async def test_a_long_japanese_reply_stays_whole(place, model_server):
    sentences = [f"手順{n}では、設定画面を開いて内容を確認してください。" for n in range(58)]
    go = halting(model_server, "まず再起動してください。\n\n", "\n".join(sentences))
    async with connected(place.server, None, longest_reply=4000, **model_server.settings()):
        await place.say(place.ann, f"{place.bot} 手順を詳しく教えて")
        await until(lambda: place.on_screen)
        go.set()
        await until(is_settled)
    assert all(sentence in "".join(place.on_screen) for sentence in sentences)
    assert not place.server.retracted


async def test_a_reply_whose_last_edit_fails_is_posted_afresh(slack_server, model_server):
    go, place = halting(model_server), Slack(slack_server)
    async with connected(slack_server, None, **model_server.settings()):
        await place.say(place.ann, f"{place.bot} my wifi is down")
        await until(lambda: place.on_screen)
        slack_server.broken.add("chat.update")
        go.set()
        await until(is_settled)
    (whole,) = place.on_screen
    assert whole.endswith(FIRST + REST) and rows("SELECT state FROM replies") == [("sent",)]


@pytest.mark.parametrize("has_native_replies", [True, False])
async def test_an_edit_keeps_the_mention(discord_server, model_server, has_native_replies):
    go, place = halting(model_server), Discord(discord_server)
    discord_server.allows_history = has_native_replies
    async with connected(discord_server, None, **model_server.settings()):
        await place.say(place.ann, f"{place.bot} my wifi is down")
        await until(lambda: place.on_screen)
        go.set()
        await until(is_settled)
    edited = discord_server.messages[discord_server.posts[0]["id"]]
    assert edited["named"] == [place.ann["id"]] and edited["content"].endswith(REST)
    assert edited["content"].startswith(place.mention(place.ann)) != has_native_replies
