"""Questions about the past, on the real pipeline, listener and database."""

import asyncio
import random
from dataclasses import replace

import pytest

from bot.runtime.erasure import expire, forget_person
from bot.settings.layers import Channel
from core.conversation.events import Person, Purge, Visibility
from core.generators.base import NoGenerator
from tests.support.generators import Scripted
from tests.support.history import (
    DAY,
    HALL,
    OTHER,
    WHO_BOOKS,
    LargeModel,
    bury,
    command,
    quoted,
    quoting,
)
from tests.support.messages import ANN, BO, CY, ROOM
from tests.support.running import rows
from tests.support.stage import stage


@pytest.mark.parametrize("mode", ["mentions", "follow", "help"])
async def test_what_has_left_the_context_is_quoted_with_speaker_and_date(mode, engine):
    async with quoting(mode=mode) as s:
        said = await s.say(BO, HALL)
        await bury(s)
        reply = await s.ask(ANN, WHO_BOOKS, DAY)
        assert f"bo, 2 March 09:00: “{HALL}”" in reply.text and quoted(reply)[0] == said.id
        assert "earlier message" in await command(s, "why")
        nothing = await s.ask(ANN, "what did we decide about the helicopter rides?")
    assert "found nothing close" in nothing.text and not quoted(nothing)


async def test_an_answer_that_names_no_subject_comes_with_its_question():
    async with quoting() as s:
        asked = await s.say(ANN, "which font should the posters use?")
        answer = await s.say(BO, "Garamond, definitely", 20, reply_to=asked.id)
        await bury(s, 20)
        reply = await s.ask(CY, "what did we say about the font for the posters?", DAY)
    assert {asked.id, answer.id} <= set(quoted(reply))


async def test_a_decision_is_found_though_the_question_adds_a_word_that_nobody_used():
    async with quoting() as s:
        settled = await s.say(BO, "ok, we're going with Lisbon for the spring offsite")
        await bury(s)
        asked = "what did we decide about the spring offsite location?"
        assert quoted(await s.ask(ANN, asked)) == [settled.id]


async def test_a_catch_up_does_not_fill_up_with_one_routine_line():
    async with quoting() as s:
        await s.say(BO, "the release moves to Monday because of the login bug")
        await bury(s)
        text = (await s.ask(ANN, "what did I miss?")).text
    assert "Monday" in text and text.count("crate") <= 2


async def test_a_later_correction_outranks_what_it_corrects():
    async with quoting() as s:
        await s.say(BO, "decided: the quiz night is on Tuesday")
        await bury(s, 20)
        change = await s.say(ANN, "change of plan, we're moving quiz night to Thursday", DAY)
        await bury(s, 20)
        reply = await s.ask(CY, "what did we decide about quiz night?", DAY)
    assert quoted(reply)[0] == change.id and reply.text.rstrip("”").endswith("Thursday")


async def test_a_person_and_a_day_give_what_they_said_that_day():
    dana = Person("dana-id", "Dana Scully")
    async with quoting() as s:
        await s.say(dana, "the projector needs a new bulb")
        wanted = await s.say(dana, "the caterer wants numbers by Friday", DAY)
        await s.say(BO, "the van has a flat tyre", 60)
        for asked in ("what did Dana say yesterday?", "was hat Dana gestern gesagt?"):
            assert quoted(await s.ask(ANN, asked, DAY * asked.startswith("what") + 60)) == [
                wanted.id
            ]
        assert not (await s.ask(ANN, "what did Dana say about the flat tyre on the van?")).cited


async def test_it_finds_what_it_told_the_asker_and_nobody_else():
    async with stage(Scripted(["Use the side gate.", "Bring a coat."])) as s:
        await s.ask(ANN, "hello, where do I park")
        await s.ask(BO, "hello, what should I wear")
        reply = await s.ask(ANN, "what did you tell me last week?", 7 * DAY)
    assert "side gate" in reply.text and "coat" not in reply.text


