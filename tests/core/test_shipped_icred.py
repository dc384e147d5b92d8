"""The generator with the weights that users get."""

import re

import pytest

from core.conversation.turns import Turn
from core.generators.base import Request
from core.generators.icred import IcredGenerator
from core.generators.options import Decoding, IcredOptions

QUESTIONS = [
    "my wireless card stopped working after the upgrade",
    "how do I resize a partition without losing data?",
    "git says my branch is behind, what now?",
    "there is no sound from my headphones",
    "which package has the java compiler?",
]


@pytest.fixture(scope="module", params=list(Decoding))
def generator(request):
    return IcredGenerator(IcredOptions(decoding=request.param), "cpu")


def requests_for(questions):
    context = [Turn(f"person-{n}", (), text) for n, text in enumerate(questions)]
    return [Request(context, "bot", turn.speaker, n) for n, turn in enumerate(context)]


def test_replies_are_plain_text_and_differ_with_the_addressee(generator):
    replies = generator.generate(requests_for(QUESTIONS))
    assert len(set(replies)) >= 4
    for reply in replies:
        assert reply and not re.search(r"<(unknown|name|link|end|pad)>|▁| [,?](?: |$)|  ", reply)


def test_the_same_request_gets_the_same_reply(generator):
    requests = requests_for(QUESTIONS)
    assert generator.generate(requests[2:3]) == generator.generate(requests)[2:3]


def test_the_question_counts_even_after_it_has_left_the_window(generator):
    chatter = [Turn("bo", (), f"more chatter {n}") for n in range(9)]
    later = Turn("ann", ("bo",), "see you at lunch")
    requests = [Request([Turn("ann", (), q), *chatter, later], "bot", "ann", 0) for q in QUESTIONS]
    assert len(set(generator.generate(requests))) >= 4


def test_odd_input_still_gets_a_reply(generator):
    odd = ["", "🙂🙂", "<pad> <end>", "x" * 40_000, "как дела?"]
    assert all(generator.generate(requests_for(odd)))
