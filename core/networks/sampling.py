"""Nucleus sampling whose result depends on each row's seed, not on the batch or the device."""

from collections.abc import Sequence

import torch
from torch import Tensor

_NUCLEUS_AT_MOST = 40


def lots_for(seeds: Sequence[int], rows_each: int, steps: int) -> Tensor:
    """All the randomness that decoding will need: [seeds * rows_each, steps], from 0 to 1."""
    generators = (torch.Generator().manual_seed(seed) for seed in seeds)
    return torch.cat([torch.rand(rows_each, steps, generator=g) for g in generators])


def draw(scores: Tensor, lots: Tensor, temperature: float | Tensor, top_p: float) -> Tensor:
    """One column of `scores` for each row, [rows, 1]. `lots` is [rows, 1] too."""
    top, columns = scores.topk(min(_NUCLEUS_AT_MOST, scores.shape[1]))
    chances = (top / temperature).softmax(dim=-1)
    cumulative = (chances * (chances.cumsum(dim=-1) - chances < top_p)).cumsum(dim=-1)
    return columns.gather(1, (cumulative < lots * cumulative[:, -1:]).sum(dim=-1, keepdim=True))
