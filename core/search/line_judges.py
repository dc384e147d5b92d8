"""A yes-or-no judgement of a stored line, learnt from a file of model-written examples.

It is a ridge regression over the listener's vectors and purposes. The weights for the shipped
listener are stored, and any other's are fitted when first needed.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from core.listening.line_encoder import LineEncoder
from core.listening.names import MaskedText, plain_words
from core.search.message_records import MEANING_SIZE, PURPOSES, StoredMessage, shortened_meaning
from core.search.terms import folded

STORED = Path(__file__).parents[1] / "weights" / "line-judges.safetensors"
_RIDGE, _LONGEST, _PIECE = 1.0, 200, 4
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class LineJudge:
    examples: Path
    """Each row opens with "+ " or "- "."""
    buckets: int = 0
    """If set, the wording counts too, hashed into so many features."""

    def scores(self, lines: Sequence[StoredMessage], encoder: LineEncoder | None) -> Floats:
        """About 1 for yes, and -1 for no. With no listener, all are 0."""
        if encoder is None or not lines:
            return np.zeros(len(lines))
        meanings = np.frombuffer(b"".join(line.record.meaning for line in lines), np.int8) / 127
        purposes = np.frombuffer(b"".join(line.record.purposes for line in lines), np.uint8) / 255
        features = self.features(
            meanings.reshape(-1, MEANING_SIZE),
            purposes.reshape(-1, len(PURPOSES)),
            [line.message.text for line in lines],
        )
        scores: Floats = features @ _weights(self, encoder)
        return scores

    def key(self, encoder: LineEncoder) -> str:
        """It changes with the examples, and with the listener."""
        examples = self.examples.read_text(encoding="utf-8").encode()
        return f"{self.examples.stem} {zlib.crc32(examples, encoder.identity)}"

    def features(self, meanings: Floats, purposes: Floats, texts: Sequence[str]) -> Floats:
        """The first two purposes are about names, which the examples lack."""
        wording = np.zeros((len(texts), self.buckets))
        for row, text in zip(wording, texts if self.buckets else (), strict=False):
            held = {zlib.crc32(p.encode(errors="replace")) % self.buckets for p in _pieces(text)}
            row[list(held)] = 1.5 / max(len(held), 1) ** 0.5
        return np.hstack([meanings, purposes[:, 2:], wording, np.ones((len(texts), 1))])


@lru_cache(4)
def _weights(judge: LineJudge, encoder: LineEncoder) -> Floats:
    stored = load_file(STORED).get(judge.key(encoder))
    return fitted(judge, encoder) if stored is None else stored


def fitted(judge: LineJudge, encoder: LineEncoder) -> Floats:
    rows = judge.examples.read_text(encoding="utf-8").splitlines()
    lines = [encoder.read(MaskedText(plain_words(row[2:]))) for row in rows]
    features = judge.features(
        np.array([shortened_meaning(line.meaning) for line in lines]),
        np.array([list(line.purposes.values()) for line in lines]),
        [row[2:] for row in rows],
    )
    right = np.array([1.0 if row.startswith("+") else -1.0 for row in rows])
    shares = np.linalg.solve(features @ features.T + _RIDGE * np.eye(len(rows)), right)
    weights: Floats = features.T @ shares
    return weights


def _pieces(text: str) -> list[str]:
    said = folded(text[:_LONGEST]).split()
    runs = (f" {word} " for word in said)
    pieces = [run[n : n + _PIECE] for run in runs for n in range(max(len(run) - _PIECE + 1, 1))]
    return [*pieces, *map(" ".join, pairwise(said))]
