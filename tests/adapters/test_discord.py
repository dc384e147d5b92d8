"""The real discord.py client against a stand-in server."""

import discord
import pytest

from bot.errors import PlatformError
from core.conversation.events import Space, Visibility
from core.generators.base import Abilities
from tests.support.discord_server import (
    ANN,
    ARCHIVED,
    BO,
    BOT_ROLE,
    DM,
    FORUM,
    GENERAL,
    GUILD,
    ME,
    MODERATORS,
    OTHER_BOT,
    POST,
    SOLVED_TAG,
    STAFF,
    THREAD,
    thread,
    user,
)
from tests.support.generators import Scripted, ScriptedLarge
from tests.support.listening import Credulous
from tests.support.running import connected, rows, until


@pytest.fixture
def server(discord_server):
    return discord_server


async def stored(services, channel=GENERAL, thread=""):
    return (
        await services.store.contexts.context(Space("discord", GUILD, channel, thread))
    ).messages


async def settled(server, channel=GENERAL):
    """Events in a channel keep their order, so one more, once done, shows the rest are."""
    marker = server.build(BO, "never delivered", channel)
    await server.delete(marker)
    await until(lambda: rows(f"SELECT 1 FROM deletions WHERE message_id = '{marker['id']}'"))


def targets(server):
    return [post["message_reference"]["message_id"] for post in server.posts]


@pytest.mark.parametrize("channel", [GENERAL, THREAD, POST, ARCHIVED])
async def test_a_mention_gets_a_native_reply_in_the_same_place(server, channel):
    async with connected(server, Scripted("Hold the button down.")):
        question = await server.say(ANN, "<@1> how do I reset it?", channel)
        (post,) = await until(lambda: server.posts)
    assert (post["channel_id"], post["content"]) == (channel, "Hold the button down.")
    assert targets(server) == [question["id"]]
    assert post["pinged"] == {ANN["id"]}
    assert server.intents == 37377 | discord.Intents(guild_reactions=True, dm_reactions=True).value


@pytest.mark.parametrize("text", ["<@!1>hi?", f"<@&{BOT_ROLE}> hi?", "Bell, hi?", "@chime hi?"])
async def test_every_way_of_naming_the_bot_works(server, text):
    generator = Scripted()
    async with connected(server, generator):
        await server.say(ANN, text)
        await until(lambda: server.posts)
    assert generator.questions == ["hi?"]


async def test_what_only_looks_like_a_mention_gets_silence(server):
    namesake = user("9", "chime")
    async with connected(server, Scripted()):
        for text in ("@everyone hi", "`<@1>` is its id", "> <@1> hi\nodd", f"<@&{MODERATORS}> hi"):
            await server.say(ANN, text)
        await server.say(ANN, "<@9> hi", mentions=[namesake])
        await server.say(ANN, "look", embeds=[{"description": "<@1> hi"}])
        await settled(server)
    assert server.posts == []


async def test_a_dm_is_answered_without_a_mention(server):
    async with connected(server, Scripted()):
        await server.say(ANN, "are you there?", DM)
        (post,) = await until(lambda: server.posts)
    assert post["channel_id"] == DM
    assert rows("SELECT reason, state FROM replies") == [("direct", "sent")]


async def test_a_native_reply_to_the_bot_is_answered_and_its_own_post_is_stored_once(server):
    async with connected(server, Scripted("Yes.")) as services:
        await server.say(ANN, "<@1> ready?")
        (first,) = await until(lambda: server.posts)
        await server.say(BO, "are you sure?", reply_to=first["id"])
        await until(lambda: len(server.posts) == 2)
        await settled(server)
        texts = [message.text for message in await stored(services)]
    assert texts == ["@Bell ready?", "Yes.", "are you sure?", "Yes."]
    assert server.posts[1]["pinged"] == {BO["id"]}


