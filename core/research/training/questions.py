"""Fitting the weights that tell a question to the room, and an answer to it."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from core.questions.signals import Said
from core.questions.tracking import Question
from core.research.evaluation.unanswered import Stretch
from core.research.training.character_model import minimise
from core.search.results import Signals

_NEVER: Signals = {"bias": -9.0}
_DECAY = 0.5

_Rows = list[tuple[Signals, bool]]


def question_weights(stretches: Sequence[Stretch]) -> dict[str, Signals]:
    """What is taken for a question changes the signals of later lines, so it takes two rounds."""
    weights = {"asking": _NEVER, "answering": _NEVER}
    for _ in range(2):
        weights["asking"] = _fitted(_observed(stretches, weights)[0])
    return weights | {"answering": _fitted(_observed(stretches, weights)[1])}


def _observed(stretches: Sequence[Stretch], weights: Mapping[str, Signals]) -> tuple[_Rows, _Rows]:
    asking: _Rows = []
    answering: _Rows = []

    def note(line: Said, question: Question | None, signals: Signals) -> None:
        place = int(line.id)
        if question is None:
            if place in stretch.span:
                asking.append((signals, stretch.label_of([line.id]) is not None))
            return
        label = stretch.label_of(question.parts)
        # Only the first few answers are labelled, so a later line may well be one.
        if label and (place in label.answers or place < min(label.answers, default=place + 1)):
            answering.append((signals, place in label.answers))

    for stretch in stretches:
        stretch.tracked(weights, note)
    return asking, answering


def _fitted(rows: _Rows) -> Signals:
    names = list(rows[0][0])
    values = torch.tensor([[float(signals[name]) for name in names] for signals, _ in rows])
    right = torch.tensor([float(is_right) for _, is_right in rows])
    weights = torch.zeros(len(names), requires_grad=True)

    def loss() -> Tensor:
        weights.grad = None
        total = binary_cross_entropy_with_logits(values @ weights, right, reduction="sum")
        total = total + _DECAY * weights.square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    minimise(loss, [weights], steps=500)
    return {str(name): round(w, 3) for name, w in zip(names, weights.tolist(), strict=True)}
