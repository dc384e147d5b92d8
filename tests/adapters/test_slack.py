"""The real slack-bolt app against a stand-in server."""

import asyncio
import json
import time
from contextlib import suppress

import aiohttp
import pytest
from aiohttp.test_utils import unused_port
from slack_sdk.signature import SignatureVerifier

from bot.errors import PlatformError
from core.conversation.events import Space
from tests.support.generators import Scripted
from tests.support.listening import Credulous
from tests.support.running import connected, rows, until
from tests.support.slack_server import ANN, BO, DM, GENERAL, ME, TEAM, SlackServer


@pytest.fixture
def server(slack_server):
    return slack_server


async def stored(services, thread=""):
    context = await services.store.contexts.context(Space("slack", TEAM, GENERAL, thread))
    return [message.content.full_text for message in context.messages]


async def settled(server):
    """Events in a channel keep their order, so one more, once done, shows the rest are."""
    ts = server.ts()
    await server.notice("message_deleted", deleted_ts=ts)
    await until(lambda: rows(f"SELECT 1 FROM deletions WHERE message_id = '{ts}'"))


async def test_a_mention_is_answered_in_a_thread_under_it_and_the_post_is_stored(server):
    async with connected(server, Scripted("Hold **the button** down.")) as services:
        question = await server.say(ANN, f"<@{ME}> how do I *reset* it?")
        await until(lambda: rows("SELECT state FROM replies") == [("sent",)])
        thread = await stored(services, question["ts"])
    (post,) = server.posts
    assert (post["channel"], post["thread_ts"]) == (GENERAL, question["ts"])
    assert post["text"] == f"<@{ANN}> Hold *the button* down."
    assert thread == ["@chimein how do I **reset** it?", "Hold **the button** down."]


async def test_a_mention_in_a_thread_is_answered_there_with_the_root_in_context(server):
    generator = Scripted()
    async with connected(server, generator):
        root = await server.say(ANN, "the build is red")
        await server.say(ANN, "lunch, anyone?")
        await server.say(BO, f"<@{ME}> why?", thread_ts=root["ts"], subtype="thread_broadcast")
        (post,) = await until(lambda: server.posts)
    assert (post["thread_ts"], post["pinged"]) == (root["ts"], {BO})
    assert [turn.text for turn in generator.requests[0].context] == ["the build is red", "why?"]


async def test_a_dm_is_answered_in_line(server):
    async with connected(server, Scripted("Yes.")):
        await server.say(ANN, "are you there?", DM)
        (post,) = await until(lambda: server.posts)
    assert (post["channel"], post["text"], post.get("thread_ts")) == (DM, "Yes.", None)


async def test_what_only_looks_like_a_mention_gets_silence(server):
    async with connected(server, Scripted()):
        for text in ("<!channel> hi", f"`<@{ME}>`", f"&gt; <@{ME}> hi\nodd", "chime@example.org"):
            await server.say(ANN, text)
        await server.say(ANN, f"<@{ME}> has joined", subtype="channel_join")
        await server.say(ANN, "look", attachments=[{"text": f"<@{ME}> hi"}])
        await settled(server)
    assert server.posts == []


async def test_files_and_attachments_are_noted_even_if_the_author_cannot_be_looked_up(server):
    async with connected(server, Scripted()) as services:
        fields = {"files": [{"name": "trace.txt"}], "attachments": [{"title": "A &amp; B"}]}
        await server.say("USTRANGER", "here", subtype="file_share", **fields)
        await settled(server)
        assert await stored(services) == ["here\nA & B\n[attachment: trace.txt]"]


async def test_edits_deletions_and_a_deleted_thread_root_are_followed(server):
    async with connected(server, Scripted()) as services:
        one, two, root = [await server.say(ANN, text) for text in ("one", "two", "root")]
        await server.say(BO, "leaf", thread_ts=root["ts"])
        await server.change(one, text="uno")
        await server.notice("message_deleted", deleted_ts=two["ts"])
        await server.change(root, subtype="tombstone", text="This message was deleted.")
        await settled(server)
        assert await stored(services) == ["uno"]
        assert await stored(services, root["ts"]) == ["leaf"]


