"""Group manners, with the shipped listener. Each scene is tried in several wordings."""

import random
from dataclasses import replace

import pytest

from core.conversation.events import Person
from tests.support.messages import ANN, BO, CY, QUESTIONS, ROOM
from tests.support.stage import stage

BANTER = [
    "did anyone watch the match last night?",
    "yeah, what a finish",
    "I fell asleep at half time 😴",
    "classic",
    "who's up for pizza on friday?",
    "me, if it's the place on the corner",
    "their crust is terrible though",
    "lol fair",
    "https://example.org/menu looks better",
    "ok book it",
]


@pytest.fixture
async def room():
    async with stage(mode="follow") as opened:
        yield opened


@pytest.fixture
async def answered(room):
    """The bot has just answered Ann."""
    room.generator.text = "Open the settings page and choose Reset under Keys."
    await room.say(BO, "morning all")
    await room.say(ANN, "@chime how do I reset my key on Linux?", after=300)
    await room.wait()
    room.replies.clear()
    return room


async def test_scene_1_banter_never_reaches_the_generator_and_is_kept(room):
    dice = random.Random(0)
    for text in BANTER * 5:
        await room.say(dice.choice([ANN, BO, CY]), text, after=dice.uniform(2, 60))
    await room.wait()
    assert room.generator.requests == [] and await room.texts() == BANTER * 5


@pytest.mark.parametrize("after", [5, 40, 900])
@pytest.mark.parametrize(
    "text", ["and on Windows?", "I don't see that option", "will the old one stop working?"]
)
async def test_scene_2_a_follow_up_needs_no_mention(answered, text, after):
    await answered.say(ANN, text, after=after)
    await answered.wait()
    assert answered.answered == [("ann", text)]
    assert answered.replies[0].reason == "follow_up"


@pytest.mark.parametrize(
    "text", ["ann, did you deploy?", "ann: ping", "@ann lunch?", "hey ann did you deploy?"]
)
async def test_scene_3_a_question_for_somebody_else_and_its_answer_get_silence(answered, text):
    await answered.say(BO, text, after=10)
    await answered.say(ANN, "not yet, should I?", after=10)
    await answered.wait()
    assert answered.replies == []


@pytest.mark.parametrize(
    "text", ["thanks!", "ok thank you", "perfect, that worked 🎉", "👍", ":+1:", "cheers"]
)
async def test_scene_4_thanks_get_no_more_text(answered, text):
    await answered.say(ANN, text, after=10)
    await answered.wait()
    assert answered.replies == []


@pytest.mark.parametrize(
    "text",
    [
        "chime told me the same yesterday",
        "@cy chime told me the same yesterday",
        "I already asked chime about that",
        "chime is wrong half the time",
        "have you tried chime?",
        "chime is wrong, right?",
        "chime's answer helped me too",
    ],
)
async def test_scene_5_talk_about_the_bot_is_not_talk_to_it(answered, text):
    await answered.say(CY, "I think you have to reset it first", after=20)
    await answered.say(BO, text, after=10)
    await answered.wait()
    assert answered.replies == []


async def test_a_command_for_another_bot_is_no_follow_up(answered):
    await answered.say(ANN, "!remind me tomorrow?", after=10)
    await answered.wait()
    assert answered.replies == []


async def test_its_name_in_passing_is_enough_even_before_it_has_spoken(room):
    await room.say(ANN, "hey chime what port does ssh use?")
    await room.wait()
    assert [reply.reason for reply in room.replies] == ["follow_up"]


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(
    "answer",
    ["@ann look under settings", "have a look under settings", "which version are you on?"],
)
async def test_scene_7_a_question_that_somebody_answers_is_left_to_them(question, answer):
    async with stage(mode="help") as room:
        said = await room.say(ANN, question)
        reply = await room.say(BO, answer, after=45)
        await room.wait()
        assert (room.outcome(said), room.outcome(reply)) == ("taken_up", "for_somebody_else")


@pytest.mark.parametrize("question", QUESTIONS)
async def test_scene_8_a_question_that_others_talk_past_is_picked_after_the_wait(question):
    async with stage(mode="help") as room:
        await room.say(BO, "@cy are we still on for lunch?")
        await room.say(CY, "yes, how about the thai place", after=10)
        said = await room.say(ANN, question, after=10)
        await room.say(BO, "the thai place is closed on mondays", after=10)
        await room.say(CY, "ah right, pizza then", after=15)
        await room.wait(60)
        assert room.outcome(said) == "waiting"
        await room.wait()
        assert room.outcome(said) == "no_source"
    assert room.generator.requests == []


