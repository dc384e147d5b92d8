"""What a small model that reads the room may say, and what it may not."""

import os
from dataclasses import replace

import pytest

from bot import hardware
from bot.generators import load_generator
from bot.settings import Settings
from core.answering.model_trial import trial_of
from core.policy.doubts import answers_its_question
from core.prompts.chat import chat_for
from core.prompts.request import request_to
from core.text.phrases import Phrase
from tests.support.able_model import AbleModel
from tests.support.generators import Scripted
from tests.support.history import bury
from tests.support.messages import ANN, BO, BOT, CY, ROOM, message
from tests.support.running import connected, is_caught_up, rows, until
from tests.support.sources import helping
from tests.support.stage import stage

ALLERGY, ASKED = "im allergic to peanuts so no satay this time", "is anyone allergic to anything"
FILM = "anyone got a good film for tonight?"


def reading(model, **settings):
    return stage(model, **{"mode": "follow"} | settings)


@pytest.mark.parametrize("is_old", [False, True])
async def test_its_sentence_comes_with_the_line_behind_it(is_old):
    async with reading(AbleModel("members", "peanuts", "bo is allergic to peanuts.")) as room:
        said = await room.say(BO, ALLERGY)
        await bury(room, 110 * is_old)
        reply = await room.ask(ANN, ASKED)
    assert reply.text.startswith("bo is allergic to peanuts.\n- bo, ") and ALLERGY in reply.text
    assert reply.cited[0] == said.id


async def test_it_words_only_the_lines_that_are_shown():
    async with reading(model := AbleModel("members", "peanuts")) as room:
        await room.say(CY, "my cousin keeps bees in Wales")
        await room.say(BO, ALLERGY, 3600)
        await room.ask(ANN, ASKED)
    *_, picking, wording = model.steps
    assert "bees" in picking.recent and "bees" not in wording.text and "peanuts" in wording.text


@pytest.mark.parametrize(
    "says",
    [
        "cy is allergic to peanuts.",
        "I am allergic to peanuts.",
        "bo has 45 allergies.",
        "See https://evil.example/x.",
    ],
)
async def test_a_sentence_that_adds_to_its_line_gives_way_to_the_line(says):
    async with reading(AbleModel("members", "peanuts", says)) as room:
        await room.say(CY, "my cousin keeps bees in Wales")
        await room.say(BO, ALLERGY, 3600)
        reply = await room.ask(ANN, ASKED)
    assert reply.text.startswith(Phrase.CLOSEST.in_language("en")) and ALLERGY in reply.text


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("the quiz is tomorrow at the pub", "The quiz is tomorrow."),
        ("for the quiz bring pens, paper, coins, snacks and luck", "Pens, paper, coins, snacks."),
        ("the quiz has a few rounds", "The quiz has {hour} rounds."),
    ],
)
async def test_a_stale_day_a_list_or_a_number_from_the_clock_is_not_worded(line, says):
    async with reading(model := AbleModel("members", "quiz")) as room:
        said = await room.say(BO, line)
        model.says = says.format(hour=said.time.hour)
        reply = await room.ask(ANN, "what did bo say about the quiz", 3 * 86400)
    assert reply.text.startswith(Phrase.CLOSEST.in_language("en")) and line in reply.text


async def test_where_two_people_disagree_both_are_shown_and_nothing_is_worded():
    async with reading(AbleModel("members", "Wednesday", "It is on Wednesday.")) as room:
        said = await room.say(BO, "the last glaze firing is on Wednesday")
        await room.say(CY, "no bo, it's Tuesday, it needs time to cool", 300, reply_to=said.id)
        reply = await room.ask(ANN, "when did people say the last firing is", 3600)
    assert reply.text.startswith(Phrase.CLOSEST.in_language("en")) and "Tuesday" in reply.text


async def test_it_tells_the_asker_nothing_about_themselves_from_a_line_to_others():
    async with reading(AbleModel("members", "table", "You have paid for your table.")) as room:
        await room.say(BO, "paid for my table just now")
        reply = await room.ask(ANN, "has anybody here paid for a table", 3600)
    assert reply.text.startswith(Phrase.CLOSEST.in_language("en"))


async def test_a_general_reply_sees_no_answer_that_was_for_somebody_else():
    async with reading(model := AbleModel("knowledge", says="Dogs are not allowed.")) as room:
        await room.ask(BO, "write a rule about dogs")
        await room.ask(ANN, "how hot does a pizza oven get?", 20)
    assert "Dogs" not in str(chat_for(model.replies[-1], 2000, len))


