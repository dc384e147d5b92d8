import json
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.runtime.erasure import sweep
from core.conversation.events import Space
from core.sources.answers import Standing, answer_from
from storage.schema import metadata
from tests.support import discord_server as discord
from tests.support.communities import Discord
from tests.support.generators import Scripted, ScriptedLarge
from tests.support.listening import Credulous, shipped_listener
from tests.support.messages import ANN, BO, CY, ROOM, START
from tests.support.running import connected, on_disk, rows, until
from tests.support.slack_server import SHARED
from tests.support.stage import stage

FACT = "my locker code is purple walrus"


async def test_22_forgetme_clears_the_database_its_log_the_caches_and_the_index(place):
    generator, listener = Scripted(["Noted: purple walrus.", "I don't know."]), shipped_listener()
    async with connected(place.server, generator, listener, mode="follow") as services:
        said = await place.say(place.bo, FACT)
        await place.ask(place.bo, "got that?")
        await place.pin(said)
        await place.menu(place.ann, "Save as answer", said)
        assert "walrus" in await place.run(
            place.ann, "sources try", question="what is my locker code?"
        )
        assert "walrus" in place.text_of(await place.ask(place.ann, "what is my locker code?"))
        await place.run(place.bo, "me mydata")
        assert json.loads(place.files["my-data.json"])["messages"][0]["text"] == FACT
        sealed = [
            body
            for (body,) in rows(
                "SELECT body FROM messages WHERE author_id NOT IN ('2', 'UANN') UNION SELECT body "
                "FROM answers"
            )
        ]
        assert len(sealed) == 6 and all(body in on_disk() for body in sealed)

        assert "erased 4 messages" in await place.run(place.bo, "me forgetme")
        assert not any(body[-24:] in on_disk() for body in sealed)
        assert len(rows("SELECT 1 FROM decisions")) == 1 and not listener._memories
        assert not services.sources._servers.held
        await place.pin(said)  # It is still pinned there, and must not come back from that.
        assert "walrus" not in place.text_of(await place.ask(place.bo, "what is my locker code?"))
    assert "walrus" not in repr(generator.requests[-1])


async def test_an_opted_out_member_is_not_read_but_their_reply_takes_a_question_up(place):
    listener, heard = Credulous(), []
    listener.hear = lambda messages, *rest: heard.extend(messages) or Credulous().hear(messages)
    async with connected(place.server, generator := Scripted(), listener, mode="help"):
        await place.run(place.bo, "me optout")
        assert "You have opted out" in await place.run(place.bo, "privacy")
        asked = await place.say(place.ann, "is the mirror down?")
        await place.send(place.bo, FACT, reply_to=asked)
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'taken_up'"))
        await place.heard(place.bo, f"{place.bot} {FACT}")
        assert len(rows("SELECT DISTINCT author_id FROM messages")) == 1 and not place.said
        await place.run(place.bo, "me optin")
        assert await place.ask(place.bo, "hello")
    assert "walrus" not in repr([heard, generator.requests])


async def test_a_private_channel_starts_off_says_so_once_and_is_backfilled_when_turned_on(place):
    place.let_into_staff(place.ann)
    place.earlier(place.ann, f"{place.bot} the merger is on Friday", place.staff)
    async with connected(place.server, generator := ScriptedLarge()):
        for everywhere in ("server", "*"):
            await place.run(place.ann, "set mode", value="mentions", where=everywhere)
        for _ in range(2):
            await place.heard(place.ann, f"{place.bot} hello?", place.staff)
        (notice,) = await until(lambda: place.said)
        assert "/chimein set mode" in notice
        assert not rows(f"SELECT 1 FROM messages WHERE channel = '{place.staff}'")
        assert "being a private channel" in await place.run(place.ann, "status", at=place.staff)
        turned_on = await place.run(place.ann, "set mode", at=place.staff, value="mentions")
        assert "I read 1 recent message" in turned_on
        await place.ask(place.ann, "when is it?", place.staff)
    assert len(place.said) == 2 and "Friday" in repr(generator.requests)


