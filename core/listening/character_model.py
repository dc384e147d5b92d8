"""A second opinion on what a line is for, from its runs of one to five characters.

The line encoder knows what words mean, and blurs how they are spelt. This linear model is the other
way round, so the two make different mistakes, and their blend is better than either.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.listening.names import FOCUS_MARK, NAME_MARK

BUCKETS = 100_003
_LONGEST_RUN, _HEAD, _TAIL = 5, 200, 100
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(24)


class CharacterModel(NamedTuple):
    weights: NDArray[np.int8]
    """[BUCKETS, purposes]"""
    rarities: NDArray[np.float16]
    """[BUCKETS]. Zero for a run that training hardly met."""
    blend: NDArray[np.float32]
    """[3, purposes]: the weight of the encoder's log odds, that of this model's, and a bias."""

    def chances(self, texts: Sequence[str], encoders: NDArray[np.float32]) -> NDArray[np.float32]:
        """[texts, purposes]. `encoders` are the line encoder's own chances."""
        own = np.array(
            [
                shares_of(self.rarities.take(runs)) @ self.weights.take(runs, 0).astype(np.float32)
                for runs in runs_in_each(texts)
            ]
        )
        blended = self.blend[0] * log_odds(encoders) + self.blend[1] * own + self.blend[2]
        found: NDArray[np.float32] = 1 / (1 + np.exp(-blended.clip(-30, 30)))
        return found


def runs_in(text: str) -> NDArray[np.int64]:
    return runs_in_each([text])[0]


def runs_in_each(texts: Sequence[str]) -> list[NDArray[np.int64]]:
    """The bucket of each distinct run. A long line is read at its two ends."""
    lines = [*map(_framed, texts)]
    codes = np.frombuffer("".join(lines).encode("utf-32-le"), np.uint32).astype(np.uint64)
    owners = np.arange(len(lines) + 1) * BUCKETS
    owner = owners[:-1].repeat([*map(len, lines)])
    hashes = codes * _MIXER
    keys = [owner + _bucket(hashes)]
    for more in range(1, _LONGEST_RUN):
        hashes = (hashes[:-1] ^ codes[more:]) * _MIXER
        keys.append((owner[more:] + _bucket(hashes))[owner[more:] == owner[:-more]])
    runs = np.sort(np.concatenate(keys))
    runs = runs[np.append(True, runs[1:] != runs[:-1])]  # np.unique takes several times as long.
    ends = pairwise(runs.searchsorted(owners).tolist())
    return [runs[start:end] - line * BUCKETS for line, (start, end) in enumerate(ends)]


def _framed(text: str) -> str:
    text = text.replace(FOCUS_MARK, "\x01").replace(NAME_MARK, "\x02")
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]} {text[-_TAIL:]}"
    return f"\n {text} \n"


def _bucket(hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
    return (hashes >> _SHIFT).view(np.int64) % BUCKETS


def shares_of(rarities: NDArray[np.float16]) -> NDArray[np.float32]:
    """A unit vector."""
    shares = rarities.astype(np.float32)
    return shares / np.float32(max(float(shares @ shares), 1e-6) ** 0.5)


def log_odds(chances: NDArray[np.float32]) -> NDArray[np.float32]:
    found: NDArray[np.float32] = np.log((chances + 1e-6) / (1 - chances + 1e-6))
    return found
