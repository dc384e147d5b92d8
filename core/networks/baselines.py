"""The three systems that ICRED is compared with (its section 4.4), made of its own layers."""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import softplus

from core.networks.batches import ContextBatch, joined
from core.networks.conditioned import ConditionedDecoder, Conditions
from core.networks.responder import per_word
from core.networks.shapes import PersonaShape, Sizes
from core.text.vocabulary import UNKNOWN

_ANNEALING_STEPS = 1000
_WORDS_HIDDEN = 0.25


class Seq2Seq(ConditionedDecoder):
    """Sutskever et al. (2014): all the utterances end to end give the decoder's first state."""

    def __init__(self, sizes: Sizes, fixed_size: int = 0) -> None:
        super().__init__(sizes, fixed_size)
        self.bridge = nn.Linear(sizes.utterance_size, sizes.decoder_size)

    def read(self, batch: ContextBatch) -> Conditions:
        _, context = self.read_words(joined(batch, batch.said)[0])
        return self.conditions(self.fixed(batch), self.bridge(self.dropout(context)).tanh())

    def fixed(self, batch: ContextBatch) -> Tensor:
        return self.word_bias.new_zeros(len(batch.turns), 0)


class Persona(Seq2Seq):
    """The speaker-addressee model of Li et al. (2016): a lasting vector for each person.

    Anybody who was not in the training data, as every member of a server, has the vector zero.
    """

    known: Tensor

    def __init__(self, shape: PersonaShape) -> None:
        size = shape.interlocutor_size
        super().__init__(shape, size)
        self.register_buffer("known", torch.zeros(shape.people + 1, dtype=torch.long))
        self.personas = nn.Embedding(shape.people + 1, size, padding_idx=0)
        self.relation = nn.Linear(2 * size, size, bias=False)
        nn.init.zeros_(self.personas.weight)

    def introduce(self, people: Collection[int]) -> None:
        self.known[1:] = torch.tensor(sorted(people), dtype=torch.long)

    def fixed(self, batch: ContextBatch) -> Tensor:
        rows = torch.searchsorted(self.known, batch.people).clamp(max=len(self.known) - 1)
        pair = self.personas(rows * (self.known[rows] == batch.people))
        relation: Tensor = self.relation(pair.flatten(1)).tanh()
        return relation


class Vhred(ConditionedDecoder):
    """Serban et al. (2017): a GRU over the utterances, and a latent variable for the reply.

    It is trained on the variational bound, with that paper's two aids: the KL term is phased in,
    and a quarter of the decoder's input words are hidden. `read` takes the prior's mean, so that
    scores and replies do not vary from call to call.
    """

    steps_taken: Tensor

    def __init__(self, sizes: Sizes) -> None:
        size = sizes.interlocutor_size
        super().__init__(sizes, 2 * size)
        self.dialogue = nn.GRU(sizes.utterance_size, size, batch_first=True)
        self.prior = _Gaussian(size, size)
        self.posterior = _Gaussian(size + sizes.utterance_size, size)
        self.register_buffer("steps_taken", torch.tensor(0))

    def read(self, batch: ContextBatch) -> Conditions:
        context = self._context(batch)
        return self.conditions(torch.cat([context, self.prior(context).mean], dim=-1))

    def losses(self, batch: ContextBatch, replies: Tensor) -> Tensor:
        context = self._context(batch)
        posterior = self.posterior(torch.cat([context, self.read_words(replies)[1]], dim=-1))
        divergence = kl_divergence(posterior, self.prior(context)).sum(dim=1)
        reading = self.conditions(torch.cat([context, posterior.rsample()], dim=-1))
        hidden = torch.rand(replies.shape, device=self.device) < _WORDS_HIDDEN
        surprise = self.surprise(reading, replies, replies.masked_fill(hidden, UNKNOWN))
        self.steps_taken += 1
        weight = (self.steps_taken / _ANNEALING_STEPS).clamp(max=1)
        return per_word(surprise.sum(dim=1) + weight * divergence, replies)

    def _context(self, batch: ContextBatch) -> Tensor:
        _, utterances = self.read_words(batch.words)
        states, _ = self.dialogue(self.dropout(utterances)[batch.turns])
        count = batch.said.sum(dim=1)[:, None, None]
        last: Tensor = states.take_along_dim((count - 1).clamp(min=0), dim=1) * (count > 0)
        return last[:, 0]


class _Gaussian(nn.Module):
    def __init__(self, given: int, size: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Linear(given, size), nn.Tanh(), nn.Linear(size, size), nn.Tanh()
        )
        self.moments = nn.Linear(size, 2 * size)

    def forward(self, given: Tensor) -> Normal:
        mean, spread = self.moments(self.hidden(given)).chunk(2, dim=-1)
        return Normal(mean, (0.1 * softplus(spread) + 1e-4).sqrt(), validate_args=False)
