"""Initial word vectors from the corpus itself, by factoring its co-occurrence counts.

The paper starts from fastText. These need no download and take seconds.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from core.networks.batches import padded
from core.text.vocabulary import PAD

_ROWS_AT_ONCE = 20_000


def word_vectors(utterances: Sequence[Sequence[int]], vocabulary_size: int, size: int) -> Tensor:
    """Unit vectors, [vocabulary_size, size], that are close for words used alike."""
    counts = torch.zeros(vocabulary_size * vocabulary_size)
    for start in range(0, len(utterances), _ROWS_AT_ONCE):
        words = padded(utterances[start : start + _ROWS_AT_ONCE], torch.device("cpu"))
        for distance in range(1, min(words.shape[1], 6)):
            left, right = words[:, :-distance], words[:, distance:]
            pairs = (left * vocabulary_size + right)[right != PAD]
            counts.index_add_(0, pairs, torch.full((len(pairs),), 1 / distance))
    counts = counts.view(vocabulary_size, vocabulary_size)
    counts = counts + counts.T
    totals = counts.sum(dim=1).clamp(min=1e-6)
    smoothed = totals**0.75 / (totals**0.75).sum()
    information = counts.div_(totals[:, None]).div_(smoothed).log_().clamp_(min=0)
    rank = min(size, vocabulary_size)
    factors, strengths, _ = torch.svd_lowrank(information, q=rank, niter=2)
    vectors = torch.randn(vocabulary_size, size) * 1e-3
    vectors[:, :rank] += factors * strengths.sqrt()
    return torch.nn.functional.normalize(vectors - vectors.mean(dim=0))