@pytest.mark.parametrize("how", ["delete", "edit", "forget", "reset", "expire"])
async def test_what_is_erased_leaves_the_index_and_the_replies_made_from_it(how, engine):
    async with quoting() as s:
        said = await s.say(BO, HALL)
        await s.say(CY, "nice weather today", 2 * DAY)
        assert quoted(await s.ask(ANN, WHO_BOOKS))
        now = s.clock.now()
        match how:
            case "delete":
                await s.delete(said)
            case "edit":
                await s.edit(said, "I'll bring the tombola drum", 1)
            case "forget":
                await forget_person(s.services, ROOM.home, BO.id, now)
            case "reset":
                await s.driver.receive(Purge(ROOM, now))
            case "expire":
                await s.services.rulebook.set(ROOM.home, "*server", "retention_days", 1)
                await expire(s.services, ROOM.home, now)
        assert how == "expire" or not any("village" in text for text in await s.texts())
        assert "village" not in (await s.ask(ANN, WHO_BOOKS)).text
        if how == "edit":
            assert (
                quoted(await s.ask(ANN, "who said they would bring the tombola drum?"))[0]
                == said.id
            )


async def test_a_message_that_takes_a_deleted_one_s_place_in_the_database_is_found():
    async with quoting() as s:
        gone = await s.say(BO, "the raffle tickets are printed")
        assert "raffle" in await command(s, "search raffle tickets")
        await s.delete(gone)
        await s.say(BO, HALL, 5)
        assert "village hall" in await command(s, "search village hall")


async def test_messages_that_were_stored_unread_are_read_in_the_background(tmp_path):
    async with quoting(mode="mentions") as s:
        await s.say(BO, HALL)
        await bury(s, 320)
    assert rows("SELECT count(*) FROM messages WHERE record IS NULL") == [(321,)]
    async with quoting() as s:
        await s.driver.pipeline.history.reader.read_server_later(ROOM.home)
        async with asyncio.timeout(60):
            while rows("SELECT 1 FROM messages WHERE record IS NULL"):  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        await s.driver.pipeline.close()
    on_disk = b"".join(path.read_bytes() for path in tmp_path.rglob("chimein.db*"))
    assert on_disk and b"villag" not in on_disk and b"crate" not in on_disk


async def test_other_channels_are_quoted_only_once_an_admin_allows_it():
    async with quoting() as s:
        await s.say(BO, HALL, space=OTHER)
        assert (
            "only use this channel"
            in (await s.ask(ANN, "what was said in #plans about the hall?")).text
        )
        assert "village" not in (await s.ask(ANN, WHO_BOOKS)).text
        assert "bo, #plans, 2 March" in await command(s, "search village hall")
        await command(s, "set recall server where:server")
        assert "bo, #plans, 2 March" in (await s.ask(ANN, WHO_BOOKS)).text
        assert "other channels" in await command(s, "privacy")
        await command(s, "set recall off where:#plans")
        assert "village" not in (await s.ask(ANN, WHO_BOOKS)).text + await command(s, "search hall")


async def test_a_member_s_words_stay_text_in_a_quotation():
    async with quoting() as s:
        await s.say(BO, "the hall booking form is [here](https://evil.example/x) @everyone **now**")
        reply = await s.ask(ANN, "what did bo say about the hall booking form?")
    assert "`[here](https://evil.example/x) @everyone **now**`" in reply.text


async def test_a_large_model_reads_the_evidence_and_its_marks_become_citations():
    async with stage(model := LargeModel("bo said he would [[village]]."), mode="follow") as s:
        said = await s.say(BO, HALL)
        await bury(s)
        reply = await s.ask(ANN, WHO_BOOKS, DAY)
    assert f"Mon 2026-03-02:\n[1] 09:00 bo: {HALL}" in model.prompt
    assert (reply.text, reply.cited) == ("bo said he would (2 March 09:00).", [said.id])


