"""Slack as a real workspace uses it: invitations, old threads, apps' blocks, and a second
workspace.
"""

import asyncio

import pytest

from bot.runtime import supervising
from bot.runtime.serve import configured_connections
from bot.runtime.services import live_database, open_services
from bot.settings import Settings
from tests.support.communities import Slack
from tests.support.generators import Scripted, ScriptedLarge
from tests.support.running import connected, rows, until
from tests.support.slack_server import ANN, BO, FAQ, GENERAL, ME, STAFF, SlackServer


def prompt_of(generator):
    return "\n".join(turn.text for turn in generator.requests[-1].context)


@pytest.mark.parametrize("events", ["join", "join mention", "mention join"])
@pytest.mark.parametrize("seconds_ago", [1, 30])
async def test_a_mention_from_just_before_the_invitation_is_answered_once(
    slack_server, events, seconds_ago
):
    place = Slack(slack_server)
    async with connected(slack_server, generator := Scripted()) as services:
        await until(lambda: services.health.is_ready and rows("SELECT 1 FROM presence"))
        slack_server.build(BO, f"<@{ME}> long ago?", ts=slack_server.ts(seconds_ago=3600))
        asked = slack_server.build(ANN, f"<@{ME}> are you there?", ts=slack_server.ts(seconds_ago))
        for event in events.split():
            if event == "join":
                await place.add_bot()
                await until(lambda: any("optout" in text for text in place.said))
            else:
                mention = {key: asked[key] for key in ("user", "text", "ts", "channel")}
                await slack_server.send(mention | {"type": "app_mention"})
        await until(lambda: len(place.said) == 2)
        await place.say(BO, "(a later line)")
    assert generator.questions == ["are you there?"]


async def test_called_into_an_older_thread_it_reads_the_thread_but_not_after_a_reset(slack_server):
    place, lines = (
        Slack(slack_server),
        ["blank PDFs since Monday", "only with a logo", "logos are off"],
    )
    root = slack_server.build(ANN, lines[0], ts=slack_server.ts(300))["ts"]
    for age, line in zip((200, 100), lines[1:], strict=True):
        slack_server.build(BO, line, ts=slack_server.ts(age), thread_ts=root)
    for expected in ([*lines, "me too", "sum it up"], ["me too", "sum it up"]):
        async with connected(slack_server, generator := ScriptedLarge()):
            await place.say(BO, "me too", reply_to={"ts": root})
            await place.say(ANN, f"<@{ME}> sum it up", reply_to={"ts": root})
            await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'replied'"))
            await place.run(ANN, "reset")
        assert prompt_of(generator).splitlines() == expected


async def test_an_apps_blocks_are_read_wherever_they_lie_and_a_persons_are_not_doubled(
    slack_server,
):
    def rich(*elements, kind="rich_text_section"):
        return {"type": "rich_text", "elements": [{"type": kind, "elements": list(elements)}]}

    section = {"type": "section", "text": {"type": "mrkdwn", "text": f"latency is high, <@{BO}>"}}
    blocks = [
        {
            "type": "context",
            "elements": [{"type": "image"}, {"type": "mrkdwn", "text": "branch release-7"}],
        },
        rich(
            {"type": "text", "text": "undefined symbol <zstd_init>"}, kind="rich_text_preformatted"
        ),
        {
            "type": "actions",
            "elements": [{"type": "button", "text": {"type": "plain_text", "text": "Ack"}}],
        },
    ]
    alert = {
        "bot_id": "B9",
        "subtype": "bot_message",
        "blocks": blocks,
        "attachments": [{"fallback": "[no preview]", "blocks": [section]}],
    }
    async with connected(slack_server, generator := Scripted()):
        await slack_server.say("UAPP", "Build finished", **alert)
        await slack_server.say(
            BO,
            f"see <#{FAQ}> and <#{STAFF}|>",
            blocks=[rich({"type": "text", "text": "see again"})],
        )
        await Slack(slack_server).ask(ANN, "why?")
    seen = prompt_of(generator)
    for part in (
        "latency is high, @bo",
        "branch release-7",
        "undefined symbol <zstd_init>",
        "see #faq and #channel",
    ):
        assert part in seen
    assert not any(part in seen for part in ("Ack", "again", "no preview"))


async def test_a_table_is_lined_up_in_code_and_a_file_name_is_no_link(slack_server):
    table = "See setup.py:\n\n| Plan | Seats |\n|---|---|\n| Free | 3 |\n| **Team** | 20 |"
    async with connected(slack_server, Scripted(table)):
        post = await Slack(slack_server).ask(ANN, "plans?")
    assert post["text"].endswith(
        "See `setup.py`:\n\n```\nPlan  Seats\n----  -----\nFree  3\nTeam  20\n```"
    )


async def test_another_workspaces_events_and_commands_touch_nothing_here(slack_server, caplog):
    place = Slack(slack_server)
    async with connected(slack_server, Scripted()):
        await place.say(ANN, "ours")
        for event in (slack_server.build(BO, f"<@{ME}> theirs"), {"type": "app_uninstalled"}):
            await slack_server.send(event, slack_server.envelope(event) | {"team_id": "T2"})
        command = {
            "command": "/chimein",
            "text": "set mode off",
            "user_id": ANN,
            "channel_id": GENERAL,
        }
        await slack_server._push("slash_commands", "foreign", command | {"team_id": "T2"})
        await place.say(ANN, "still ours")
        await until(lambda: not slack_server.unacknowledged)
    assert rows("SELECT author_id FROM messages") == [(ANN,)] * 2 and not rows(
        "SELECT 1 FROM overrides"
    )
    assert "Ignoring Slack workspace T2" in caplog.text and not place.said


async def test_one_app_in_two_workspaces_hands_each_event_to_its_own(slack_server, caplog):
    async with SlackServer("T2") as second:
        both = slack_server.settings | {"workspaces": {"two": second.settings}}
        settings, stop = Settings(mode="mentions", burst_seconds=0, slack=both), asyncio.Event()
        async with open_services(settings, live_database(settings), Scripted()) as services:
            running = asyncio.create_task(
                supervising.run_all(services, configured_connections(settings), stop)
            )
            await until(lambda: services.health.is_ready and second.is_connected)
            await Slack(slack_server).say(ANN, "ours")
            asked = second.build(BO, f"<@{ME}> hello?")
            await slack_server.send(asked, second.envelope(asked))  # By the first one's socket.
            await until(lambda: rows("SELECT 1 FROM posts WHERE server = 'T2'"))
            await slack_server.send({}, second.envelope({"type": "app_uninstalled"}))
            await until(lambda: rows("SELECT server FROM messages") == [("T1",)])
            await until(lambda: "revoked" in caplog.text)
            stop.set()
            await running
    assert len(second.posts) == 1 and not slack_server.posts


@pytest.mark.parametrize("name", ["a\0b", "half \ud83d"])
async def test_any_name_behind_a_bridge_is_stored_and_answered(slack_server, engine, name):
    async with connected(slack_server, Scripted(), slack={"relays": ["B7"]}):
        await slack_server.say("UAPP", f"<@{ME}> hello?", bot_id="B7", username=name)
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'replied'"))
