"""How each kind of request is answered, by each kind of generator."""

import pytest

from core.answering.plans import (
    NO_MODEL,
    Act,
    MarkWrong,
    Quote,
    Read,
    Recap,
    Say,
    Show,
    Silence,
    Situation,
    Write,
    plan_for,
)
from core.answering.request_kinds import Asked, RequestKind
from core.evidence import Document
from core.generators.base import Abilities
from core.listening.purposes import Purpose
from core.passages import Passage
from core.policy.decisions import Outcome, Reason
from core.policy.rules import Mode
from core.search.message_records import StoredMessage, record_of
from core.search.results import Result
from core.text.phrases import Phrase
from tests.support.messages import BO, message

LARGE = Abilities(follows_prompts=True, is_large_model=True, calls_tools=True, prompt_tokens=8000)
NO_TOOLS = Abilities(follows_prompts=True, is_large_model=True, prompt_tokens=8000)
CRAMPED = Abilities(follows_prompts=True, is_large_model=True, calls_tools=True, prompt_tokens=900)
SMALL = Abilities(follows_prompts=True, prompt_tokens=100_000)
HELP, OPEN = {"mode": Mode.HELP}, {"mode": Mode.HELP, "reason": Reason.UNANSWERED}
SOCIAL = {"mode": Mode.SOCIAL, "reason": Reason.SOCIAL}
DISPUTES = {"purposes": {Purpose.DISPUTES: 0.9}}


def section(chance):
    return {"results": [Result(Passage("h", "t", Document("a.md")), {}, chance=chance)]}


def line(chance):
    said = message(BO, "t")
    return {"results": [Result(StoredMessage(said, record_of(said)), {}, chance=chance)]}


def planned(abilities, kind, chance=0.95, **more):
    usual = {"mode": Mode.FOLLOW, "reason": Reason.MENTION, "purposes": {}}
    usual["is_about_talk"] = kind in ("talk", "recap", "for_me")
    asked = Asked("words", {RequestKind(kind): chance}, kind == "set_reminder" and chance > 0.9)
    return plan_for(Situation(abilities=abilities, asked=asked, **usual | more))


@pytest.mark.parametrize("kind", RequestKind)
@pytest.mark.parametrize(
    "more", [{}, HELP, section(0.99), line(0.99), {"last_cited": []} | DISPUTES]
)
def test_every_request_reaches_a_large_model(kind, more):
    assert planned(LARGE, kind, **more) == Write()


@pytest.mark.parametrize("kind", RequestKind)
@pytest.mark.parametrize("abilities", [NO_MODEL, SMALL, NO_TOOLS])
@pytest.mark.parametrize("mode", [Mode.FOLLOW, Mode.HELP])
def test_a_mention_is_never_met_with_silence(kind, abilities, mode):
    plan = planned(abilities, kind, mode=mode)
    assert not isinstance(plan, Silence) and (abilities.writes or plan != Write())


