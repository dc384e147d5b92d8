"""What a reply may draw on, while the room changes under it and after it is posted."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.runtime.erasure import forget_person
from bot.settings import Settings
from bot.workers import rereader
from core.conversation.events import Person, Server, Space, Visibility
from core.evidence import NOBODY, ChannelReaders, Destination, ListedPlaces, ServerMembers, may_see
from core.search import message_rereading
from storage import schema
from tests.support.communities import Discord, Slack
from tests.support.generators import Scripted
from tests.support.listening import Credulous
from tests.support.messages import ANN, BO, CY, ROOM
from tests.support.running import connected, on_disk, rows, stored_text, until
from tests.support.stage import stage

ADDRESS = "I live at 14 Quince Lane"
FAQ_POST, FAQ_QUESTION = "**Where do I park?**\nPark behind the bakery.", "where do I park?"
NO_QUOTING = {"recall": "off"}
"""The generator then writes the answer, where the bot would otherwise quote Ann."""


class Gossip(Scripted):
    """It tells the address if it was shown it."""

    def _text(self, number):
        return (
            f"Try Quince Lane, {number}."
            if "Quince" in repr(self.requests[number])
            else f"No idea, {number}."
        )


async def withdraw(place, how, said):
    if how == "optout":
        await place.run(place.ann, "me optout")
    else:
        await (place.delete(said) if how == "delete" else place.edit(said, "I live somewhere"))
        await place.say(place.bo, "(a later line)")


@pytest.mark.parametrize("how", ["optout", "delete", "edit"])
async def test_what_is_withdrawn_while_a_reply_is_queued_never_reaches_the_model(place, how):
    (generator := Gossip()).go.clear()
    async with connected(place.server, generator, **NO_QUOTING) as services:
        await place.say(place.bo, f"{place.bot} are you there?", place.faq)
        await until(lambda: generator.requests)
        said = await place.say(place.ann, ADDRESS)
        await place.say(place.bo, f"{place.bot} where does ann live?")
        await until(lambda: services.generators["icred"].waiting)
        await withdraw(place, how, said)
        generator.go.set()
        await until(lambda: len(place.said) == 2)
    assert "Quince" not in repr([generator.requests, place.said])


@pytest.mark.parametrize("how", ["optout", "delete", "edit"])
async def test_what_is_withdrawn_while_a_reply_is_written_has_it_written_again(place, how):
    (generator := Gossip()).go.clear()
    async with connected(place.server, generator, **NO_QUOTING):
        said = await place.say(place.ann, ADDRESS)
        await place.say(place.bo, f"{place.bot} where does ann live?")
        await until(lambda: generator.requests)
        await withdraw(place, how, said)
        generator.go.set()
        await until(lambda: place.said)
    assert len(generator.requests) == 2 and ["No idea" in text for text in place.said] == [True]


@pytest.mark.parametrize("how", [None, "optout", "delete", "edit"])
async def test_what_is_withdrawn_while_the_search_reads_it_is_not_quoted(place, monkeypatch, how):
    reading, go = threading.Event(), threading.Event()

    def read_again(text, results, *rest):
        reading.set()
        assert go.wait(30)
        return message_rereading.read_again(text, results, *rest)

    monkeypatch.setattr(rereader, "read_again", read_again)
    async with connected(place.server, Scripted()):
        said = await place.say(place.ann, ADDRESS)
        await place.say(place.bo, f"{place.bot} where does ann live?")
        await until(reading.is_set)
        if how:
            await withdraw(place, how, said)
        go.set()
        await until(lambda: place.said)
    assert ["Quince" in text for text in place.said] == [how is None]


async def test_a_hush_stops_a_queued_reply_but_not_one_to_a_mention(place):
    (generator := Scripted()).go.clear()
    settings = {"mode": "social", "patience_seconds": 0, "cooldown_seconds": 0}
    async with connected(place.server, generator, Credulous(), **settings) as services:
        await place.say(place.bo, f"{place.bot} are you there?")
        await until(lambda: generator.requests)
        await place.say(place.ann, "what a day")
        await until(lambda: services.generators["icred"].waiting)
        await place.run(place.bo, "hush")
        generator.go.set()
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'hushed'") and place.said)
    assert len(place.said) == len(generator.requests) == 1


@pytest.mark.parametrize("how", ["optout", "delete", "edit"])
async def test_erasure_follows_what_each_reply_drew_on(place, engine, how):
    async with connected(place.server, generator := Gossip(), **NO_QUOTING) as services:
        said = await place.say(place.ann, ADDRESS)
        first = await place.ask(place.bo, "where does ann live?")
        assert "I drew on 1 other message here" in await place.menu(place.bo, "Explain why", first)
        await place.ask(place.bo, "say that again")
        await place.ask(place.bo, "and elsewhere?", place.faq)
        await withdraw(place, how, said)
        await until(lambda: len(rows("SELECT DISTINCT message_id FROM evidence")) == 1)
        kept = await stored_text(services)
        assert "Quince" not in kept and "No idea" in kept
        await place.ask(place.bo, "once more?")
        assert "Retracted 1" in await place.menu(place.ann, "Retract", first)
    assert "Quince" not in repr(generator.requests[-1])


async def test_mending_a_typo_leaves_the_reply_in_the_conversation():
    async with stage() as room:
        reply = await room.ask(ANN, "is the mirorr down?")
        await room.edit(reply.to, "@chime is the mirror down?")
        assert (await room.texts())[-1] == reply.text


async def test_a_members_name_leaves_the_replies_to_them_and_does_not_come_back(discord_server):
    place = Discord(discord_server)
    async with connected(discord_server, Scripted()) as services:
        said = await place.say(place.bo, ADDRESS)
        await place.say(place.ann, "nice street", reply_to=said)
        assert "'bo'" in await stored_text(services)
        await place.run(place.bo, "me optout")
        await place.say(place.ann, "very nice", reply_to=said)
        kept = await stored_text(services)
    assert "'bo'" not in kept and "nice street" in kept and "very nice" in kept


async def test_a_deleted_question_leaves_the_staff_notice_and_the_write_ahead_log(place):
    settings = {"mode": "help", "staff_channel": place.faq}
    async with connected(place.server, Scripted(), Credulous(), **settings) as services:
        asked = await place.say(place.bo, f"{place.bot} is quince jam allowed?")
        await until(lambda: len(rows("SELECT 1 FROM posts")) == 2)
        await place.say(place.ann, "@bo (a later line)", place.faq)
        ((sealed,),) = rows(f"SELECT body FROM messages WHERE message_id = '{place.id_of(asked)}'")
        assert sealed in on_disk()
        await place.delete(asked)
        await until(lambda: sealed[-24:] not in on_disk())
        assert "quince" not in await stored_text(services)


async def test_a_reader_of_the_database_only_delays_the_clearing_of_its_log():
    async with stage() as room:
        said = await room.say(BO, ADDRESS)
        ((sealed,),) = rows("SELECT body FROM messages")
        with closing(sqlite3.connect(Settings().data_dir / "chimein.db")) as reader:
            reader.executescript("BEGIN; SELECT 1 FROM messages")
            await room.delete(said)
            assert room.services.store.erasure.is_scrub_due
        assert await room.services.store.erasure.scrub() and sealed[-24:] not in on_disk()


@pytest.mark.parametrize("own_mode", [False, True])
async def test_an_faq_channel_that_is_made_private_is_no_longer_quoted_until_shared_again(
    place, own_mode
):
    place.earlier(place.ann, FAQ_POST, place.faq)
    place.let_into_staff(place.ann)
    async with connected(place.server, Scripted()):
        if own_mode:
            await place.run(place.ann, "set mode", at=place.faq, value="mentions")
        await place.run(place.ann, "sources add-faq", channel=f"<#{place.faq}>")
        assert "bakery" in place.text_of(await place.ask(place.bo, FAQ_QUESTION))
        await place.make_private(place.faq)
        assert "bakery" not in place.text_of(await place.ask(place.bo, FAQ_QUESTION))
        if own_mode:
            assert "shares it again" in await place.run(place.ann, "sources list")
            await place.run(place.ann, "sources add-faq", channel=f"<#{place.faq}>")
            assert "bakery" in place.text_of(await place.ask(place.bo, FAQ_QUESTION))


async def test_a_slow_fetch_of_pins_holds_up_no_message_and_misses_no_deletion(slack_server):
    place, generator = Slack(slack_server), Scripted()
    async with connected(slack_server, generator):
        pin = await place.say(place.ann, FAQ_POST)
        slack_server.messages[pin["ts"]]["pinned"] = True
        slack_server.stalled["pins.list"] = go_on = asyncio.Event()
        await place.say(place.bo, f"{place.bot} {FAQ_QUESTION}")
        await until(lambda: "pins.list" in slack_server.calls)
        await slack_server.notice("message_deleted", deleted_ts=pin["ts"])  # The list is older.
        await place.say(place.ann, "this gets in meanwhile")
        go_on.set()
        await until(lambda: place.said)
    assert "bakery" not in repr([place.said, generator.requests]) and not rows(
        "SELECT 1 FROM answers"
    )


async def test_a_shadow_draft_goes_with_the_line_that_it_drew_on():
    settings = {"mode": "social", "shadow": True, "patience_seconds": 0}
    async with stage(Gossip(), listener=Credulous(), **settings) as room:
        said = await room.say(ANN, f"@cy {ADDRESS}")
        await room.say(CY, "@ann nice")
        await room.say(BO, "where does ann live?")
        await room.wait()
        assert rows("SELECT 1 FROM decisions WHERE draft IS NOT NULL")
        await room.delete(said)
        assert not rows("SELECT 1 FROM decisions WHERE draft IS NOT NULL")


async def test_a_reply_from_before_evidence_was_recorded_goes_with_anybody_who_spoke_there():
    async with stage(Gossip()) as room:
        await room.say(ANN, ADDRESS)
        await room.ask(BO, "where does ann live?")
        await room.ask(
            Person("dee", "dee"), "hello?", space=(other := replace(ROOM, channel="other"))
        )
        await room.services.store.messages._database.run(schema.evidence.delete())
        await forget_person(room.services, ROOM.home, ANN.id, room.clock.now())
        assert (
            await room.texts() == ["@chime where does ann live?"]
            and len(await room.texts(other)) == 2
        )


SPACES = st.builds(
    Space, st.just("p"), st.sampled_from("AB"), st.sampled_from("12"), st.sampled_from(["", "t"])
)
VISIBILITIES = st.sampled_from(Visibility)


@given(SPACES, VISIBILITIES, st.booleans(), SPACES, VISIBILITIES)
def test_no_audience_reaches_further_than_it_says(said_in, was, in_private_thread, space, now):
    here = Destination(space, now, "help")
    if may_see(here, ChannelReaders(said_in, was, in_private_thread)):
        assert said_in.parent == space.parent and was in (Visibility.PUBLIC, now)
        assert said_in == space or not in_private_thread
    assert may_see(here, ChannelReaders(space, now, in_private_thread))
    is_on_a = space.server == "A" and now is not Visibility.DM
    assert (
        may_see(here, ServerMembers(Server("p", "A")))
        == may_see(here, ListedPlaces(["A"]))
        == is_on_a
    )
    assert not any(
        may_see(here, audience) for audience in (NOBODY, ListedPlaces([], ["help"]), "unknown")
    )
