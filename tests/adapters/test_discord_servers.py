"""Discord as a real server uses it: a large forum, other bots' cards, and a public bot."""

from bot.adapters.discord import reading
from tests.support import discord_server as discord
from tests.support.communities import Discord
from tests.support.generators import Scripted, ScriptedLarge
from tests.support.running import connected, rows, until


async def test_a_large_forum_is_read_though_it_takes_longer_than_any_one_call_may(
    discord_server, monkeypatch
):
    monkeypatch.setattr(reading, "_SECONDS", 1)
    discord_server.seconds_a_message = 0.06
    for number in range(120):
        opening = discord_server.build(discord.ANN, f"Answer number {number}.", discord.FORUM)
        opening["channel_id"] = opening["id"]
        discord_server.forum_posts.append(
            discord.thread(opening["id"], f"Question {number}?", discord.FORUM)
        )
    async with connected(discord_server, Scripted()):
        await until(lambda: discord_server.interactions.definitions)
        said = await Discord(discord_server).run(
            discord.ANN, "sources add-faq", channel=discord.FORUM
        )
    assert "I read 120 posts" in said


async def test_mentions_in_an_embed_are_read_as_names_and_address_nobody(discord_server):
    card = {"description": f"<@3> joined <#{discord.FAQ}> as <@&{discord.MODERATORS}>, <@1>"}
    async with connected(discord_server, generator := ScriptedLarge()):
        await discord_server.say(discord.OTHER_BOT, "", embeds=[card])
        await Discord(discord_server).ask(discord.ANN, "who joined?")
    (turn, _) = generator.requests[0].context
    assert turn.text == "@bo joined #faq as @&Chime Testers, @Chimein" and not turn.addressees


async def test_commands_are_offered_only_where_the_bot_is_installed(discord_server):
    async with connected(discord_server, Scripted()):
        definitions = await until(lambda: discord_server.interactions.definitions)
    assert {tuple(definition["integration_types"]) for definition in definitions} == {(0,)}


async def test_a_server_that_is_not_allowed_gets_nothing_and_leaves_nothing(discord_server, caplog):
    place = Discord(discord_server)
    async with connected(discord_server, generator := Scripted(), discord={"servers": ["555"]}):
        await until(lambda: discord_server.interactions.definitions)
        await place.add_bot()
        await place.send(place.ann, f"{place.bot} hello?")
        await place.send(place.ann, "hello?", discord.DM)
        assert "has not allowed me here" in await place.run(place.ann, "set mode", value="social")
        await until(lambda: any("/555/members/" in call for call in discord_server.calls))
    assert not (
        generator.requests
        or place.said
        or rows("SELECT 1 FROM messages UNION SELECT 1 FROM notices")
    )
    assert caplog.text.count("Ignoring Discord server 100") == 1


async def test_an_allowed_servers_members_are_answered_there_and_by_dm(discord_server):
    place = Discord(discord_server)
    async with connected(discord_server, Scripted(), discord={"servers": [discord.GUILD]}):
        assert await place.ask(place.ann, "hello?") and await place.ask(
            place.ann, "hello?", discord.DM
        )


async def test_called_into_an_older_thread_it_reads_the_thread(discord_server):
    place = Discord(discord_server)
    place.earlier(place.ann, "the printer jams", discord.THREAD)
    async with connected(discord_server, generator := Scripted()):
        await place.ask(place.ann, "ideas?", discord.THREAD)
    assert [turn.text for turn in generator.requests[0].context] == [
        "printers\nthe printer jams",
        "ideas?",
    ]
