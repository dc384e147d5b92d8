"""What every network of the two papers offers: read a context, then score a reply word by word."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from core.networks.batches import ContextBatch
from core.networks.shapes import Shape
from core.text.vocabulary import PAD, START


@dataclass(frozen=True)
class Reading:
    """All that a decoder knows of its contexts. Every field has one row for each context."""

    state: Tensor
    """The decoder's first state."""
    memory: Tensor
    """What it attends to: [batch, length, size]; zero where there is no word."""
    memory_bias: Tensor
    """[batch, length]: 0 at a word of the memory, and very negative elsewhere."""

    def repeated(self, times: int) -> Self:
        return self.only(
            torch.arange(len(self.state), device=self.state.device).repeat_interleave(times)
        )

    def only(self, rows: Tensor) -> Self:
        return replace(
            self, **{name: part.index_select(0, rows) for name, part in vars(self).items()}
        )


R = TypeVar("R", bound=Reading)


class Responder(nn.Module, ABC, Generic[R]):
    shape: Shape
    embedding: nn.Embedding
    word_bias: nn.Parameter

    @property
    def device(self) -> torch.device:
        return self.word_bias.device

    @abstractmethod
    def read(self, batch: ContextBatch) -> R: ...

    @abstractmethod
    def decode(self, reading: R, previous: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Run the decoder over `previous`, the words before those to predict: [batch, steps].

        Returns a vector for each step, for `scores`, and the last state.
        """

    @abstractmethod
    def scores(self, vectors: Tensor) -> Tensor:
        """Each word's score, before the softmax."""

    def forward(self, batch: ContextBatch, replies: Tensor) -> Tensor:
        """Return -log p of each word of the replies, [batch, length], and 0 at padding."""
        return self.surprise(self.read(batch), replies)

    def surprise(self, reading: R, replies: Tensor, shown: Tensor | None = None) -> Tensor:
        """`shown` is what the decoder is fed, where that is not the replies themselves."""
        previous = pad((replies if shown is None else shown)[:, :-1], (1, 0), value=START)
        vectors, _ = self.decode(reading, previous, reading.state)
        real = replies != PAD
        scores = self.scores(vectors[real]).float()
        surprise = cross_entropy(scores, replies[real], reduction="none")
        return surprise.new_zeros(replies.shape).masked_scatter(real, surprise)

    def losses(self, batch: ContextBatch, replies: Tensor) -> Tensor:
        """What training lowers, for each example."""
        return per_word(self(batch, replies).sum(dim=1), replies)

    def loss(self, batch: ContextBatch, replies: Tensor, l2: float = 0.0) -> Tensor:
        """ICRED's equation 8, averaged over the batch."""
        loss = self.losses(batch, replies).mean()
        if l2:
            loss = loss + l2 * sum(p.square().sum() for p in self.parameters()) / 2
        return loss


def per_word(totals: Tensor, replies: Tensor) -> Tensor:
    return totals / (replies != PAD).sum(dim=1)


def bias_for(present: Tensor, like: Tensor) -> Tensor:
    """Added to scores before a softmax, this leaves only those that are `present`."""
    return (~present).to(like.dtype) * -1e4
