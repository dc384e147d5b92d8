"""A second opinion on what a line is for, from its runs of one to five characters.

The line encoder knows what words mean, and blurs how they are spelt. This linear model is the other
way round, so the two make different mistakes, and their blend is better than either.
"""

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

    def chances(self, text: str, encoders: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each purpose. `encoders` are the line encoder's own chances."""
        runs = runs_in(text)
        own = shares_of(self.rarities[runs]) @ self.weights.take(runs, axis=0).astype(np.float32)
        blended = self.blend[0] * log_odds(encoders) + self.blend[1] * own + self.blend[2]
        found: NDArray[np.float32] = 1 / (1 + np.exp(-blended.clip(-30, 30)))
        return found


def runs_in(text: str) -> NDArray[np.int64]:
    """The bucket of each distinct run. A long line is read at its two ends."""
    text = text.replace(FOCUS_MARK, "\x01").replace(NAME_MARK, "\x02")
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]} {text[-_TAIL:]}"
    codes = np.frombuffer(f"\n {text} \n".encode("utf-32-le"), np.uint32).astype(np.uint64)
    hashes = [codes * _MIXER]
    for more in range(1, _LONGEST_RUN):
        hashes.append((hashes[-1][:-1] ^ codes[more:]) * _MIXER)
    runs = np.sort((np.concatenate(hashes) >> _SHIFT).view(np.int64) % BUCKETS)
    distinct: NDArray[np.int64] = runs[np.append(True, runs[1:] != runs[:-1])]
    return distinct  # np.unique takes several times as long.


def shares_of(rarities: NDArray[np.float16]) -> NDArray[np.float32]:
    """A unit vector."""
    shares = rarities.astype(np.float32)
    return shares / np.float32(max(float(shares @ shares), 1e-6) ** 0.5)


def log_odds(chances: NDArray[np.float32]) -> NDArray[np.float32]:
    found: NDArray[np.float32] = np.log((chances + 1e-6) / (1 - chances + 1e-6))
    return found
