"""Fitting the character model to the training lines, and its blend with the encoder to dev."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from core.listening.character_model import BUCKETS, CharacterModel, log_odds, runs_in, shares_of
from core.listening.line_encoder import LineEncoder
from core.listening.lines import PURPOSES
from core.listening.names import MaskedText
from core.research.corpus.labelled import LabelledLine
from core.research.training.line_encoder import labels_of

_DECAY, _STEPS, _LEAST_USES = 0.05, 100, 2
_EVEN_BLEND, _BLEND_DECAY = 0.5, 20.0
"""A rare purpose has few dev lines, so its blend is held near to an even one."""


def character_model(
    train: Sequence[LabelledLine], dev: Sequence[LabelledLine], encoder: LineEncoder
) -> CharacterModel:
    runs = [runs_in(line.text) for line in train]
    uses = np.bincount(np.concatenate(runs), minlength=BUCKETS)
    rarities = ((np.log(len(train) / (uses + 1)) + 1) * (uses >= _LEAST_USES)).astype(np.float16)
    weights, bias = _regression(sparse_rows(runs, rarities), *labels_of(train))

    own = sparse_rows([runs_in(line.text) for line in dev], rarities) @ weights + bias
    traits = np.array([encoder.read(MaskedText(line.text)).traits for line in dev])
    encoders = torch.from_numpy(log_odds(traits[:, -len(PURPOSES) :]))
    of_encoder, of_own, shift = _blend(encoders, own, *labels_of(dev))

    scales = weights.abs().amax(dim=0).clamp(min=1e-6) / 127
    blend = torch.stack([of_encoder, of_own * scales, shift + of_own * bias])
    rounded = (weights / scales).round().to(torch.int8)
    return CharacterModel(rounded.numpy(), rarities, blend.numpy())


def sparse_rows(runs: Sequence[NDArray[np.int64]], rarities: NDArray[np.float16]) -> Tensor:
    """[lines, buckets], sparse."""
    starts = np.cumsum([0, *map(len, runs)])
    shares = np.concatenate([shares_of(rarities[each]) for each in runs])
    rows, columns, values = map(torch.from_numpy, (starts, np.concatenate(runs), shares))
    with warnings.catch_warnings(action="ignore"):  # torch calls its sparse tensors a beta.
        return torch.sparse_csr_tensor(rows, columns, values, size=(len(runs), len(rarities)))


def _regression(lines: Tensor, right: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """Logistic, with the gradient written out: autograd would transpose the lines at each step."""
    turned = lines.t().to_sparse_csr()
    weights, bias = torch.zeros(BUCKETS, right.shape[1]), torch.full([right.shape[1]], -3.0)

    def loss() -> Tensor:
        logits = lines @ weights + bias
        errors = known * (logits.sigmoid() - right)
        weights.grad, bias.grad = turned @ errors + _DECAY * weights, errors.sum(dim=0)
        return _surprise(logits, right, known) + _DECAY / 2 * weights.square().sum()

    minimise(loss, [weights, bias])
    return weights, bias


def _blend(encoders: Tensor, own: Tensor, right: Tensor, known: Tensor) -> Tensor:
    even = torch.tensor([_EVEN_BLEND, _EVEN_BLEND, 0.0])[:, None].repeat(1, right.shape[1])
    blend = even.clone().requires_grad_()

    def loss() -> Tensor:
        blend.grad = None
        total = _surprise(blend[0] * encoders + blend[1] * own + blend[2], right, known)
        total = total + _BLEND_DECAY * (blend - even)[:2].square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    minimise(loss, [blend])
    return blend.detach()


def _surprise(logits: Tensor, right: Tensor, known: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, right, known, reduction="sum")


def minimise(loss: Callable[[], Tensor], parameters: list[Tensor], steps: int = _STEPS) -> None:
    optimiser = torch.optim.LBFGS(
        parameters, max_iter=steps, history_size=10, line_search_fn="strong_wolfe"
    )
    optimiser.step(loss)  # type: ignore[no-untyped-call]
