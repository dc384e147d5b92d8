"""What became of each question. The console, the commands and the report all go by this."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.console.gaps import inert_markdown
from core.questions.subjects import grouped
from core.questions.tracking import Fate, questions_in
from core.research.evaluation.history import read_by
from tests.support.history import command
from tests.support.listening import shipped_listener
from tests.support.messages import ANN, BO, BOT, CY, message
from tests.support.sources import helping

PRINTER = "does anyone know why the printer on the second floor only prints blank pages?"
HOUR = 3600


def fates(*lines):
    said = [message(author, text, at, addressees=tuple(to)) for at, author, text, *to in lines]
    return [each.fate for each in questions_in(read_by(shipped_listener(), said), BOT)]


@pytest.mark.parametrize(
    ("later", "fate"),
    [
        ([], Fate.OPEN),
        ([(60, BO, "morning all!"), (90, CY, "there is cake in the kitchen")], Fate.OPEN),
        ([(5 * HOUR, BO, "happy birthday!", ANN)], Fate.OPEN),
        (
            [(60, BO, "its toner is empty, there are new cartridges in the cupboard")],
            Fate.BY_A_PERSON,
        ),
        (
            [
                (600, CY, "lunch is here"),
                (2 * HOUR, BO, "the printer needs a new toner cartridge", ANN),
                (2 * HOUR + 60, ANN, "thanks, that fixed it"),
            ],
            Fate.BY_A_PERSON,
        ),
        ([(300, ANN, "never mind, I figured it out")], Fate.DROPPED),
        ([(400, ANN, "can anybody help me with that printer, please?")], Fate.OPEN),
    ],
)
def test_a_question_is_open_until_somebody_answers_that_very_one(later, fate):
    assert fates((0, ANN, PRINTER), *later) == [fate]


def test_a_remark_or_a_question_to_one_person_is_none():
    assert not fates((0, ANN, "good morning"), (HOUR, BO, "did you book the hall?", CY))


@given(st.lists(st.lists(st.floats(-1, 1), min_size=4, max_size=4), max_size=30))
def test_grouping_loses_no_question_and_doubles_none(vectors):
    subjects, rest = grouped(["why?"] * len(vectors), np.array(vectors, np.float32))
    assert sorted([*rest, *(n for own in subjects for n in own)]) == list(range(len(vectors)))
    assert all(len(own) > 1 for own in subjects)


async def test_the_report_searches_for_what_a_budget_kept_from_the_bot_and_groups_by_meaning(
    engine,
):
    asked = [
        "does anyone know how I can get a deleted file back?",
        "does anyone know how I can pay by bank transfer?",
        "how do I change the language of the menus?",
        "anyone know if payment by wire transfer is possible?",
    ]
    async with helping(generator="none", unprompted_per_hour=0, review="off") as room:
        for who, text in zip((ANN, BO, CY, ANN), asked, strict=True):
            last = await room.say(who, text, 2 * HOUR)
            await room.wait()
        report = await command(room, "report")
        assert "4 left open" in report and "may answer 1 other" in report
        assert "deleted" not in report and "language" in report
        assert report.count("transfer") == 1 and "and 1 like it" in report
        await room.delete(last)
        assert "3 open questions" in await command(room, "unanswered")


@given(
    st.lists(
        st.sampled_from(["`", "``", "```", "\n", " ", "\\", "<b>", "[a](b)", "# ", "~~~", "x", "!"])
    )
)
def test_nothing_in_the_draft_faq_becomes_markup_but_code(parts):
    page = MarkdownIt().render(inert_markdown("".join(parts)))
    assert set(re.findall(r"<(\w+)", page)) <= {"p", "pre", "code", "br"}