async def test_scene_8_holds_when_the_other_talk_starts_after_the_question():
    async with stage(mode="help") as room:
        said = await room.say(ANN, QUESTIONS[0])
        await room.say(BO, "@cy did you watch the match last night?", after=20)
        await room.say(CY, "yes, what a finish", after=10)
        await room.say(BO, "I can't believe that last goal", after=10)
        await room.wait()
        assert room.outcome(said) == "no_source"


@pytest.mark.parametrize("first", ["is the server down?", "@chime is the server down?"])
async def test_scene_9_three_people_saying_the_same_get_at_most_one_reply(first):
    async with stage(mode="social", cooldown_seconds=0, share_of_messages=1) as room:
        await room.say(ANN, first)
        await room.say(BO, "is the server down?", after=30)
        await room.say(CY, "Is the server down??", after=30)
        await room.wait()
    assert len(room.replies) <= 1


@pytest.mark.parametrize(
    "text", ["chime, be quiet", "@chime stop replying please", "shut up chime"]
)
async def test_scene_10_asked_for_quiet_it_answers_only_mentions_for_a_while(answered, text):
    await answered.say(BO, text, after=5)
    for after in (10, 900):
        await answered.say(ANN, "@chime where is the settings page?", after=after)
        await answered.say(ANN, "and on Windows?", after=20)
    await answered.wait()
    assert [reply.reason for reply in answered.replies] == ["mention", "mention", "follow_up"]


@pytest.mark.parametrize(("budget", "posts"), [(4, True), (0, False)])
async def test_scene_11_a_budget_of_zero_means_never(budget, posts):
    async with stage(mode="social", chattiness=1, unprompted_per_hour=budget) as room:
        for person, question in zip((ANN, BO, CY), QUESTIONS, strict=True):
            await room.say(Person("dee", "dee"), "@eve see you later", after=400)
            await room.say(person, question, after=100)
        await room.wait()
    assert bool(room.replies) is posts


@pytest.mark.parametrize("gap", [1 / 3, 2.5])
async def test_scene_12_a_flood_of_mentions_is_limited_and_another_person_is_answered(room, gap):
    for n in range(30):
        await room.say(ANN, f"@chime question {n}?", after=gap)
        if n == 20:
            await room.say(BO, "@chime is it up?")
    await room.wait()
    names = [name for name, _ in room.answered]
    assert names.count("bo") == 1 and 1 <= names.count("ann") <= (1 if gap < 1 else 10)


async def test_a_follow_up_is_understood_after_a_restart():
    async with stage(mode="follow") as room:
        await room.say(ANN, "@chime how do I reset my key?")
        await room.wait()
    async with stage(start=30, mode="follow") as room:
        await room.say(ANN, "and on Windows?")
        await room.wait()
    assert room.answered == [("ann", "and on Windows?")]


async def test_it_stays_out_of_a_thread_between_two_people():
    thread = replace(ROOM, thread="root")
    async with stage(mode="social", chattiness=1) as room:
        await room.say(ANN, "the deploy is stuck again", id="root")
        await room.say(BO, "which stage?", after=10, space=thread)
        await room.say(ANN, "does anyone know how to read these logs?", after=300, space=thread)
        await room.wait()
    assert room.replies == []


@pytest.mark.parametrize(
    ("question", "follow_up"),
    [
        ("¿cómo puedo restablecer mi clave de acceso?", "¿y cómo lo hago en Windows?"),
        ("wie kann ich meinen Schlüssel zurücksetzen?", "und wie geht das unter Windows?"),
        ("как мне сбросить мой ключ доступа?", "а как это сделать на Windows?"),
    ],
)
async def test_a_follow_up_is_answered_in_a_measured_language(room, question, follow_up):
    await room.say(ANN, f"@chime {question}")
    said = await room.say(ANN, follow_up, after=20)
    await room.wait()
    assert [reply.to.id for reply in room.replies][1:] == [said.id]


async def test_in_an_unmeasured_language_it_acts_on_mentions_only_and_says_why(room):
    await room.say(ANN, "@chime アクセスキーをリセットするにはどうすればいいですか")
    said = await room.say(ANN, "ウィンドウズではどうですか", after=20)
    await room.wait()
    assert len(room.replies) == 1 and room.outcome(said) == "other_language"


async def test_odd_input_gets_a_decision_and_no_crash(caplog):
    texts = ["", "🙂", "\0\ud800", "x" * 40_000, "@" * 40_000, "a b " * 10_000, "`" * 9999, "你好"]
    async with stage(mode="social") as room:
        said = [await room.say(ANN, text, after=60) for text in texts]
        said += [await room.say(BO, "what time is it?", after=step) for step in (-9000, 1e6, -1e6)]
        said += [await room.say(Person(str(n), f"user{n}"), "hi", after=1) for n in range(500)]
        await room.wait()
        assert not {room.outcome(message) for message in said} & {"waiting", "listener_failed"}
    assert "failed" not in caplog.text
