"""ICRED, from Liu et al., "Incorporating Interlocutor-Aware Context into Response Generation
on Multi-Party Chatbots" (2019). Numbers in comments are the paper's equations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, pad

from core.networks.batches import ContextBatch
from core.networks.encoder import UtteranceEncoder
from core.networks.interaction import SpeakerInteraction
from core.text.vocabulary import PAD, START


@dataclass(frozen=True)
class IcredShape:
    vocabulary_size: int
    word_size: int
    utterance_size: int
    interlocutor_size: int
    decoder_size: int
    dropout: float = 0.0


class Reading(NamedTuple):
    """All that the decoder knows of a context. It stays the same for every word of the reply."""

    memory: Tensor
    """M_tgt: [batch, length, utterance_size]; zero where there is no word."""
    memory_bias: Tensor
    """[batch, length]: 0 at a word of the memory, and very negative elsewhere."""
    gates: Tensor
    """What [A_res, A_tgt] adds to the decoder's gates: [batch, 3 * decoder_size]."""
    readout: Tensor
    """What [A_res, A_tgt] adds to the output layer: [batch, word_size]."""

    def repeated(self, times: int) -> "Reading":
        return Reading(*(part.repeat_interleave(times, dim=0) for part in self))


class ContextReader(nn.Module):
    """ICRED up to its decoder: the utterance encoder and the speaker-interaction layer."""

    def __init__(self, shape: IcredShape) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Embedding(shape.vocabulary_size, shape.word_size)
        self.encoder = UtteranceEncoder(shape.word_size, shape.utterance_size)
        self.interaction = SpeakerInteraction(shape.utterance_size, shape.interlocutor_size)
        self.dropout = nn.Dropout(shape.dropout)

    def embed(self, words: Tensor) -> Tensor:
        """The vectors serve the output layer too, where they must be short; inputs are scaled."""
        vectors: Tensor = self.embedding(words) * self.shape.word_size**0.5 / 2
        return vectors

    def encode(self, batch: ContextBatch) -> tuple[Tensor, Tensor]:
        """Each word in its context, and [A_res, A_tgt]: [batch, 2, interlocutor_size]."""
        lengths = (batch.words != PAD).sum(dim=1)
        in_context, utterances = self.encoder(self.embed(batch.words), lengths)
        pair = self.interaction(self.dropout(utterances)[batch.turns], batch.roles)  # (1) to (3)
        return in_context, pair


class Icred(ContextReader):
    """The decoder GRU's input matrix is held in three blocks, one for each part of its input
    in equation 7, so that only the part that changes is multiplied at each word.
    """

    def __init__(self, shape: IcredShape) -> None:
        super().__init__(shape)
        word, utterance, state = shape.word_size, shape.utterance_size, shape.decoder_size
        pair = 2 * shape.interlocutor_size
        self.attention = nn.Linear(state, utterance, bias=False)
        self.gates_from_memory = nn.Linear(utterance, 3 * state, bias=False)
        self.gates_from_pair = nn.Linear(pair, 3 * state, bias=False)
        self.gates_from_word = nn.Linear(word, 3 * state)
        self.gates_from_state = nn.Linear(state, 3 * state)
        self.readout_from_pair = nn.Linear(pair, word, bias=False)
        self.readout = nn.Linear(word + utterance + state, word)
        self.word_bias = nn.Parameter(torch.zeros(shape.vocabulary_size))
        nn.init.normal_(self.embedding.weight, std=word**-0.5)

    @property
    def device(self) -> torch.device:
        return self.word_bias.device

    def read(self, batch: ContextBatch) -> Reading:
        present = batch.words != PAD
        in_context, pair = self.encode(batch)
        pair = self.dropout(pair.flatten(1))
        in_memory = present[batch.memory] & (batch.memory >= 0)[:, None]
        return Reading(
            memory=in_context.index_select(0, batch.memory.clamp(min=0)) * in_memory[..., None],
            memory_bias=(~in_memory).to(in_context.dtype) * -1e4,
            gates=self.gates_from_pair(pair),
            readout=self.readout_from_pair(pair),
        )

    def initial_state(self, reading: Reading) -> Tensor:
        return self.word_bias.new_zeros(len(reading.memory), self.shape.decoder_size)

    def decode(self, reading: Reading, previous: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Run the decoder over `previous`, the words r_{j-1}: [batch, steps].

        Returns a vector for each step, for `scores`, and the last state.
        """
        words = self.dropout(self.embed(previous))
        steps = []
        for known in (self.gates_from_word(words) + reading.gates[:, None]).unbind(1):
            strength = (reading.memory * self.attention(state)[:, None]).sum(dim=-1)
            weights = (strength + reading.memory_bias).softmax(dim=-1)  # (5)
            attended = (weights[..., None] * reading.memory).sum(dim=1)  # (4)
            state = self._gru(known + self.gates_from_memory(attended), state)  # (7)
            steps.append(torch.cat([attended, state], dim=-1))
        seen = torch.cat([words, self.dropout(torch.stack(steps, dim=1))], dim=-1)
        return self.readout(seen) + reading.readout[:, None], state

    def scores(self, vectors: Tensor) -> Tensor:
        """Equation 6 before its softmax: similarity to each word's embedding."""
        return linear(vectors, self.embedding.weight, self.word_bias)

    def forward(self, batch: ContextBatch, replies: Tensor) -> Tensor:
        """Return -log p of each word of the replies, [batch, length], and 0 at padding."""
        return self.surprise(self.read(batch), replies)

    def surprise(self, reading: Reading, replies: Tensor) -> Tensor:
        previous = pad(replies[:, :-1], (1, 0), value=START)
        vectors, _ = self.decode(reading, previous, self.initial_state(reading))
        scores = self.scores(vectors.flatten(0, 1)).float()
        surprise = cross_entropy(scores, replies.flatten(), ignore_index=PAD, reduction="none")
        return surprise.view_as(replies)

    def loss(self, batch: ContextBatch, replies: Tensor, l2: float = 0.0) -> Tensor:
        """Equation 8, averaged over the batch."""
        surprise: Tensor = self(batch, replies)
        loss = (surprise.sum(dim=1) / (replies != PAD).sum(dim=1)).mean()
        if l2:
            loss = loss + l2 * sum(p.square().sum() for p in self.parameters()) / 2
        return loss

    def _gru(self, inputs: Tensor, state: Tensor) -> Tensor:
        size = self.shape.decoder_size
        input_gates, input_new = inputs.split(2 * size, dim=-1)  # type: ignore[no-untyped-call]
        state_gates, state_new = self.gates_from_state(state).split(2 * size, dim=-1)
        reset, keep = (input_gates + state_gates).sigmoid().chunk(2, dim=-1)
        new = (input_new + reset * state_new).tanh()
        return torch.lerp(new.to(state.dtype), state, keep.to(state.dtype))
