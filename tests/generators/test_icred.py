import random
from itertools import pairwise

import pytest
import torch

from core.networks.decoding import beam_search, sample
from core.networks.icred import Icred, JointIcred
from core.networks.interaction import SpeakerInteraction
from core.networks.roles import Role, roles_in
from core.networks.shapes import IcredShape, Memory
from core.text.vocabulary import END, LINK, NAME, PAD, START, UNKNOWN
from tests.support import literal_icred
from tests.support.cases import random_case, tensors


@pytest.fixture
def model():
    torch.manual_seed(0)
    return Icred(IcredShape(30, 8, 12, 10, 14)).eval()


@pytest.mark.parametrize(
    "variant",
    [*({"memory": m} for m in Memory), {"speaker_vector": False}, {"addressee_vector": False}],
)
def test_a_batch_agrees_with_the_equations_taken_one_at_a_time(variant):
    torch.manual_seed(0)
    model, rng = Icred(IcredShape(30, 8, 12, 10, 14, **variant)).eval(), random.Random(0)
    cases = [random_case(rng) for _ in range(25)]
    surprise = model(*tensors(cases))
    for row, case in zip(surprise, cases, strict=True):
        expected = -literal_icred.log_chances(model, *case)
        torch.testing.assert_close(row[: len(expected)], expected, atol=1e-5, rtol=1e-5)
        assert not row[len(expected) :].any()


def test_the_loss_and_its_gradients_are_those_of_equation_8(model):
    rng = random.Random(1)
    cases = [random_case(rng, turns=5) for _ in range(6)]
    parameters = list(model.parameters())
    literal = -torch.stack([literal_icred.log_chances(model, *c).mean() for c in cases]).mean()
    literal = literal + 1e-2 * sum((p**2).sum() / 2 for p in parameters)
    batched = model.loss(*tensors(cases), l2=1e-2)
    torch.testing.assert_close(batched, literal)
    gradients = (torch.autograd.grad(loss, parameters) for loss in (batched, literal))
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-4)


def test_the_joint_loss_adds_equation_9_to_a_reply_by_the_predicted_pair():
    torch.manual_seed(0)
    model, rng = JointIcred(IcredShape(30, 8, 12, 10, 14, joint=True)).eval(), random.Random(2)
    cases = [random_case(rng, turns=rng.randint(3, 6)) for _ in range(20)]
    cases = [case for case in cases if len({who for who, _, _ in case[0]}) > 1]
    for loss, (context, *true, reply) in zip(model.losses(*tensors(cases)), cases, strict=True):
        speakers, addressees = literal_icred.next_pair(model, context)
        speaker = max(speakers, key=speakers.get)
        addressee = max(addressees.keys() - {speaker}, key=addressees.get)
        expected = -literal_icred.log_chances(model, context, speaker, addressee, reply).mean()
        torch.testing.assert_close(
            loss, expected - speakers.get(true[0], 0) - addressees.get(true[1], 0)
        )


def test_the_interaction_layer_takes_any_number_of_people():
    torch.manual_seed(0)
    layer, utterances = SpeakerInteraction(4, 6), torch.randn(3, 4)
    people = [str(n) for n in range(200)]
    turns = [("0", ("1", "2")), ("199", ()), ("1", ("0",))]
    roles = torch.tensor([[*roles_in(*turn, people), Role.PADDING] for turn in turns])
    matrix = layer(utterances[None], roles[None])[0]
    heard = [(*turn, h) for turn, h in zip(turns, utterances, strict=True)]
    expected = literal_icred.interlocutors(layer, people, heard)
    torch.testing.assert_close(matrix[:-1], torch.stack(list(expected.values())))
    assert not matrix[-1].any()


def draft_with(method, model, cases, seeds=None):
    with torch.no_grad():
        reading = model.read(tensors(cases, model.device)[0])
    if method == "beam":
        return beam_search(model, reading, 4)
    return sample(model, reading, 4, seeds or range(len(cases)), 1.0, 0.95)


@pytest.mark.parametrize("method", ["beam", "sample"])
def test_drafts_hold_no_special_token_and_no_loop_however_likely(model, method):
    with torch.no_grad():
        model.word_bias[[UNKNOWN, NAME, LINK, 7, 8]] = 8.0
    for drafts in draft_with(method, model, [random_case(random.Random(n)) for n in range(5)]):
        for draft in drafts:
            pairs = list(pairwise(draft.pieces))
            assert not {PAD, START, END, UNKNOWN, NAME, LINK} & set(draft.pieces)
            assert len(set(pairs)) == len(pairs) and all(a != b for a, b in pairs)


@pytest.mark.parametrize("method", ["beam", "sample"])
def test_a_drafts_score_is_its_chance_under_the_model_whatever_the_batch(model, method):
    with torch.no_grad():
        model.word_bias[END] = 2.0
    cases = [random_case(random.Random(n), turns=3) for n in range(3)]
    together = draft_with(method, model, cases, [5, 6, 7])[1]
    alone = draft_with(method, model, cases[1:2], [6])[0]
    assert [draft.pieces for draft in together] == [draft.pieces for draft in alone]
    for draft in together:
        reply = draft.pieces + [END] * draft.complete
        expected = literal_icred.log_chances(model, *cases[1][:3], reply).sum().item()
        assert draft.log_chance == pytest.approx(expected, abs=1e-3)


def test_the_network_trains_in_mixed_precision(model):
    batch = tensors([random_case(random.Random(n), turns=4) for n in range(8)])
    with torch.autocast("cpu", torch.bfloat16):
        loss = model.loss(*batch)
    loss.backward()
    assert loss.item() == pytest.approx(model.loss(*batch).item(), rel=0.02)
    assert all(p.grad.isfinite().all() for p in model.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_agrees_with_the_cpu(model):
    cases = [random_case(random.Random(n)) for n in range(20)]
    on_cpu = model(*tensors(cases))
    on_gpu = model.cuda()(*tensors(cases, model.device))
    torch.testing.assert_close(on_gpu.cpu(), on_cpu, atol=1e-2, rtol=1e-2)
    assert all(len(drafts) == 4 for drafts in draft_with("sample", model, cases))