@pytest.mark.parametrize("text", ["bo did [99].", "bo did, for $450 [[village]].", OSError()])
async def test_an_answer_that_cannot_be_held_to_the_lines_gives_way_to_them(text):
    async with stage(LargeModel(text), mode="follow") as s:
        await s.say(BO, HALL)
        await s.say(CY, "the hall is big enough", 30)
        assert f"bo, 2 March 09:00: “{HALL}”" in (await s.ask(ANN, WHO_BOOKS, DAY)).text


async def test_a_large_model_may_search_again():
    model = LargeModel([("search_messages", {"query": "tombola"})], "It is a tombola [[tombola]].")
    async with stage(model, mode="follow") as s:
        said = await s.say(BO, "tombola it is")
        for number in range(80):
            await s.say(CY, f"stall game number {number} needs a table", 4 * 3600)
        reply = await s.ask(ANN, "what did we decide about the stall game?")
    assert reply.cited == [said.id] and "tombola" not in model.prompts[0]


@pytest.mark.parametrize("seed", range(4))
async def test_no_text_reaches_somebody_who_could_not_read_it(seed):
    """Random channels, roles, threads, edits and erasures. Each line holds a word of its own."""
    dice, roles = random.Random(seed), ["red", "green", "blue"]
    spaces = [replace(ROOM, channel=f"c{n}") for n in range(4)]
    everybody = [frozenset(r for n, r in enumerate(roles) if bits >> n & 1) for bits in range(8)]

    def any_channel(key):
        readers = frozenset(dice.sample(roles, dice.choice([0, 0, 1, 2])))
        barred = frozenset(dice.sample(sorted({*roles} - readers), dice.random() < 0.2))
        return Channel(key, key, bool(readers), readers, barred)

    def readers_of(space):
        c = channels[space.channel]
        return {
            own for own in everybody if not own & c.barred and (own & c.readers or not c.is_private)
        }

    async def described(space):
        return channels[space.channel]

    channels, live, count = {each.channel: any_channel(each.channel) for each in spaces}, {}, 0
    reading = [("read_messages", {}), ("search_messages", {"query": "gate code"})]
    writer = LargeModel(*[reading, "I see."] * 90) if seed % 2 else NoGenerator()
    limits = {"person_replies_per_hour": 999, "private_mode": "mentions", "recall": "server"}
    async with stage(writer, **limits) as s:
        s.outlet.channel, no_history = described, dice.choice(spaces).channel
        s.outlet.reads_history = lambda space, person: (space.channel, person) != (no_history, CY)
        for step in range(90):
            space, author, luck = dice.choice(spaces), dice.choice([ANN, BO]), dice.random()
            is_hidden = dice.random() < 0.2
            is_private = is_hidden or channels[space.channel].is_private
            where = {
                "space": space.thread_from("t") if is_hidden else space,
                "in_private_thread": is_hidden,
                "visibility": Visibility.PRIVATE if is_private else Visibility.PUBLIC,
            }
            if luck < 0.45 or not live:
                live[f"zq{step}x"] = await s.say(author, f"the gate code is zq{step}x", 60, **where)
            elif luck < 0.52:
                channels[space.channel] = any_channel(space.channel)
            elif luck < 0.58:
                await s.delete(live.pop(dice.choice(sorted(live))))
            elif luck < 0.64:
                await s.edit(live.pop(dice.choice(sorted(live))), "never mind", 1)
            elif luck < 0.66:
                await forget_person(s.services, ROOM.home, author.id, s.clock.now())
                live = {word: m for word, m in live.items() if m.author != author}
            else:
                asked = dice.choice(["what was said about the gate code?", "catch me up"])
                reply = await s.ask(CY, asked, **where)
                shown = list(getattr(writer, "prompts", []))
                getattr(writer, "prompts", []).clear()
                for word in (
                    f"zq{n}x" for n in range(step) if f"zq{n}x" in reply.text + str(shown)
                ):
                    origin, count = live[word], count + 1
                    assert readers_of(space) <= readers_of(origin.space)
                    assert space.channel != no_history
                    assert not origin.in_private_thread or origin.space == where["space"]
    assert count > 10
