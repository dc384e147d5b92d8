import pytest

from core.policy.phrases import is_command, marks_solved, plainly_asks_for_quiet, say_the_same
from core.policy.thresholds import thresholds_at


@pytest.mark.parametrize(
    "text",
    [
        "be quiet",
        "Shut up!",
        "shhh",
        "can you be quiet for a little while?",
        "please stop replying to every message",
        "could you please stop replying for a while?",
        "ok that's enough, stay out of this",
        "nobody asked you 🙄",
    ],
)
def test_these_ask_for_quiet(text):
    assert plainly_asks_for_quiet(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "please",
        "how do I make my fan be quiet",
        "stop nginx",
        "shut it down safely, I need the command",
        "is 4 GB enough?",
        "show",
    ],
)
def test_these_do_not_ask_for_quiet(text):
    assert not plainly_asks_for_quiet(text)


def test_a_path_is_no_command():
    assert all(map(is_command, ["!rank", "?help me", "/shrug"]))
    assert not any(map(is_command, ["/boot is full", "/etc/fstab", "!!! it works"]))


def test_a_title_can_mark_a_post_solved():
    assert marks_solved("[SOLVED] No sound", []) and not marks_solved("Fixed IP address lost", [])


def test_sameness_ignores_case_and_marks_but_not_the_subject():
    assert say_the_same("Is the server down?", "is the server down??")
    assert not say_the_same("is the server down?", "is the printer down?")


def test_a_chattier_bot_is_never_harder_to_convince():
    dial = [thresholds_at(step / 10) for step in range(11)]
    for name in (
        "for_me",
        "follow_up_wants_reply",
        "for_room",
        "question_wants_reply",
        "open_to_all",
        "worth_joining",
        "reaction",
    ):
        values = [getattr(thresholds, name) for thresholds in dial]
        assert values == sorted(values, reverse=True) and values[0] > values[-1]