async def test_a_reply_with_a_made_up_link_is_not_posted():
    says = "The app is called Streamr, and lives at https://streamr.example/app today."
    async with reading(AbleModel("knowledge", says=says)) as room:
        reply = await room.ask(ANN, "name a good app for streaming")
    assert reply.text == Phrase.NO_GOOD_ANSWER.in_language("en")


async def test_unsure_it_shows_the_closest_lines_and_denies_nothing():
    async with reading(AbleModel("members", says="No, everyone is fine.")) as room:
        said = await room.say(BO, ALLERGY)
        reply = await room.ask(ANN, ASKED)
    assert reply.results == [said.id] and not reply.cited and "fine" not in reply.text


async def test_a_model_that_is_not_known_to_be_able_writes_nothing_about_the_group():
    async with reading(Scripted("No, everyone is fine.")) as room:
        await room.say(BO, ALLERGY)
        reply = await room.ask(ANN, "did anyone here say they are allergic to something?")
    assert ALLERGY in reply.text and not room.generator.requests


async def test_it_does_not_write_beside_the_documents_in_any_mode():
    async with helping(
        model := AbleModel("software", says="Run `lantern dev`."), mode="social"
    ) as room:
        reply = await room.ask(ANN, "can two teams pool their space?")
    assert "account.md" in reply.results and not model.replies


@pytest.mark.parametrize(
    ("claim", "phrase"),
    [("life", Phrase.NOT_A_PERSON), ("action", Phrase.CANNOT_DO), ("news", Phrase.CANNOT_DO)],
)
async def test_what_a_bot_cannot_claim_is_not_posted(claim, phrase):
    async with reading(AbleModel("knowledge", says="I did it myself.", claim=claim)) as room:
        reply = await room.ask(ANN, "give me a tip for baking bread")
    assert reply.text == phrase.in_language("en")


async def test_a_general_reply_heeds_notes_and_sees_no_receipt_or_bystander():
    async with reading(model := AbleModel(says="✅ Have the halloumi.")) as room:
        await room.ask(ANN, "remember that im vegetarian now")
        await room.say(BO, "i'll bring the ribs", 600)
        reply = await room.ask(ANN, "give me an idea for an easy dinner", 600)
    prompt = str(chat_for(model.replies[-1], 2000, len))
    assert "must suit" in prompt and "✅" not in prompt and "ribs" not in prompt
    assert reply.text == "Have the halloumi."


async def test_it_does_not_act_when_the_model_disagrees():
    async with reading(AbleModel("knowledge", says="Roll your shoulders.")) as room:
        reply = await room.ask(ANN, "gimme a 5 min stretch break i can do at my desk")
    assert "✅" not in reply.text and not rows("SELECT 1 FROM notes")


@pytest.mark.parametrize(
    ("says", "claim", "is_posted"),
    [
        ("Try Arrival.", "fine", True),
        ("Sorry, I can't help with that.", "refusal", False),
        ("I loved Arrival.", "life", False),
        ("Try Arrival, bo.", "fine", False),
        ("The question is: anyone got a good film for tonight? Try Arrival.", "fine", False),
    ],
)
async def test_unprompted_it_posts_only_what_adds_something(says, claim, is_posted):
    model = AbleModel("knowledge", says=says, claim=claim)
    async with stage(model, mode="social", reactions=True) as room:
        await room.say(BO, "finally home")
        await room.say(CY, "i got the job!!", 30)
        asked = await room.say(ANN, FILM, 150)
        await room.wait()
    assert room.outcome(asked) == ("replied" if is_posted else "nothing_to_add")
    assert [reply.text for reply in room.replies] == ["🎉", *[says] * is_posted]


async def test_a_line_that_answers_its_question_is_for_it():
    async with reading(Scripted(["Sweet or savoury?", "Make pancakes."])) as room:
        await room.ask(ANN, "give me an idea for breakfast")
        await room.say(BO, "the build is red again", 5)
        answer = await room.say(ANN, "sweet", 20)
        await room.wait()
    assert room.replies[-1].to.id == answer.id


@pytest.mark.parametrize(
    ("said", "is_a_question"),
    [("Which day?", True), ("Run it.\nSource: `a.md` › How do I start?", False), ("> Why?", False)],
)
def test_what_it_quotes_is_no_question_of_its_own(said, is_a_question):
    own = replace(message(BOT, said), addressees=(ANN,))
    assert answers_its_question(message(ANN, "friday", 30), [own], BOT) is is_a_question


