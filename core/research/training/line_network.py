"""The line encoder's network: a few convolutions over fixed multilingual vectors of word pieces."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, pad

from core.listening.purposes import Purpose
from core.listening.tracks import FIT_SIZE


@dataclass(frozen=True)
class LineShape:
    pieces: int = 60_000
    fixed_size: int = 224
    learnt_size: int = 32
    """Of each piece's second vector, which is learnt from chat."""
    width: int = 192
    layers: int = 3
    dropout: float = 0.15


class LineOutput(NamedTuple):
    meaning: Tensor
    """A unit vector that follows the teacher's."""
    as_reply: Tensor
    as_parent: Tensor
    """Unit vectors. One line's first times another's second says how well it replies to it."""
    purposes: Tensor
    """Logits."""


class _Layer(nn.Module):
    """Each piece sees its two neighbours, and the line as a whole."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(dropout)
        self.near, self.whole = nn.Linear(3 * width, width), nn.Linear(width, width, bias=False)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        seen = self.norm(states) * present
        wide = pad(seen, (0, 0, 1, 1))
        near = self.near(torch.cat([wide[:, :-2], seen, wide[:, 2:]], dim=-1))
        changed: Tensor = states + self.dropout(
            gelu(near + self.whole(_most(seen, present))[:, None] / 2)
        )
        return changed


class LineNetwork(nn.Module):
    """It starts from the pieces' vectors, so that their table can be stored in eight bits."""

    def __init__(self, shape: LineShape) -> None:
        super().__init__()
        self._fixed_size, width = shape.fixed_size, shape.width
        self.dropout = nn.Dropout(shape.dropout)
        self.inlet = nn.Linear(shape.fixed_size + shape.learnt_size, width)
        self.layers = nn.ModuleList(_Layer(width, shape.dropout) for _ in range(shape.layers))
        self.norm, self.weight = nn.LayerNorm(width), nn.Linear(width, 1)
        self.summary = nn.Linear(3 * width + shape.fixed_size, 2 * width)
        self.meaning = nn.Linear(2 * width, shape.fixed_size)
        self.fits = nn.Linear(2 * width, 2 * FIT_SIZE)
        self.purposes = nn.Linear(2 * width, len(Purpose))
        nn.init.constant_(self.purposes.bias, -3.0)

    def forward(self, pieces: Tensor, present: Tensor, is_focus: Tensor) -> LineOutput:
        """pieces: [lines, length, size]. The two masks are [lines, length, 1]."""
        states = self.inlet(pieces)
        for layer in self.layers:
            states = layer(states, present)
        states = self.norm(states) * present
        weights = self.weight(states).sigmoid() * present
        gist = (pieces[..., : self._fixed_size] * weights).sum(dim=1) / weights.sum(dim=1)
        pooled = [
            _most(states, present) / 2,
            states.sum(dim=1) / present.sum(dim=1),
            (states * is_focus).sum(dim=1) / is_focus.sum(dim=1).clamp(min=1),
            gist,
        ]
        summary = self.dropout(gelu(self.summary(torch.cat(pooled, dim=-1))))
        fits = self.fits(summary)
        return LineOutput(
            normalize(gist + self.meaning(summary), dim=-1),
            normalize(fits[:, :FIT_SIZE], dim=-1),
            normalize(fits[:, FIT_SIZE:], dim=-1),
            self.purposes(summary),
        )


def _most(states: Tensor, present: Tensor) -> Tensor:
    return (states + 100 * (present - 1)).max(dim=1).values