async def test_an_externally_shared_channel_starts_off(slack_server):
    async with connected(slack_server, Scripted()):
        await slack_server.say("UANN", "<@UBOT> hello?", SHARED)
        await until(lambda: slack_server.posts)
    assert "shared channels" in slack_server.posts[0]["text"] and not rows("SELECT 1 FROM messages")


async def test_it_introduces_itself_once(place, caplog):
    caplog.set_level("INFO", "bot")
    async with connected(place.server, Scripted()):
        await until(lambda: "Connected to" in caplog.text)
        for _ in range(2):
            await place.add_bot()
            await until(lambda: place.said)
        await place.ask(place.ann, "hello?")
    assert len(place.said) == 2 and "optout" in place.said[0] and "30 days" in place.said[0]


async def test_removal_erases_the_servers_data(place):
    def left():
        tables = [name for name, table in metadata.tables.items() if "server" in table.c]
        ours = "server != '' OR platform = 'slack'"
        return [name for name in tables if rows(f"SELECT 1 FROM {name} WHERE {ours}")]

    with pytest.raises(Exception, match=r"revoked|done"):
        async with connected(place.server, Scripted()):
            await place.ask(place.bo, "hello?")
            await place.run(place.ann, "answers save", question="Why?", answer="Because.")
            await place.run(place.ann, "set shadow", value="on")
            await place.run(place.ann, "me optout")
            assert len(left()) >= 7
            await place.remove_bot()
            await until(lambda: not left())
            raise RuntimeError("done")


async def test_a_removal_while_it_was_down_erases_only_what_this_bot_held(discord_server):
    async with stage() as room:
        for server, bot_id in (("404", "1"), ("777", "77")):
            await room.say(BO, FACT, space=(space := Space("discord", server, "main")))
            await room.services.store.posts.claim_notice(space.home, "", f"member as {bot_id}")
    async with connected(discord_server, Scripted()):
        await until(lambda: len(rows("SELECT 1 FROM messages")) == 1)
    assert rows("SELECT server FROM messages") == [("777",)]


async def test_its_private_answers_are_not_taken_for_dms(discord_server):
    async with connected(discord_server, Scripted()):
        await discord_server.say(discord.ME, FACT, discord.DM, flags=64)
        await Discord(discord_server).say(discord.ANN, "hello", discord.DM)
    assert rows("SELECT author_id FROM messages")[0] == ("2",)


async def test_retention_erases_what_is_old_but_approved_answers():
    async with stage(retention_days=10) as room:
        old = await room.say(BO, FACT)
        await room.ask(ANN, "hello?")
        for standing in (Standing.APPROVED, Standing.SUGGESTED):
            await room.services.store.answers.put(answer_from(replace(old, id=standing), standing))
        await room.say(CY, "newer", after=5 * 86400)
        await room.say(CY, "elsewhere", space=(kept := replace(ROOM, server="other")))
        await room.services.rulebook.set(kept.home, "*server", "retention_days", 99)
        await sweep(room.services, START + timedelta(days=11))
        assert await room.texts() == ["newer"]
        await sweep(room.services, START + timedelta(days=50))
        assert (await room.texts(), await room.texts(kept)) == ([], ["elsewhere"])
    assert rows("SELECT standing FROM answers") == [("approved",)]
    assert len(rows("SELECT 1 FROM decisions UNION ALL SELECT 1 FROM posts")) == 1


async def test_a_secret_is_redacted_before_anything_sees_it():
    token = "ghp_" + "a1" * 18
    async with stage() as room:
        said = await room.say(ANN, "hello")
        await room.edit(said, f"or {token}")
        await room.ask(ANN, f"why is {token} refused?")
        assert (await room.services.store.contexts.find(ROOM, said.id)).text == "or [secret]"
    assert room.generator.questions == ["why is [secret] refused?"]
