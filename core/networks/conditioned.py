"""The layers that ICRED shares with its baselines. Numbers are the ICRED paper's equations."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from core.networks.encoder import UtteranceEncoder
from core.networks.interaction import gru_step
from core.networks.responder import Reading, Responder, bias_for
from core.networks.shapes import Sizes
from core.text.vocabulary import PAD


@dataclass(frozen=True)
class Conditions(Reading):
    gates: Tensor
    """What the fixed vectors add to the decoder's gates: [batch, 3 * decoder_size]."""
    readout: Tensor
    """What they add to the output layer: [batch, word_size]."""


class WordReader(nn.Module):
    """Word vectors, and the utterance encoder over them."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.embedding = nn.Embedding(sizes.vocabulary_size, sizes.word_size)
        self.encoder = UtteranceEncoder(sizes.word_size, sizes.utterance_size)
        self.dropout = nn.Dropout(sizes.dropout)

    def embed(self, words: Tensor) -> Tensor:
        """The vectors serve the output layer too, where they must be short; inputs are scaled."""
        vectors: Tensor = self.embedding(words) * self.sizes.word_size**0.5 / 2
        return vectors

    def read_words(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Each word in its context, and each row of `words` as a whole."""
        lengths = (words != PAD).sum(dim=1).clamp(min=1)
        in_context, wholes = self.encoder(self.embed(words), lengths)
        return in_context, wholes


class ConditionedDecoder(Responder[Conditions], WordReader):
    """A GRU that is given the same vectors at every word, and may attend to a memory.

    Its input matrix is held in three blocks, one for each part of its input in equation 7, so
    that only the part that changes is multiplied at each word.
    """

    def __init__(self, sizes: Sizes, fixed_size: int, has_memory: bool = False) -> None:
        super().__init__(sizes)
        self.shape = sizes
        word, state = sizes.word_size, sizes.decoder_size
        memory = sizes.utterance_size * has_memory
        if has_memory:
            self.attention = nn.Linear(state, memory, bias=False)
            self.gates_from_memory = nn.Linear(memory, 3 * state, bias=False)
        if fixed_size:
            self.gates_from_pair = nn.Linear(fixed_size, 3 * state, bias=False)
            self.readout_from_pair = nn.Linear(fixed_size, word, bias=False)
        self.gates_from_word = nn.Linear(word, 3 * state)
        self.gates_from_state = nn.Linear(state, 3 * state)
        self.readout = nn.Linear(word + memory + state, word)
        self.word_bias = nn.Parameter(torch.zeros(sizes.vocabulary_size))
        nn.init.normal_(self.embedding.weight, std=word**-0.5)

    def conditions(
        self,
        fixed: Tensor,
        state: Tensor | None = None,
        memory: tuple[Tensor, Tensor] | None = None,
    ) -> Conditions:
        """`fixed` is [batch, fixed_size]. `memory` is the words' vectors, and which are real."""
        rows, zeros = len(fixed), self.word_bias.new_zeros
        nothing = zeros(rows, 0, 0), zeros(rows, 0, dtype=torch.bool)
        words, present = memory if memory and memory[1].any() else nothing
        fixed, is_given = self.dropout(fixed), bool(fixed.shape[1])
        return Conditions(
            state=zeros(rows, self.sizes.decoder_size) if state is None else state,
            memory=words * present[..., None],
            memory_bias=bias_for(present, words),
            gates=self.gates_from_pair(fixed) if is_given else zeros(rows, 1),
            readout=self.readout_from_pair(fixed) if is_given else zeros(rows, 1),
        )

    def decode(self, reading: Conditions, previous: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        words = self.dropout(self.embed(previous))
        steps = []
        for known in (self.gates_from_word(words) + reading.gates[:, None]).unbind(1):
            if reading.memory.shape[1]:
                strength = (reading.memory * self.attention(state)[:, None]).sum(dim=-1)
                weights = (strength + reading.memory_bias).softmax(dim=-1)  # (5)
                attended = (weights[..., None] * reading.memory).sum(dim=1)  # (4)
                inputs = known + self.gates_from_memory(attended)
                state = gru_step(inputs, self.gates_from_state(state), state)  # (7)
                steps.append(torch.cat([attended, state], dim=-1))
            else:
                state = gru_step(known, self.gates_from_state(state), state)
                steps.append(state)
        outputs = self.dropout(torch.stack(steps, dim=1))
        unattended = self.readout.in_features - words.shape[-1] - outputs.shape[-1]
        seen = torch.cat([words, pad(outputs, (unattended, 0)) if unattended else outputs], dim=-1)
        return self.readout(seen) + reading.readout[:, None], state

    def scores(self, vectors: Tensor) -> Tensor:
        """Equation 6 before its softmax: similarity to each word's embedding."""
        return linear(vectors, self.embedding.weight, self.word_bias)
