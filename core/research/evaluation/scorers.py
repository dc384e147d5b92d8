"""Each trained network as the evaluations ask it: how surprising is this reply, in this context?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import torch
from torch import Tensor

from core.networks.batches import batch_of, padded
from core.networks.responder import Responder
from core.research.corpus.encoding import encode_examples
from core.research.corpus.examples import Example
from core.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from core.networks.icred_lm import IcredLm


class Scorer(Protocol):
    def surprises(self, cases: Sequence[Example], replies: Sequence[Sequence[Example]]) -> Tensor:
        """-log p of others' replies in each case's context: [cases, replies to each]."""

    def length(self, example: Example) -> int:
        """The number of tokens that its reply is scored over."""


class IcredScorer:
    def __init__(self, model: Responder[Any], vocabulary: Vocabulary) -> None:
        self._model, self._vocabulary = model, vocabulary

    @torch.inference_mode()
    def surprises(self, cases: Sequence[Example], replies: Sequence[Sequence[Example]]) -> Tensor:
        model, vocabulary = self._model, self._vocabulary
        scenes = [scene for scene, _ in encode_examples(cases, vocabulary)]
        pieces = [reply for row in replies for _, reply in encode_examples(row, vocabulary)]
        reading = model.read(batch_of(scenes, model.device)).repeated(len(replies[0]))
        return model.surprise(reading, padded(pieces, model.device)).sum(dim=1).view(len(cases), -1)

    def length(self, example: Example) -> int:
        return len(encode_examples([example], self._vocabulary)[0][1])


class IcredLmScorer:
    def __init__(self, model: "IcredLm") -> None:
        self._model = model

    @torch.inference_mode()
    def surprises(self, cases: Sequence[Example], replies: Sequence[Sequence[Example]]) -> Tensor:
        model = self._model
        cues = [model.cue(case.context, case.speaker, case.addressee) for case in cases]
        tokens = [[model.reply_tokens(e.reply, e.cut) for e in row] for row in replies]
        surprises: Tensor = model(cues, tokens)
        return surprises

    def length(self, example: Example) -> int:
        return len(self._model.reply_tokens(example.reply, example.cut))
