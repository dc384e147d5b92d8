"""Scores kept as sums over blocks of neighbouring examples, and intervals drawn from those.

Neighbours share their context, so the bootstrap resamples blocks. Every system's blocks are
resampled alike, which makes a difference between two systems a paired one.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.research.evaluation.overlap import bleu_of_counts

BLOCKS = 40
_RESAMPLES = 2000

Tallies = Mapping[str, Sequence[float]]
"""For each count, such as "matches", its sum over each block."""


class Estimate(NamedTuple):
    value: float
    resampled: NDArray[np.float64]

    @property
    def interval(self) -> tuple[float, float]:
        """95%, by percentiles. A resample that holds no example is passed over."""
        low, high = np.nanpercentile(self.resampled, [2.5, 97.5])
        return float(low), float(high)

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.resampled - other.resampled)


def tally(counts: Mapping[str, Sequence[float]], kept: Sequence[bool]) -> dict[str, list[float]]:
    """Sum each example's counts by block, over the examples that are `kept`."""
    blocks = np.arange(len(kept)) * BLOCKS // len(kept)
    columns = {"examples": [1.0] * len(kept), **counts}
    sums = {name: np.bincount(blocks, np.multiply(c, kept), BLOCKS) for name, c in columns.items()}
    return {name: [_short(total) for total in totals] for name, totals in sums.items()}


def estimates(tallies: Tallies) -> dict[str, Estimate]:
    """Every measure that the tallies allow."""
    sums = {name: _weights() @ np.array(blocks) for name, blocks in tallies.items()}
    found = {}
    with np.errstate(all="ignore"):
        if "surprise" in sums:
            found["perplexity"] = np.exp(sums["surprise"] / sums["words"])
        if "hits" in sums:
            found["recall_at_1"] = 100 * sums["hits"] / sums["examples"]
        bleu = np.vectorize(bleu_of_counts)(sums["matches"], sums["length"], sums["real_length"])
        found["bleu_1"] = np.where(sums["examples"], bleu, np.nan)
        found["rouge_l"] = sums["rouge"] / sums["examples"]
        found["length"] = sums["length"] / sums["examples"]
        found["nouns"] = sums["nouns"] / sums["examples"]
    return {name: Estimate(float(values[0]), values[1:]) for name, values in found.items()}


@cache
def _weights() -> NDArray[np.int64]:
    """How often each block is drawn in each resample. The first row is the data as it is."""
    lots = np.random.RandomState(0)  # Its stream is fixed, where a Generator's may change.
    drawn = lots.multinomial(BLOCKS, [1 / BLOCKS] * BLOCKS, _RESAMPLES)
    return np.vstack([np.ones(BLOCKS, np.int64), drawn])


def _short(total: float) -> float:
    return int(total) if total == int(total) else round(float(total), 1)
