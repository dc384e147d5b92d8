"""Whether a line is worth telling to somebody who was away.

A ridge regression over the listener's vectors and purposes judges it. It is fitted when first
needed, to the model-written lines of worth_telling.txt, so it suits whichever listener is loaded.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.listening.line_encoder import LineEncoder
from core.listening.names import MaskedText, plain_words
from core.search.message_records import MEANING_SIZE, PURPOSES, Record, shortened_meaning

_EXAMPLES = Path(__file__).with_name("worth_telling.txt")
_RIDGE = 1.0


def worth_of(records: Sequence[Record], encoder: LineEncoder | None) -> NDArray[np.float64]:
    """About 1 for what is worth telling, and -1 for what is not. With no listener, all are 0."""
    if encoder is None or not records:
        return np.zeros(len(records))
    meanings = np.frombuffer(b"".join(record.meaning for record in records), np.int8) / 127
    purposes = np.frombuffer(b"".join(record.purposes for record in records), np.uint8) / 255
    features = _features(meanings.reshape(-1, MEANING_SIZE), purposes.reshape(-1, len(PURPOSES)))
    worth: NDArray[np.float64] = features @ _fitted(encoder)
    return worth


@lru_cache(2)
def _fitted(encoder: LineEncoder) -> NDArray[np.float64]:
    rows = _EXAMPLES.read_text(encoding="utf-8").splitlines()
    lines = [encoder.read(MaskedText(plain_words(row[2:]))) for row in rows]
    features = _features(
        np.array([shortened_meaning(line.meaning) for line in lines]),
        np.array([list(line.purposes.values()) for line in lines]),
    )
    right = np.array([1.0 if row.startswith("+") else -1.0 for row in rows])
    ridge = _RIDGE * np.eye(features.shape[1])
    return np.linalg.solve(features.T @ features + ridge, features.T @ right).astype(np.float64)


def _features(meanings: np.ndarray, purposes: np.ndarray) -> NDArray[np.float64]:
    """The first two purposes are about names, which the examples lack."""
    return np.hstack([meanings, purposes[:, 2:], np.ones((len(meanings), 1))])
