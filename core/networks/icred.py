"""ICRED, from Liu et al., "Incorporating Interlocutor-Aware Context into Response Generation
on Multi-Party Chatbots" (2019). Numbers in comments are the paper's equations.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from core.networks.batches import ContextBatch, packed
from core.networks.conditioned import ConditionedDecoder, Conditions, WordReader
from core.networks.interaction import SpeakerInteraction
from core.networks.responder import bias_for, per_word
from core.networks.roles import Role
from core.networks.shapes import IcredShape, Memory, Sizes


class ContextReader(WordReader):
    """ICRED up to its decoder: the utterance encoder and the speaker-interaction layer."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.interaction = SpeakerInteraction(sizes.utterance_size, sizes.interlocutor_size)

    def encode(self, batch: ContextBatch) -> tuple[Tensor, Tensor]:
        """Each word in its context, and [A_res, A_tgt]: [batch, 2, interlocutor_size]."""
        in_context, utterances = self.read_words(batch.words)
        heard = self.dropout(utterances)[batch.turns]
        return in_context, self.interaction(heard, batch.roles[..., :2])  # (1) to (3)


class Icred(ConditionedDecoder, ContextReader):
    def __init__(self, shape: IcredShape) -> None:
        self._vectors = [0] * shape.speaker_vector + [1] * shape.addressee_vector
        self._memory = Memory(shape.memory)
        fixed_size = len(self._vectors) * shape.interlocutor_size
        super().__init__(shape, fixed_size, has_memory=self._memory is not Memory.NONE)

    def read(self, batch: ContextBatch) -> Conditions:
        return self._conditions_for(batch, *self.encode(batch), batch.roles)

    def _conditions_for(
        self, batch: ContextBatch, in_context: Tensor, pair: Tensor, roles: Tensor
    ) -> Conditions:
        """The first two columns of `roles` are those of the two people in `pair`."""
        fixed = pair[:, self._vectors].flatten(1)
        if self._memory is Memory.NONE:
            return self.conditions(fixed)
        turns = {
            Memory.ADDRESSEE: _last(roles[..., 1] == Role.SPEAKER),
            Memory.SPEAKER: _last(roles[..., 0] == Role.SPEAKER),
            Memory.LATEST: _last(batch.said),
            Memory.ALL: batch.said,
        }[self._memory]
        places, present = packed(batch, turns)
        words = in_context.flatten(0, 1).index_select(0, places.flatten())
        return self.conditions(fixed, memory=(words.view(*places.shape, -1), present))


class JointIcred(Icred):
    """ICRED that also predicts who speaks next, and to whom (section 4.10).

    It learns to reply as the pair that it predicts. `read` takes the pair as given, since the
    bot knows whom it answers.
    """

    def __init__(self, shape: IcredShape) -> None:
        super().__init__(shape)
        summary = shape.interlocutor_size + shape.utterance_size
        self.next_pair = nn.Linear(summary, 2 * shape.interlocutor_size, bias=False)

    def predict(self, batch: ContextBatch) -> Tensor:
        """The columns of `batch.roles` that it takes for speaker and addressee: [batch, 2]."""
        return _likeliest_pair(self._rank(batch)[0])

    def losses(self, batch: ContextBatch, replies: Tensor) -> Tensor:
        scores, in_context, matrix = self._rank(batch)
        chosen = _likeliest_pair(scores)
        reading = self._conditions_for(
            batch,
            in_context,
            matrix.take_along_dim(chosen[..., None], dim=1),
            batch.roles.take_along_dim(chosen[:, None], dim=2),
        )
        true = torch.arange(2, device=self.device).expand_as(chosen)
        mistaken = cross_entropy(scores.transpose(1, 2).float(), true, reduction="none")
        # A speaker who is new to the context is no candidate, and cannot be predicted.
        mistaken = (mistaken * _have_spoken(batch)[:, :2]).sum(dim=1)
        return per_word(self.surprise(reading, replies).sum(dim=1), replies) + mistaken

    def _rank(self, batch: ContextBatch) -> tuple[Tensor, Tensor, Tensor]:
        """Equation 9 before its softmax, [batch, 2, people]; the words in context; and A."""
        in_context, utterances = self.read_words(batch.words)
        heard = self.dropout(utterances)[batch.turns]
        matrix = self.interaction(heard, batch.roles)
        candidates = _have_spoken(batch)
        pooled = matrix.masked_fill(~candidates[..., None], -1).amax(dim=1)  # No state is lower.
        latest = (heard * _last(batch.said)[..., None]).sum(dim=1)
        wanted = self.next_pair(torch.cat([pooled, latest], dim=-1)).view(len(matrix), 2, -1)
        scores = wanted @ matrix.transpose(1, 2)
        return scores + bias_for(candidates, scores)[:, None], in_context, matrix


def _have_spoken(batch: ContextBatch) -> Tensor:
    return (batch.roles == Role.SPEAKER).any(dim=1)


def _likeliest_pair(scores: Tensor) -> Tensor:
    """Nobody addresses themselves, unless nobody else has spoken."""
    speaker = scores[:, 0].argmax(dim=1, keepdim=True)
    addressee = scores[:, 1].scatter(1, speaker, -5e3).argmax(dim=1, keepdim=True)
    return torch.cat([speaker, addressee], dim=1)


def _last(turns: Tensor) -> Tensor:
    """Of the turns that are marked in each row, the last alone."""
    return turns & (turns.cumsum(dim=1) == turns.sum(dim=1, keepdim=True))
