"""The network of Li, Liu, Wang and Xu, "Creating a Chatbot for Three-Way Conversations":
a GRU Seq2Seq that reads the last two utterances, with or without Bahdanau attention.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from core.networks.batches import ContextBatch, joined
from core.networks.responder import Reading, Responder, bias_for
from core.networks.roles import Role
from core.networks.shapes import ThreeWayShape
from core.text.vocabulary import PAD

TURNS = 2
LONGEST_INPUT = 45


@dataclass(frozen=True)
class Keyed(Reading):
    keys: Tensor
    """The memory's share of the alignment model, which is the same at every word."""


class ThreeWay(Responder[Keyed]):
    """A state is [batch, layers, size]."""

    def __init__(self, shape: ThreeWayShape) -> None:
        super().__init__()
        self.shape = shape
        self._attends, self._marks_speakers = shape.attention, shape.speakers
        size, layers = shape.word_size, shape.layers
        between = shape.dropout if layers > 1 else 0.0
        self.embedding = nn.Embedding(shape.vocabulary_size, size)
        self.encoder = nn.GRU(size, size, layers, batch_first=True, dropout=between)
        self.bridge = nn.Linear(size, size)
        inputs = size * (1 + shape.attention)
        self.decoder = nn.GRU(inputs, size, layers, batch_first=True, dropout=between)
        if shape.attention:
            self.key = nn.Linear(size, size, bias=False)
            self.query = nn.Linear(size, size, bias=False)
            self.energy = nn.Linear(size, 1, bias=False)
        self.dropout = nn.Dropout(shape.dropout)
        self.readout = nn.Linear(inputs + size, size, bias=False)
        self.output = nn.Linear(size, shape.vocabulary_size, bias=False)
        self.word_bias = nn.Parameter(torch.zeros(shape.vocabulary_size))
        if shape.speakers:  # Made last, so that the other layers start alike with and without.
            self.speakers = nn.Embedding(3, size)

    def read(self, batch: ContextBatch) -> Keyed:
        recent = batch.said & (batch.said.cumsum(dim=1) > batch.said.sum(1, keepdim=True) - TURNS)
        words, turns = (part[:, :LONGEST_INPUT] for part in joined(batch, recent))
        vectors = self.embedding(words)
        if self._marks_speakers:  # 1 for the one who will reply, 2 for the addressee, else 0.
            spoke = batch.roles[..., :2] == Role.SPEAKER
            vectors = vectors + self.speakers((spoke[..., 0] + 2 * spoke[..., 1]).gather(1, turns))
        present = words != PAD
        memory, last = self._encode(vectors, present.sum(dim=1).clamp(min=1))
        memory = memory * present[..., None]
        return Keyed(
            state=self.bridge(last).tanh(),
            memory=memory,
            memory_bias=bias_for(present, memory),
            keys=self.key(memory) if self._attends else memory[..., :0],
        )

    def decode(self, reading: Keyed, previous: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        words, state = self.embedding(previous), state.transpose(0, 1).contiguous()
        if self._attends:
            steps = []
            for word in words.split(1, dim=1):
                energies = self.energy((self.query(state[-1])[:, None] + reading.keys).tanh())
                weights = (energies[..., 0] + reading.memory_bias).softmax(dim=-1)
                context = weights[:, None] @ reading.memory
                output, state = self.decoder(torch.cat([word, context], dim=-1), state)
                steps.append(torch.cat([output, context], dim=-1))
            outputs = torch.cat(steps, dim=1)
        else:
            outputs, state = self.decoder(words, state)
        seen = self.dropout(torch.cat([words, outputs], dim=-1))
        return self.readout(seen), state.transpose(0, 1)

    def scores(self, vectors: Tensor) -> Tensor:
        return linear(vectors, self.output.weight, self.word_bias)

    def _encode(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The top layer's state at each word, and every layer's at the last word."""
        words = nn.utils.rnn.pack_padded_sequence(
            vectors, lengths.cpu(), batch_first=True, enforce_sorted=False
        )
        states, last = self.encoder(words)
        return nn.utils.rnn.pad_packed_sequence(states, batch_first=True)[0], last.transpose(0, 1)
