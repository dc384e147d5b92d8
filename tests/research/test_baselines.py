"""ICRED's baselines, and the three-way paper's network."""

import random
from dataclasses import asdict, replace

import pytest
import torch

from core.conversation.turns import Turn
from core.networks.batches import BLANK, batch_of, padded, scene_of
from core.networks.responder_files import build
from core.networks.shapes import PersonaShape, Sizes, ThreeWayShape
from core.text.vocabulary import END, START
from tests.support.cases import CPU, random_case, tensors
from tests.support.literal_icred import cell

SIZES = Sizes(30, 8, 12, 10, 14)
SHAPES = {
    "seq2seq": SIZES,
    "persona": PersonaShape(**asdict(SIZES), people=2),
    "vhred": SIZES,
    "three-way": ThreeWayShape(30, 8, layers=3, attention=True, speakers=True),
}
REPLY = [7, 8, END]


def made(system, **changes):
    torch.manual_seed(0)
    return build(system, asdict(replace(SHAPES[system], **changes))).eval()


def surprise(model, context, speaker="a", target="b"):
    return model(*tensors([(context, speaker, target, REPLY)])).sum().item()


@pytest.mark.parametrize("system", SHAPES)
def test_a_score_does_not_depend_on_the_batch(system):
    model, rng = made(system), random.Random(0)
    cases = [random_case(rng) for _ in range(12)]
    for row, case in zip(model(*tensors(cases)), cases, strict=True):
        alone = model(*tensors([case]))[0]
        torch.testing.assert_close(row[: len(alone)], alone, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("system", SHAPES)
def test_every_weight_learns_in_mixed_precision(system):
    model, rng = made(system).train(), random.Random(0)
    with torch.autocast("cpu", torch.bfloat16):
        model.loss(*tensors([random_case(rng, turns=4) for _ in range(8)])).backward()
    assert all(p.grad.isfinite().all() for p in model.parameters())


def test_seq2seq_reads_the_words_end_to_end_and_nothing_of_who_spoke():
    model = made("seq2seq")
    parted = surprise(model, [("a", ("b",), [9, 10]), ("c", (), [11])])
    assert parted == pytest.approx(surprise(model, [("b", (), [9, 10, 11])]))
    assert parted != pytest.approx(surprise(model, [("b", (), [11, 10, 9])]))


def test_vhred_keeps_utterances_apart_and_phases_in_its_divergence():
    model = made("vhred")
    parted = [("a", ("b",), [9, 10]), ("c", (), [11])]
    assert surprise(model, parted) == surprise(model, parted, "c", "a")
    assert surprise(model, parted) != pytest.approx(surprise(model, [("a", (), [9, 10, 11])]))
    losses = []
    for step in (-1, 499, 5000):
        model.steps_taken.fill_(step)
        torch.manual_seed(1)
        losses.append(model.loss(*tensors([(parted, "a", "b", REPLY)])).item())
    assert losses[0] < losses[1] == pytest.approx((losses[0] + losses[2]) / 2)


def test_the_persona_model_tells_apart_those_it_knows_and_no_strangers():
    model = made("persona")
    model.introduce({70, 50})
    torch.nn.init.normal_(model.personas.weight[1:])
    scene = scene_of([Turn("b", (), "")], [[9]], "a", "b")
    pairs = [(0, 0), (10, 99), (60, 0), (50, 70), (70, 50), (50, 99)]
    batch = batch_of([replace(scene, people=pair) for pair in pairs], CPU)
    scores = model(batch, padded([REPLY] * len(pairs), CPU)).sum(dim=1).round(decimals=4).tolist()
    assert len(set(scores[:3])) == 1 and len(set(scores[2:])) == 4


@pytest.mark.parametrize("attention", [False, True])
def test_the_three_way_network_agrees_with_its_papers_description(attention):
    model = made("three-way", layers=1, attention=attention, speakers=False)
    word, states = model.embedding.weight, [torch.zeros(8)]
    for said in (9, 10, 11):
        states.append(cell(model.encoder, states[-1], word[said], "_l0"))
    s, expected = model.bridge(states[-1]).tanh(), 0
    for previous, wanted in zip([START, *REPLY], REPLY, strict=False):
        context = torch.zeros(0)
        if attention:
            energies = [model.energy((model.query(s) + model.key(h)).tanh()) for h in states[1:]]
            context = torch.cat(energies).softmax(dim=0) @ torch.stack(states[1:])
        s = cell(model.decoder, s, torch.cat([word[previous], context]), "_l0")
        scores = model.output(model.readout(torch.cat([word[previous], s, context])))
        expected -= scores.log_softmax(dim=0)[wanted].item()
    turns = [("c", (), [20, 21]), ("a", (), [9, 10]), ("b", (), [11])]
    assert surprise(model, turns) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("told", [False, True])
def test_who_spoke_matters_to_the_three_way_network_only_when_it_is_told(told):
    model, turns = made("three-way", speakers=told), [("a", (), [9, 10]), ("b", (), [11])]
    assert (surprise(model, turns) != surprise(model, turns, "b", "a")) == told
    assert model(batch_of([BLANK], CPU), padded([REPLY], CPU)).isfinite().all()