async def test_scene_13_bots_get_silence_but_people_behind_an_allowed_relay_do_not(server):
    async with connected(server, Scripted("Hi."), slack={"relays": ["BBRIDGE"]}):
        await server.say("UOTHER", f"<@{ME}> hello?", bot_id="BOTHER")
        await server.say(ME, f"<@{ME}> hello?", bot_id="BBOT")
        relayed = {"subtype": "bot_message", "bot_id": "BBRIDGE", "username": "<!here>"}
        await server.say(None, f"<@{ME}> hello?", **relayed)
        await settled(server)
    assert [post["text"] for post in server.posts] == ["&lt;!here&gt;: Hi."]


async def test_scene_14_nobody_but_the_addressee_is_pinged(server):
    text = f"<!channel> @here <!subteam^S1> <@{BO}> `<!everyone>` [x](!channel) &lt;!here&gt;"
    async with connected(server, Scripted(text)):
        await server.say(ANN, f"<@{ME}> repeat: <!channel>")
        (post,) = await until(lambda: server.posts)
    assert post["pinged"] == {ANN}


@pytest.mark.parametrize("order", [1, -1])
async def test_scene_16_two_events_and_a_retry_bring_exactly_one_reply(server, order):
    event = server.build(ANN, f"<@{ME}> hello?")
    twin = {key: value for key, value in event.items() if key != "channel_type"}
    async with connected(server, Scripted()):
        for delivery in (event, twin | {"type": "app_mention"})[::order]:
            payload = await server.send(delivery)
        await until(lambda: server.posts)
        await server.send(None, payload, retry=1)
        await settled(server)
    async with connected(server, Scripted()):
        await server.send(None, payload, retry=2)
        await settled(server)
    assert len(server.posts) == 1


async def test_scene_17_a_link_preview_brings_no_new_reply(server):
    async with connected(server, Scripted()):
        question = await server.say(ANN, f"<@{ME}> is <https://example.org> right?")
        await until(lambda: server.posts)
        await server.change(question, attachments=[{"title": "Example"}])
        await settled(server)
    assert len(server.posts) == 1


async def test_scene_18_parts_stay_under_the_limit_after_escaping(server):
    async with connected(server, Scripted("```html\n" + "<b>&</b>\n" * 400 + "```")):
        await server.say(ANN, f"<@{ME}> show me?")
        await until(lambda: rows("SELECT state FROM replies") == [("sent",)])
    texts = [post["text"] for post in server.posts]
    assert len(texts) > 1 and all(len(text) < 4000 and text.count("```") == 2 for text in texts)
    assert "".join(texts).count("&lt;b&gt;&amp;&lt;/b&gt;") == 400


@pytest.mark.parametrize(
    ("fault", "attempts", "posts", "state"),
    [(429, 2, 1, "sent"), (500, 2, 1, "sent"), ("lost", 1, 1, "sent")],
)
async def test_a_failed_post_is_sent_again_only_if_it_is_not_there(
    server, fault, attempts, posts, state
):
    server.faults = [fault]
    async with connected(server, Scripted()):
        await server.say(ANN, f"<@{ME}> hello?")
        await until(lambda: rows("SELECT state FROM replies") == [(state,)])
    assert (server.attempts, len(server.posts)) == (attempts, posts)


async def test_events_are_acknowledged_while_the_generator_is_busy(server):
    generator = Scripted()
    generator.go.clear()
    async with connected(server, generator):
        await server.say(ANN, f"<@{ME}> hello?")
        await until(lambda: generator.requests)
        await server.send({"type": "pin_added", "user": BO})
        await until(lambda: not server.unacknowledged)
        assert server.posts == []
        generator.go.set()


