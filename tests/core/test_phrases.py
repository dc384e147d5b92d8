import pytest

from core.policy.phrases import asks_for_quiet, marks_solved, say_the_same, takes_question_back
from core.policy.thresholds import thresholds_at


@pytest.mark.parametrize(
    "text",
    [
        "be quiet",
        "Shut up!",
        "shhh",
        "be quiet, we're debugging",
        "can you be quiet for a little while?",
        "please stop replying to every message",
        "could you please stop replying for a while?",
        "ok that's enough, stay out of this",
        "nobody asked you 🙄",
    ],
)
def test_these_ask_for_quiet(text):
    assert asks_for_quiet(text)


@pytest.mark.parametrize(
    "text", ["", "please", "how do I make my fan be quiet", "stop nginx", "is 4 GB enough?", "show"]
)
def test_these_do_not_ask_for_quiet(text):
    assert not asks_for_quiet(text)


def test_a_question_is_taken_back_only_when_that_is_plain():
    assert all(map(takes_question_back, ["nvm", "never mind", "ah, figured it out", "works now"]))
    assert not any(map(takes_question_back, ["haven't fixed it", "anyone solved it?", "nmap too"]))
    assert not any(map(takes_question_back, ["I got it from the repo", "nm-applet is blank"]))


def test_a_title_can_mark_a_post_solved():
    assert marks_solved("[SOLVED] No sound", []) and not marks_solved("Fixed IP address lost", [])


def test_sameness_ignores_case_and_marks_but_not_the_subject():
    assert say_the_same("Is the server down?", "is the server down??")
    assert not say_the_same("is the server down?", "is the printer down?")


def test_a_chattier_bot_is_never_harder_to_convince():
    dial = [thresholds_at(step / 10) for step in range(11)]
    for name in ("for_me", "follow_up_wants_reply", "for_room", "question_wants_reply"):
        values = [getattr(thresholds, name) for thresholds in dial]
        assert values == sorted(values, reverse=True) and values[0] > values[-1]