async def test_a_forum_title_embeds_forwards_and_files_reach_the_generator(server):
    generator = ScriptedLarge()
    generator.abilities = Abilities(is_large_model=True)  # So the listener guesses no addressee.
    file = {"id": "5", "filename": "dmesg.log", "size": 1, "url": "", "proxy_url": ""}
    forward = server.build(BO, "it broke for me too")
    async with connected(server, generator):
        await server.say(ANN, "see the log", POST, id=POST, attachments=[file])
        await server.say(OTHER_BOT, "", POST, embeds=[{"title": "Bug 7", "description": "Muted"}])
        reference = {"type": 1, "message_id": forward["id"], "channel_id": GENERAL}
        await server.say(
            BO, "", POST, message_reference=reference, message_snapshots=[{"message": forward}]
        )
        await server.say(ANN, f"<@1> <:sad:77> is <#{FORUM}> right at <t:0:R>?", POST)
        await until(lambda: server.posts)
    assert [turn.text for turn in generator.requests[0].context] == [
        "No sound after the upgrade\nsee the log\n[attachment: dmesg.log]",
        "Bug 7\nMuted",
        "it broke for me too",
        ":sad: is #support right at 1970-01-01 00:00 UTC?",
    ]
    assert generator.requests[0].context[2].addressees == ()


async def test_notices_are_dropped_and_private_channels_are_known(server):
    async with connected(server, Scripted(), private_mode="mentions") as services:
        for kind in (6, 7, 18, 21):
            await server.say(ANN, "", STAFF, type=kind)
        await server.say(ANN, "rota", STAFF)
        await settled(server, STAFF)
        (message,) = await stored(services, STAFF)
    assert (message.text, message.visibility) == ("rota", Visibility.PRIVATE)


async def test_edits_and_deletions_are_followed_after_a_restart(server):
    async with connected(server, Scripted()):
        said = [await server.say(ANN, text) for text in ("one", "two", "three", "four")]
        await settled(server)
    async with connected(server, Scripted()) as services:
        await server.dispatch("MESSAGE_UPDATE", said[0] | {"content": "uno"})
        await server.delete(said[1])
        bulk = {"ids": [said[2]["id"]], "channel_id": GENERAL, "guild_id": GUILD}
        await server.dispatch("MESSAGE_DELETE_BULK", bulk)
        await settled(server)
        assert [message.text for message in await stored(services)] == ["uno", "four"]


async def test_a_deleted_thread_takes_its_messages_with_it(server):
    async with connected(server, Scripted()):
        await server.say(ANN, "stays")
        await server.say(ANN, "goes", THREAD)
        await until(lambda: len(rows("SELECT 1 FROM messages")) == 2)
        await server.dispatch("THREAD_DELETE", thread(THREAD, "printers", GENERAL))
        await until(lambda: rows("SELECT thread FROM messages") == [("",)])
    assert server.posts == []


async def test_scene_13_bots_get_silence_but_people_behind_an_allowed_relay_do_not(server):
    async with connected(server, Scripted(), discord={"relays": ["50"]}) as services:
        await server.say(OTHER_BOT, "<@1> hello?")
        await server.say(ME, "<@1> hello?")
        await server.say(user("51", "eve", bot=True), "<@1> hello?", webhook_id="51")
        dee = await server.say(user("50", "dee", bot=True), "<@1> hello?", webhook_id="50")
        fay = await server.say(user("50", "fay", bot=True), "<@1> hello?", webhook_id="50")
        await until(lambda: len(server.posts) == 2)
        people = {m.author.id for m in await stored(services) if not m.author.is_bot}
    assert sorted(targets(server)) == [dee["id"], fay["id"]]
    assert people == {"50:dee", "50:fay"}


@pytest.mark.parametrize("allows_history", [True, False])
async def test_scene_14_nobody_but_the_addressee_is_pinged(server, allows_history):
    server.allows_history = allows_history
    async with connected(server, Scripted(f"@everyone @here <@&{MODERATORS}> <@3> <@!3>")):
        await server.say(ANN, "<@1> repeat: @everyone")
        (post,) = await until(lambda: server.posts)
    assert post["pinged"] == {ANN["id"]}


async def test_scene_15_a_question_deleted_during_writing_gets_nothing_and_leaves_no_trace(server):
    generator = Scripted()
    generator.go.clear()
    async with connected(server, generator) as services:
        question = await server.say(ANN, "<@1> is my password hunter2 safe?")
        await until(lambda: generator.requests and server.typing == [GENERAL])
        await server.delete(question)
        await settled(server)
        generator.go.set()
        assert await stored(services) == []
    assert server.posts == []
    assert rows("SELECT * FROM messages") == rows("SELECT * FROM replies") == []
    assert rows("SELECT * FROM decisions") == []