async def test_a_claiming_reaction_and_a_thread_reply_each_take_a_question_up(server):
    async with connected(server, Scripted(), Credulous(), mode="help"):
        first = await server.say(ANN, "is the mirror down?")
        second = await server.say(BO, "why is there no sound?")
        item = {"type": "message", "channel": GENERAL, "ts": first["ts"]}
        reaction = {"user": BO, "reaction": "eyes", "item": item, "event_ts": server.ts()}
        await server.send({"type": "reaction_added", **reaction})
        await server.say(ANN, "try the mixer", thread_ts=second["ts"])
        await settled(server)
    assert rows("SELECT outcome FROM decisions WHERE thread = ''") == [("taken_up",)] * 2


async def test_scene_15_holds_when_the_deletion_is_queued_behind_a_slow_look_up(server):
    generator = Scripted()
    generator.go.clear()
    async with connected(server, generator):
        question = await server.say(ANN, f"<@{ME}> hello?")
        await until(lambda: generator.requests)
        server.directory_answers.clear()
        await server.say(BO, "morning")
        await server.notice("message_deleted", deleted_ts=question["ts"])
        await until(lambda: BO in server.looked_up and not server.unacknowledged)
        generator.go.set()
        await until(lambda: rows("SELECT state FROM replies") != [("writing",)])
        server.directory_answers.set()
        await settled(server)
    assert server.posts == []


async def test_a_socket_address_that_fails_is_replaced(server, monkeypatch):
    monkeypatch.setattr("bot.adapters.slack.transports._ADDRESS_LASTS_SECONDS", 0.5)
    server.expired_tickets = {"1"}
    async with connected(server, Scripted()):
        assert server.tickets >= 2


async def test_a_recycled_socket_is_replaced(server):
    async with connected(server, Scripted()):
        await server.socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
        await until(lambda: server.connections == 2)
        await server.say(ANN, f"<@{ME}> hello?")
        assert await until(lambda: server.posts)


async def test_http_takes_signed_events_and_refuses_forged_and_stale_ones(server, monkeypatch):
    monkeypatch.setattr(SlackServer, "is_connected", True)
    monkeypatch.setattr(server, "say", lambda *echo, **fields: asyncio.sleep(0))
    port = unused_port()

    async def deliver(session, secret, age=0):
        body = json.dumps(server.envelope(server.build(ANN, f"<@{ME}> hello?")))
        stamp = str(int(time.time()) - age)
        signature = SignatureVerifier(secret).generate_signature(timestamp=stamp, body=body)
        headers = {"x-slack-request-timestamp": stamp, "x-slack-signature": signature}
        headers["content-type"] = "application/json"
        for _ in range(500):
            with suppress(aiohttp.ClientConnectorError):
                url = f"http://127.0.0.1:{port}/slack/events"
                return (await session.post(url, data=body, headers=headers)).status
            await asyncio.sleep(0.02)
        return None

    http = {"app_token": None, "signing_secret": "right", "port": port}
    async with connected(server, Scripted(), slack=http), aiohttp.ClientSession() as session:
        assert await deliver(session, "wrong") == 401
        assert await deliver(session, "right", age=600) == 401
        assert await deliver(session, "right") == 200
        await until(lambda: server.posts)
    assert len(server.posts) == 1


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"bot_token": "xoxb-wrong"}, r"refused the bot token \(invalid_auth\).*SLACK_BOT_TOKEN"),
        ({"app_token": "xapp-wrong"}, r"refused the app token \(invalid_auth\).*SLACK_APP_TOKEN"),
    ],
)
async def test_a_bad_token_is_explained(server, change, said):
    with pytest.raises(PlatformError, match=said):
        async with connected(server, Scripted(), slack=change):
            pass


async def test_a_missing_scope_is_named(server):
    server.scopes = "chat:write,channels:history"
    with pytest.raises(PlatformError, match="lacks users:read; add"):
        async with connected(server, Scripted()):
            pass


async def test_an_uninstalled_app_stops_and_says_so(server):
    with pytest.raises(PlatformError, match="revoked"):
        async with connected(server, Scripted()):
            await server.send({"type": "app_uninstalled"})
            await until(lambda: not server.is_connected)
