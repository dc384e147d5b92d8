"""The generator with the weights that users get."""

import re
from functools import partial

import pytest
import torch

from core.conversation.turns import Turn
from core.generators.icred import IcredGenerator
from core.generators.options import Decoding, IcredOptions
from core.guard.composing import compose
from core.guard.guard import Guard
from core.guard.links import AllowList
from core.networks.batches import MAX_PIECES, Scene, batch_of
from core.networks.decoding import beam_search, sample
from core.networks.responder_files import SHIPPED, load_responder
from core.prompts.request import Request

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


def texts(written):
    return [reply.text for reply in written]


def requests_for(questions):
    context = [Turn(f"person-{n}", (), text) for n, text in enumerate(questions)]
    return [Request(context, "bot", turn.speaker, n) for n, turn in enumerate(context)]


def test_replies_are_plain_text_and_differ_with_the_addressee(generator):
    replies = texts(generator.generate(requests_for(QUESTIONS)))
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
    composed = compose(generator, Guard(AllowList()), requests_for(odd))
    assert all(reply.text and not reply.is_fixed for reply in composed)


@pytest.mark.parametrize(
    "search", [beam_search, partial(sample, seeds=[0], temperature=1, top_p=1)]
)
def test_off_the_cpu_decoding_reads_nothing_back_until_it_ends(search, monkeypatch):
    """The meta device holds no values, so any step that needed one would raise."""
    model, _ = load_responder(SHIPPED)[:2]
    reading = model.read(batch_of([Scene([[9, 10]], [[2, 0]])], model.device))
    monkeypatch.setattr("core.networks.decoding._Search.drafts", lambda search: search.length)
    on_meta = type(reading)(**{n: part.detach().to("meta") for n, part in vars(reading).items()})
    assert search(model.to("meta"), on_meta, 4) == MAX_PIECES


def test_it_writes_in_bfloat16_too():
    generator = IcredGenerator(IcredOptions(), "cpu", torch.bfloat16)
    assert all(texts(generator.generate(requests_for(QUESTIONS[:2]))))
