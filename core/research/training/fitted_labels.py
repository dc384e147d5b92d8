"""Fitting the weights that read a local model's choice of label from its state."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import reduce

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from core.answering.sorting import KINDS_BY_LABEL, sorting_step
from core.generators.instruct import InstructGenerator, common_start
from core.networks.continuing import cache_after, cache_name
from core.prompts.steps import Step
from core.research.evaluation.reminders import hash_of
from core.research.training.character_model import minimise
from core.research.training.request_kinds import is_held_out, written_examples

Example = tuple[Step, int]
"""With the place of its right choice."""

_TOKENS_AT_ONCE, _DECAY = 320, 20.0
_REQUESTS = {
    "reminder": 450,
    "note": 350,
    "recap": 400,
    "members": 1100,
    "software": 400,
    "knowledge": 800,
    "you": 200,
    "errand": 300,
    "follow": 150,
    "thanks": 200,
}


def sorting_examples() -> Iterator[Example]:
    written = sorted(dict(written_examples()).items(), key=lambda example: hash_of(example[0]))
    for place, (label, kinds) in enumerate(KINDS_BY_LABEL.items()):
        texts = [text for text, kind in written if kind in kinds and not is_held_out((text, kind))]
        yield from ((sorting_step(text), place) for text in texts[: _REQUESTS[label]])


def fitted(states: Tensor, right: Tensor) -> Tensor:
    """Multinomial logistic regression. A row for each choice, whose last number is its bias."""
    mean, spread = states.mean(dim=0), states.std(dim=0)
    even, wanted = (states - mean) / spread, one_hot(right).float()
    weights, bias = torch.zeros(even.shape[1], wanted.shape[1]), torch.zeros(wanted.shape[1])

    def loss() -> Tensor:
        logits = even @ weights + bias
        errors = logits.softmax(dim=1) - wanted
        weights.grad, bias.grad = even.t() @ errors + _DECAY * weights, errors.sum(dim=0)
        return _DECAY / 2 * weights.square().sum() - (logits.log_softmax(dim=1) * wanted).sum()

    minimise(loss, [weights, bias], steps=200)
    rows = weights.t() / spread
    return torch.cat([rows, (bias - rows @ mean)[:, None]], dim=1)


@torch.inference_mode()
def states_after(generator: InstructGenerator, steps: Sequence[Step]) -> Iterator[Tensor]:
    """The steps share an opening. Several follow it in one row, each hidden from the others."""
    model, device = generator.model, generator.device
    prompts = [generator.tokens_of(step.chat(step.text), step.start) for step in steps]
    shared = reduce(common_start, prompts)
    opening = cache_after(model, torch.tensor(shared, device=device))
    every_rest = (torch.tensor(prompt[len(shared) :]) for prompt in prompts)
    for rests in _packed(every_rest):
        sizes = torch.tensor([len(rest) for rest in rests])
        owners = torch.arange(len(rests)).repeat_interleave(sizes)
        sees = (owners[:, None] == owners).tril()
        sees = torch.cat([sees.new_ones(len(sees), len(shared)), sees], dim=1)
        places = torch.cat([len(shared) + torch.arange(len(rest)) for rest in rests])
        read = model.get_decoder()(
            torch.cat(rests)[None].to(device),
            attention_mask=sees[None, None].to(device),
            position_ids=places[None].to(device),
            **{cache_name(model): deepcopy(opening)},
        )
        yield from read.last_hidden_state[0, sizes.cumsum(0) - 1].float().cpu()


def _packed(rests: Iterable[Tensor]) -> Iterator[list[Tensor]]:
    row: list[Tensor] = []
    for rest in rests:
        if row and sum(map(len, row)) + len(rest) > _TOKENS_AT_ONCE:
            yield row
            row = []
        row.append(rest)
    yield row