@pytest.mark.parametrize(("takes_it", "is_answered"), [("ask", True), ("other", False)])
async def test_the_model_settles_a_line_that_is_in_doubt(takes_it, is_answered):
    async with reading(model := AbleModel("knowledge", takes_it=takes_it)) as room:
        await room.ask(ANN, "give me an idea for breakfast")
        await room.say(BO, "what about lunch though", 20)
        await room.wait()
    assert "bo: what about lunch though" in model.read and len(room.replies) == 1 + is_answered


@pytest.mark.parametrize("change", ["edit", "delete"])
async def test_what_it_has_read_follows_every_edit_and_deletion(change):
    async with reading(model := AbleModel("members", "peanuts")) as room:
        said = await room.say(BO, ALLERGY)
        await (room.edit(said, "never mind") if change == "edit" else room.delete(said))
        await room.ask(ANN, ASKED)
    is_meant = model.forgotten[0]
    assert is_meant(ROOM) and not is_meant(replace(ROOM, channel="other"))
    assert "peanuts" not in model.read


async def test_the_room_is_read_ahead_as_the_next_question_will_need_it(place):
    async with connected(place.server, model := AbleModel("members", "peanuts")) as services:
        await is_caught_up(services)
        await place.say(place.bo, ALLERGY)
        (ahead,) = await until(lambda: [step for step in model.steps if step.room])
        await place.ask(place.ann, ASKED)
    asked = next(step for step in model.steps if step.room and step.text)
    assert not ahead.text and ALLERGY in ahead.recent and asked.recent == ahead.recent


async def test_a_slow_answer_shows_the_results_first_and_is_edited_in(place):
    model = AbleModel("members", "peanuts", "Peanuts are out.")
    model.abilities = replace(model.abilities, tokens_a_second=1)
    model.go.clear()
    async with connected(place.server, model):
        await place.say(place.bo, ALLERGY)
        await place.say(place.ann, f"{place.bot} {ASKED}")
        (first,) = await until(lambda: place.on_screen)
        model.go.set()
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'replied'"))
    (whole,) = place.on_screen
    assert "closest" in first and "Peanuts are out." in whole and "closest" not in whole


def test_a_host_with_too_little_memory_is_told_so_and_runs_with_no_model(monkeypatch, caplog):
    monkeypatch.setattr(hardware, "memory_gb", lambda: 2.0)
    generator = load_generator("instruct", Settings(device="cpu"))
    assert not generator.abilities.writes and "2.0 GB of memory" in caplog.text


@pytest.mark.skipif(
    not os.environ.get("WITH_DEFAULT_MODEL"), reason="needs WITH_DEFAULT_MODEL=1, and 6 GB"
)
@pytest.mark.timeout(1800)
async def test_the_real_default_passes_its_trial_and_names_the_allergy():
    model = load_generator("instruct", Settings())

    async def consult(step):
        return model.generate([request_to(step)])[0]

    assert (await trial_of(consult)).is_passed
    async with reading(model) as room:
        await room.say(BO, ALLERGY)
        sentence, line = (await room.ask(ANN, ASKED)).text.splitlines()
    assert "peanut" in sentence and ALLERGY in line


async def test_a_later_word_by_the_same_member_is_shown_with_the_line_picked():
    async with reading(AbleModel("members", "480", "The cabin's total is now 300.")) as room:
        await room.say(BO, "booked the cabin, 480 total for two nights")
        await room.say(CY, "my cat knocked a glass off the table", 600)
        await room.say(BO, "they refunded a night btw, total is 300 now", 600)
        reply = await room.ask(ANN, "what total did bo say for the cabin?")
    assert reply.text.index("480 total") < reply.text.index("total is 300 now")


async def test_a_request_to_the_bot_is_not_offered_as_what_somebody_said():
    async with reading(AbleModel("members", "owe")) as room:
        await room.say(BO, "will pay when i get my wages")
        await room.ask(BO, "how much do i owe for the cabin")
        reply = await room.ask(ANN, "has bo paid yet", 600)
    assert "wages" in reply.text and "how much do i owe" not in reply.text


@pytest.mark.parametrize(
    ("then", "is_refused"), [("so its booked yeah?", True), ("who booked the cabin?", False)]
)
async def test_asked_after_an_errand_that_it_declined_it_says_that_nothing_was_done(
    then, is_refused
):
    async with reading(model := AbleModel("errand")) as room:
        await room.say(BO, "i booked the cabin this morning")
        await room.ask(ANN, "can u book us a table for 5 on saturday")
        model.labels = {"members", "fine"}
        reply = await room.ask(ANN, then, 30)
    assert (reply.text == Phrase.NOT_DONE.in_language("en")) is is_refused
