"""How people really talk to a bot, with the shipped listener."""

import pytest

from bot.workers import listener as listener_worker
from tests.support.generators import Scripted
from tests.support.listening import shipped_listener
from tests.support.messages import ANN, BO, CY
from tests.support.running import connected, rows, until
from tests.support.stage import stage

SOCIAL = {"mode": "social", "cooldown_seconds": 0, "share_of_messages": 1}


@pytest.mark.parametrize(
    "text",
    [
        "chime tell me a joke",
        "what do you think chime?",
        "ok chime how far is the moon",
        "chime was ist eigentlich ein proxy?",
        "tu en penses quoi chime ?",
        "chime明日の予定を教えて",
    ],
)
async def test_its_bare_name_calls_it_before_it_has_ever_spoken(text):
    async with stage(mode="follow") as room:
        await room.say(BO, "morning all")
        await room.say(ANN, text, 40)
        await room.wait()
        assert room.answered == [("ann", text)]


@pytest.mark.parametrize(
    "text",
    [
        "feel free to chime in",
        "i asked chime about it yesterday",
        "chime hat das gestern auch gesagt",
    ],
)
async def test_its_name_in_passing_does_not(text):
    async with stage(mode="follow") as room:
        await room.say(ANN, text)
        await room.wait()
        assert not room.replies


@pytest.mark.parametrize("text", ["another one", "meaner", "that's wrong", "noch einen bitte"])
async def test_a_word_or_two_after_its_reply_is_answered(text):
    async with stage(
        Scripted("Bo's code has more bugs than a summer porch."), mode="follow"
    ) as room:
        await room.ask(ANN, "roast bo")
        await room.say(ANN, text, 9)
        await room.wait()
        assert room.answered[1:] == [("ann", text)]


async def test_a_comma_of_any_script_makes_a_mention():
    async with stage() as room:
        await room.say(ANN, "chime、今何時？")
        await room.wait()
        assert [reply.reason for reply in room.replies] == ["mention"]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("@chime shut it down safely, I need the command", "replied"),
        ("@chime how do I make my fan be quiet", "replied"),
        ("@chime be quiet, we're debugging", "asked_for_quiet"),
        ("chime halt die klappe", "asked_for_quiet"),
        ("@chime cállate un rato", "asked_for_quiet"),
    ],
)
async def test_a_hush_is_told_by_its_meaning(text, outcome):
    async with stage(mode="follow") as room:
        said = await room.say(ANN, text)
        await room.wait()
        assert room.outcome(said) == outcome


async def test_a_plain_hush_works_when_the_listener_cannot_load(monkeypatch):
    async with stage(mode="follow") as room:
        broken = listener_worker.ListenerWorker(None, lambda: 1 / 0)
        monkeypatch.setattr(room.services.listener, "hear", broken.hear)
        assert room.outcome(await room.say(ANN, "chime, be quiet")) == "asked_for_quiet"
        assert (await room.ask(BO, "shut it down safely, how?")).addressee == BO


async def test_the_dial_changes_how_often_social_joins():
    lines = [
        "anyone got a good film for tonight?",
        "i had pasta again",
        "is it going to rain all weekend",
        "what's everyone's favourite board game?",
        "my bike chain keeps slipping off",
        "how long do you boil an egg for",
        "wonder if the new zelda is any good",
    ]
    counts = []
    for day, chattiness in enumerate((0, 0.5, 1)):
        settings = SOCIAL | {"chattiness": chattiness, "unprompted_per_hour": 99}
        async with stage(start=86400 * 3 * day, **settings) as room:
            for number, text in enumerate(lines):
                await room.say(CY, "brb", 7200)
                await room.say((ANN, BO)[number % 2], text, 200)
            await room.wait()
            counts.append(sum(reply.reason == "social" for reply in room.replies))
    assert counts[0] < counts[1] < counts[2] < len(lines)


@pytest.mark.parametrize(
    ("settings", "emoji"),
    [
        ({"reactions": True}, ["🎉", "💛"]),
        ({}, []),
        ({"reactions": True, "mode": "follow"}, []),
        ({"reactions": True, "unprompted_per_hour": 0}, []),
        ({"reactions": True, "shadow": True}, []),
    ],
)
async def test_it_reacts_only_where_allowed_and_within_budget(settings, emoji):
    async with stage(**SOCIAL | settings) as room:
        await room.say(ANN, "I passed my driving test!!")
        await room.say(BO, "my grandma died this morning", 4000)
        await room.wait()
        assert [reply.text for reply in room.replies] == emoji
        assert not room.generator.requests and len(await room.texts()) == 2


async def test_plain_good_news_gets_its_emoji_amid_a_talk_between_two():
    async with stage(**SOCIAL, reactions=True) as room:
        await room.say(BO, "@ann how did it go today?")
        news = await room.say(ANN, "I passed my driving test!!", 10)
        await room.wait()
    assert [(reply.to.id, reply.text) for reply in room.replies] == [(news.id, "🎉")]


async def test_a_reaction_reaches_the_platform(place):
    async with connected(place.server, Scripted(), shipped_listener(), **SOCIAL):
        await place.run(place.ann, "set reactions", value="on")
        news = await place.say(place.bo, "I passed my driving test!!")
        await until(lambda: place.server.reactions)
    assert place.server.reactions in ([(place.id_of(news), e)] for e in ("🎉", "tada"))
    assert not place.said


async def test_a_refused_reaction_names_the_cure(place, caplog):
    async with connected(place.server, Scripted(), shipped_listener(), reactions=True, **SOCIAL):
        place.server.allows_reactions = False
        place.server.scopes = getattr(place.server, "scopes", "").replace("reactions:write", "")
        await place.say(place.bo, "I passed my driving test!!")
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'post_failed'"))
    assert "or turn reactions off" in caplog.text
