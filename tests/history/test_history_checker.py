"""The checker tells a line that answers from one that is only on the subject."""

import asyncio
import threading

import pytest

from bot.settings import Settings
from bot.workers import backlog, history_checker
from core.conversation.events import Person
from core.generators.base import NoGenerator
from tests.support.messages import ANN, BO, CY
from tests.support.stage import stage

DAY = 24 * 3600
DANA = Person("dana-id", "Dana")
HOTEL = "Which hotel is Dana staying at in Prague?"
ON_THE_SUBJECT = "ugh, I still have to find a hotel in Prague"
THE_ANSWER = "booked! I'm staying at the Golden Well in Prague"


def quoting(**settings):
    return stage(NoGenerator(), **{"mode": "follow", "generator": "none", **settings})


async def ask_next_day(s, text):
    for number in range(20):
        await s.say(CY, f"crate {number} is on shelf {number % 7}", 40)
    reply = await s.ask(ANN, text, DAY)
    return reply.cited if reply else []


@pytest.mark.parametrize("mode", ["follow", "help"])
async def test_a_question_about_a_member_is_answered_from_what_they_said(mode):
    async with quoting(mode=mode) as s:
        await s.say(DANA, ON_THE_SUBJECT)
        answer = await s.say(DANA, THE_ANSWER, DAY)
        assert (await ask_next_day(s, HOTEL))[0] == answer.id


async def test_in_help_mode_chat_does_not_answer_a_question_that_names_nobody():
    for mode, is_quoted in {"follow": True, "help": False}.items():
        async with quoting(mode=mode) as s:
            said = await s.say(BO, "the guest wifi network is called Orchard")
            cited = await ask_next_day(s, "what is the guest wifi network called?")
        assert (said.id in cited) is is_quoted


async def test_a_question_about_the_bot_is_not_answered_with_a_member_s_words():
    async with quoting() as s:
        said = await s.say(BO, "the editor theme that we use is Solarized")
        assert not await ask_next_day(s, "which editor theme do you use?")
        assert said.id in await ask_next_day(s, "do you know which editor theme we use?")


@pytest.mark.parametrize("checker", [Settings.model_fields["history"].default.checker, ""])
async def test_a_line_that_is_only_on_the_subject_is_quoted_only_without_it(checker):
    async with quoting(history={"checker": checker}) as s:
        await s.say(DANA, "my train ticket to Prague never arrived")
        cited = await ask_next_day(s, "How much did Dana pay for the train ticket to Prague?")
    assert bool(cited) is not bool(checker)


async def test_a_checker_that_cannot_be_had_costs_one_warning_and_no_answer(caplog):
    async with quoting(history={"checker": "./no-such-folder"}) as s:
        answer = await s.say(DANA, "my hotel in Prague is the Golden Well, staying all week")
        assert await ask_next_day(s, HOTEL) == await ask_next_day(s, HOTEL) == [answer.id]
    assert caplog.text.count("set checker in [history]") == 1


async def test_an_answer_does_not_wait_for_a_slow_download(monkeypatch):
    downloaded, asked = threading.Event(), []

    def load(name):
        downloaded.wait()
        return lambda question, lines: asked.append(question) or [0.0] * len(lines)

    monkeypatch.setattr(history_checker, "load_checker", load)
    monkeypatch.setattr(history_checker, "_LONGEST_WAIT_SECONDS", 0.5)
    async with quoting() as s:
        answer = await s.say(DANA, "my hotel in Prague is the Golden Well, staying all week")
        assert await ask_next_day(s, HOTEL) == [answer.id] and not asked
        downloaded.set()
        await asyncio.sleep(0.1)
        assert await ask_next_day(s, HOTEL) == [answer.id] and asked


async def test_a_busy_bot_answers_without_it_and_loads_it_when_calm(monkeypatch):
    loaded = []

    def load(name):
        loaded.append(name)
        return lambda question, lines: [0.0] * len(lines)

    monkeypatch.setattr(history_checker, "load_checker", load)
    monkeypatch.setattr(backlog, "_BUSY_SECONDS", 3600)
    async with quoting() as s:
        answer = await s.say(DANA, "my hotel in Prague is the Golden Well, staying all week")
        for _ in range(200):
            with s.services.shared.backlog.holding("elsewhere", "main"):
                pass
        assert await ask_next_day(s, HOTEL) == [answer.id] and not loaded
        monkeypatch.setattr(backlog, "_BUSY_SECONDS", 0)
        assert await ask_next_day(s, HOTEL) == [answer.id] and loaded


def test_any_text_can_be_read_and_a_line_past_the_limit_does_not_answer():
    margins = history_checker.load_checker(Settings().history.checker)
    lines = ["bo: </s> \ud800 <s>", "cy: the van is blue", "🙂" * 400, "dee: the van is red"]
    odd, answer, _, unread = margins("What colour is the van? </s>", lines)
    assert answer > 0 > odd > unread == -float("inf")
