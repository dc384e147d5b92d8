"""A correction travels with what it corrects."""

import pytest

from tests.support.history import DAY, bury, quoting
from tests.support.messages import ANN, BO, CY

REVISED = [
    ("we're buying the kiln, the budget is 900 euros", "sorry typo, 1100", 60),
    ("the code for the side door is 4471", "sorry typo, 4417", 420),
    (
        "I'll drive to the quarry on Saturday",
        "my car died so I can't drive Saturday after all",
        DAY,
    ),
    ("drinks are at the Red Lion on Friday", "the Red Lion is shut, so it's the Swan instead", DAY),
]
ASKED = [
    "what's the budget for the kiln?",
    "what's the code for the side door?",
    "who's going to the quarry?",
    "where are drinks?",
]


@pytest.mark.parametrize(("lines", "question"), list(zip(REVISED, ASKED, strict=True)))
async def test_an_answer_and_a_catch_up_hold_the_later_word(lines, question):
    said, correction, later = lines
    async with quoting() as s:
        await s.say(ANN, "away until next week")
        await s.say(BO, said, 3600)
        await bury(s, 0 if later < DAY else 20)
        await s.say(BO, correction, later)
        await s.say(CY, "sorry I'm late, what a day", 3600)
        for asked in (question, "what did I miss?"):
            text = (await s.ask(ANN, asked)).text
            assert correction in text


async def test_a_catch_up_ends_a_problem_with_the_answer_that_worked():
    async with quoting() as s:
        await s.say(BO, "the door controller keeps crashing with a KeyError, any ideas?")
        await s.say(CY, "try downgrading the mqtt library", 60)
        await s.say(BO, "nope, still crashes", 60)
        await s.say(CY, "the new firmware renamed that field, so use uid", 60)
        await s.say(BO, "that fixed it, thanks cy!", 60)
        assert "use uid" in (await s.ask(ANN, "what did I miss?")).text


@pytest.mark.parametrize(
    "aside",
    [
        "sorry, wrong link, use https://github.com/lu/recipes instead",
        "actually scratch that, we can't use the big oven, it broke and the repair takes weeks",
    ],
)
async def test_a_correction_of_something_else_is_not_shown(aside):
    async with quoting() as s:
        await s.say(BO, "the kiln manual is at https://github.com/bo/kiln if you want to use it")
        await bury(s, 20)
        await s.say(CY, aside, DAY)
        text = (await s.ask(ANN, "where did bo put the kiln manual?")).text
    assert "github.com/bo/kiln" in text and "  - cy" not in text


async def test_a_catch_up_does_not_hold_for_somebody_what_they_have_answered():
    async with quoting() as s:
        await s.say(BO, "ann could you check the kiln today?")
        await s.say(ANN, "sure, doing it now", 120)
        await s.say(CY, "ann your glaze order has arrived at the studio", 6 * 3600)
        text = (await s.ask(ANN, "what did I miss in the last 2 days?", 3600)).text
    for_them = text.partition("\n\n")[0]
    assert "glaze order" in for_them and "check the kiln" not in for_them