async def test_scene_17_a_link_preview_brings_no_new_reply(server):
    async with connected(server, Scripted()) as services:
        question = await server.say(ANN, "<@1> is https://example.org right?")
        await until(lambda: server.posts)
        await server.dispatch("MESSAGE_UPDATE", question | {"embeds": [{"title": "Example"}]})
        await settled(server)
        assert (await stored(services))[0].content.embeds == ("Example",)
    assert len(server.posts) == 1


async def test_scene_18_a_long_answer_is_split_with_its_code_fence_reopened(server):
    code = [f"print('line number {n:03}')" for n in range(104)]
    answer = "Run this:\n```python\n" + "\n".join(code) + "\n```"
    assert len(answer) > 2600
    async with connected(server, Scripted(answer)):
        await server.say(ANN, "<@1> show me?")
        await until(lambda: len(server.posts) == 2)
    first, second = (post["content"] for post in server.posts)
    assert first.endswith("\n```") and second.startswith("```python\n")
    assert [line for line in f"{first}\n{second}".splitlines() if "print" in line] == code
    assert [post["pinged"] for post in server.posts] == [{ANN["id"]}, set()]


@pytest.mark.parametrize("fault", [429, 503, "lost"])
async def test_a_passing_fault_ends_in_exactly_one_post(server, fault):
    server.faults = [fault]
    async with connected(server, Scripted()):
        await server.say(ANN, "<@1> hello?")
        await until(lambda: rows("SELECT state FROM replies") == [("sent",)])
    assert (server.attempts, len(server.posts)) == (2, 1)


async def test_a_missing_permission_is_explained_and_not_retried(server, caplog):
    server.faults = [403]
    async with connected(server, Scripted()):
        await server.say(ANN, "<@1> hello?")
        await until(lambda: rows("SELECT state FROM replies") == [("failed",)])
    assert server.attempts == 1
    assert "give the bot View Channel, Send Messages" in caplog.text


async def test_a_resumed_session_replays_a_mention_without_a_second_reply(server):
    async with connected(server, Scripted()):
        question = await server.say(ANN, "<@1> hello?")
        await until(lambda: server.posts)
        await server.socket.close(code=4000)
        await until(lambda: server.resumes and server.is_connected)
        await server.dispatch("MESSAGE_CREATE", question)
        await settled(server)
    assert len(server.posts) == 1


async def test_stopping_answers_whoever_is_still_waiting(server):
    async with connected(server, Scripted(), burst_seconds=60):
        await server.say(ANN, "<@1> hello?")
        await settled(server)
        assert server.posts == []
    assert len(server.posts) == 1


async def test_a_claiming_reaction_and_a_solved_tag_each_take_a_question_up(server):
    async with connected(server, Scripted(), Credulous(), mode="help"):
        question = await server.say(ANN, "is the mirror down?")
        await server.say(BO, "why is there no sound?", POST, id=POST)
        await until(lambda: rows("SELECT outcome FROM decisions") == [("waiting",)] * 2)
        where = {"message_id": question["id"], "channel_id": GENERAL, "guild_id": GUILD}
        reaction = {"user_id": BO["id"], "emoji": {"id": None, "name": "👀"}, "type": 0}
        await server.dispatch("MESSAGE_REACTION_ADD", where | reaction)
        tagged = thread(POST, "No sound", FORUM) | {"applied_tags": [SOLVED_TAG["id"]]}
        await server.dispatch("THREAD_UPDATE", tagged)
        assert await until(lambda: rows("SELECT outcome FROM decisions") == [("taken_up",)] * 2)


async def test_a_bad_token_is_explained(server):
    with pytest.raises(PlatformError, match=r"refused the token.*Reset Token"):
        async with connected(server, Scripted(), discord={"token": "wrong"}):
            pass


async def test_an_unreachable_gateway_is_explained(server):
    nowhere = {"gateway_url": f"ws://{server.address}/api/closed"}
    with pytest.raises(PlatformError, match="Cannot reach Discord"):
        async with connected(server, Scripted(), discord=nowhere):
            pass


async def test_a_missing_intent_is_explained(server):
    server.allows_message_content = False
    with pytest.raises(PlatformError, match="turn on Message Content Intent"):
        async with connected(server, Scripted()):
            pass
