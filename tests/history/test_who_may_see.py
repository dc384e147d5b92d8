"""What was said reaches nobody who should not have it, through discord.py and slack-bolt."""

import pytest

from core.generators.base import NoGenerator
from tests.support import discord_server as discord
from tests.support import slack_server as slack
from tests.support.communities import Discord, Slack
from tests.support.history import DAY, HALL, WHO_BOOKS, LargeModel, quoting
from tests.support.messages import BO
from tests.support.running import connected, is_caught_up, rows, until

READ_HISTORY = str(1 << 16)


@pytest.mark.parametrize("generator", [NoGenerator, LargeModel])
@pytest.mark.parametrize(("denied", "kind"), [(discord.BO["id"], 1), (discord.MODERATORS, 0)])
async def test_a_member_who_may_not_read_the_history_gets_none_of_it(
    discord_server, generator, denied, kind
):
    place, model = Discord(discord_server), generator()
    place.let_into_staff(place.bo)
    discord_server.overwrites += [{"id": denied, "type": kind, "allow": "0", "deny": READ_HISTORY}]
    async with connected(discord_server, model):
        await place.pin(await place.say(place.ann, HALL))
        texts = [
            place.text_of(await place.ask(place.bo, q)) for q in (WHO_BOOKS, "what did I miss?")
        ]
        texts += [
            await place.run(place.bo, "search", words="hall"),
            await place.run(place.bo, "catchup"),
        ]
        assert not any("village" in text for text in (*texts, *getattr(model, "prompts", ())))
        assert HALL in await place.run(place.ann, "search", words="hall")


@pytest.mark.parametrize("how", ["delete", "me forgetme", "me optout"])
async def test_a_quotation_leaves_the_platform_with_what_it_quotes(place, how):
    async with connected(place.server, NoGenerator()):
        said = await place.say(place.bo, HALL)
        asked = await place.say(place.ann, f"{place.bot} {WHO_BOOKS}")
        await until(lambda: rows("SELECT 1 FROM quotations"))
        await place.ask(place.ann, "what can you do?")
        await place.delete(asked)
        await place.say(place.ann, "(a later line)")
        assert [HALL in text for text in place.on_screen] == [True, False]
        await (place.delete(said) if how == "delete" else place.run(place.bo, how))
        await until(lambda: not rows("SELECT 1 FROM quotations"))
    assert [HALL in text for text in place.on_screen] == [False]


async def test_a_quotation_that_could_not_be_deleted_goes_after_a_restart(slack_server):
    place = Slack(slack_server)
    async with connected(slack_server, NoGenerator()):
        await place.say(place.bo, HALL)
        await place.ask(place.ann, WHO_BOOKS)
        slack_server.broken.add("chat.delete")
        await place.run(place.bo, "me forgetme")
    assert place.on_screen
    slack_server.broken.clear()
    async with connected(slack_server, NoGenerator()):
        await until(lambda: not place.on_screen)


@pytest.mark.parametrize(("pinner", "is_asserted"), [(slack.BO, False), (slack.ANN, True)])
async def test_a_pin_on_slack_is_an_answer_only_if_staff_vouch_for_it(
    slack_server, pinner, is_asserted
):
    place, question = Slack(slack_server), "Where do I send my invoice?"
    async with connected(slack_server, NoGenerator(), mode="help"):
        await place.pin(await place.say(place.bo, f"{question}\nSend it to bo's box."), by=pinner)
        text = place.text_of(await place.ask(place.ann, question))
    assert "bo's box" in text and ("Source:" in text) == is_asserted


@pytest.mark.parametrize("has_a_guest", [False, True])
async def test_recall_across_channels_works_in_a_large_workspace(slack_server, has_a_guest):
    place, crowd = Slack(slack_server), [f"U{n:05}" for n in range(5000)]
    slack_server.names |= dict.fromkeys(crowd, "somebody")
    slack_server.members += crowd
    slack_server.guests = set(crowd[-1:] * has_a_guest)
    async with connected(slack_server, NoGenerator(), recall="server"):
        await place.say(place.bo, HALL, place.faq)
        assert ("village" in place.text_of(await place.ask(place.ann, WHO_BOOKS))) != has_a_guest


async def test_a_public_bot_serves_only_the_servers_of_its_first_start(discord_server, caplog):
    place, discord_server.is_public = Discord(discord_server), True
    stranger = {**discord_server.guild(), "id": discord.ELSEWHERE, "channels": [], "threads": []}
    async with connected(discord_server, NoGenerator()) as services:
        await is_caught_up(services)
        await discord_server.dispatch("GUILD_CREATE", stranger)
        assert await place.ask(place.ann, "hello")
    known = discord_server.guilds
    discord_server.guilds = lambda: [*known(), stranger]
    async with connected(discord_server, NoGenerator()) as services:
        await is_caught_up(services)
        assert await place.ask(place.ann, "hello again")
    assert 'servers = ["100", "999"]' in caplog.text
    assert not rows(f"SELECT 1 FROM notices WHERE server = '{discord.ELSEWHERE}'")
    async with connected(discord_server, NoGenerator(), discord={"servers": ["100", "999"]}):
        await until(lambda: rows(f"SELECT 1 FROM notices WHERE server = '{discord.ELSEWHERE}'"))


async def test_a_digest_is_deleted_with_a_line_that_it_quotes(engine):
    async with quoting(channels={"main": {"digest": "17:00"}}) as s:
        said = await s.say(BO, "FYI the launch is postponed to the 14th, legal needs more time")
        await s.wait(DAY)
        await s.delete(said)
    assert [text for _, text in s.told] == [f"[{s.posts[0].id}] (retracted)"]