@pytest.mark.parametrize(
    ("abilities", "kind", "more", "expected"),
    [
        (NO_TOOLS, "set_reminder", {}, Act),
        (NO_TOOLS, "talk", line(0.99), Write),
        (CRAMPED, "cancel_reminder", {}, Act),
        (SMALL, "howto", section(0.95), Quote),
        (SMALL, "howto", section(0.3), Show),
        (SMALL, "general", section(0.03), Write),
        (NO_MODEL, "howto", section(0.03), Show),
        (NO_MODEL, "howto", section(0.001), Say(Phrase.DONT_KNOW)),
        (SMALL, "howto", HELP, Say(Phrase.DONT_KNOW, Outcome.NO_SOURCE)),
        (SMALL, "howto", HELP | line(0.99), Say(Phrase.DONT_KNOW, Outcome.NO_SOURCE)),
        (SMALL, "talk", line(0.95), Quote),
        (SMALL, "talk", line(0.05), Show),
        (SMALL, "talk", {}, Say(Phrase.NOTHING_FOUND)),
        (SMALL, "talk", {"may_recall": False}, Write),
        (SMALL, "talk", {"names_a_closed_channel": True}, Say(Phrase.ONLY_HERE)),
        (SMALL, "recap", {}, Recap()),
        (SMALL, "for_me", {}, Recap(only_what_is_theirs=True)),
        (SMALL, "recap", {"brings_its_subject": True}, Write),
        (SMALL, "set_reminder", {}, Act),
        (SMALL, "set_reminder", {"chance": 0.55}, Say(Phrase.UNSURE_OF_ACTION)),
        (SMALL, "set_reminder", {"is_own_request": False}, Write),
        (SMALL, "about_bot", {}, Say(Phrase.ABILITIES)),
        (SMALL, "about_bot", section(0.95), Quote),
        (SMALL, "cannot", {}, Say(Phrase.CANNOT_DO)),
        (SMALL, "source", {"last_cited": section(0)["results"]}, Quote),
        (SMALL, "source", {"last_cited": []}, Say(Phrase.HAD_NO_SOURCE)),
        (SMALL, "remark", {"last_cited": []} | DISPUTES, MarkWrong()),
        (SMALL, "remark", DISPUTES, Write),
        (NO_MODEL, "remark", {}, Say(Phrase.HERE_TO_HELP)),
        (NO_MODEL, "remark", {"reason": Reason.FOLLOW_UP}, Silence(Outcome.WANTS_NO_REPLY)),
        (SMALL, "howto", OPEN | section(0.99), Quote),
        (SMALL, "howto", OPEN | section(0.52), Silence(Outcome.NO_SOURCE)),
        (SMALL, "talk", OPEN | line(0.99), Silence(Outcome.NO_SOURCE)),
        (LARGE, "howto", OPEN | section(0.1), Write),
        (LARGE, "howto", OPEN, Silence(Outcome.NO_SOURCE)),
        (SMALL, "set_reminder", SOCIAL, Write),
        (NO_MODEL, "remark", SOCIAL, Silence(Outcome.NO_GENERATOR)),
    ],
)
def test_the_plan(abilities, kind, more, expected):
    plan = planned(abilities, kind, **more)
    assert type(plan) is expected if isinstance(expected, type) else plan == expected


def test_an_action_beside_a_question_is_done_and_the_question_is_answered():
    action = Asked("remind me", {RequestKind.SET_REMINDER: 0.9})
    plan = planned(NO_MODEL, "talk", action=action, **line(0.3))
    assert plan.asked is action and isinstance(plan.then, Show)


def test_no_reminder_is_set_unless_its_form_agrees_with_the_classifier():
    assert planned(NO_MODEL, "set_reminder", chance=0.85) == Say(Phrase.UNSURE_OF_ACTION)


ABLE = Abilities(follows_prompts=True, reads_the_room=True)


@pytest.mark.parametrize(
    ("kind", "more", "expected"),
    [
        ("talk", {}, Read()),
        ("talk", line(0.99), Read()),
        ("talk", HELP, Read()),
        ("general", {}, Write()),
        ("general", line(0.4), Read(Write())),
        ("cannot", line(0.4), Say(Phrase.CANNOT_DO)),
        ("cannot", {"chance": 0.6}, Read(Say(Phrase.CANNOT_DO))),
        ("as_a_person", line(0.4), Say(Phrase.NOT_A_PERSON)),
        ("recap", {}, Recap()),
        ("general", SOCIAL, Write()),
        ("talk", SOCIAL, Silence(Outcome.NOTHING_TO_ADD)),
        ("general", SOCIAL | section(0.4), Silence(Outcome.NOTHING_TO_ADD)),
    ],
)
def test_the_plan_of_a_model_that_reads_the_room(kind, more, expected):
    assert planned(ABLE, kind, **more) == expected


def sections(*chances, **signals):
    passages = (Passage(f"h{n}", "t", Document("a.md")) for n in range(len(chances)))
    return [Result(p, signals, chance=c) for p, c in zip(passages, chances, strict=True)]


@pytest.mark.parametrize(("second", "plan"), [(0.2, Quote), (0.5, Show)])
def test_a_section_is_not_asserted_if_another_runs_it_close(second, plan):
    assert isinstance(planned(NO_MODEL, "howto", results=sections(0.55, second)), plan)


def test_faint_sections_are_shown_where_a_small_model_would_invent_the_manual():
    faint = sections(0.06, 0.04, meaning=0.1)
    assert planned(ABLE, "howto", results=faint, has_documents=True) == Show(faint)
    assert planned(ABLE, "general", results=faint, has_documents=True) == Write()


def test_a_plain_question_for_the_manual_is_not_crowded_by_talk():
    first, second = sections(0.3, 0.08)
    results = [first, *line(0.12)["results"], *line(0.1)["results"], second]
    assert planned(NO_MODEL, "howto", results=results) == Show([first, second])
