"""A set of passages, searchable by meaning and by keyword. It lives in memory only."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import bm25s
import numpy as np
from numpy.typing import NDArray

from core.passages import Passage
from core.text.markup import without_markup
from core.text.words import keywords

logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.

Vectors = NDArray[np.float32]

_KEYWORD_WEIGHT = 0.15
_HALF_SURE_BM25 = 5.0


@dataclass(frozen=True)
class Hit:
    passage: Passage
    meaning: float
    """The cosine between the question and the passage under its heading."""
    coverage: float
    """The share of the question's keywords that the passage holds, rare ones counting more."""
    score: float


def texts_to_encode(passages: Sequence[Passage]) -> list[str]:
    """Two for each passage. The index takes their vectors in this order."""
    wholes = [as_prose(passage) for passage in passages]
    return wholes + [
        passage.title or whole for passage, whole in zip(passages, wholes, strict=True)
    ]


def as_prose(passage: Passage) -> str:
    return f"{passage.title} {without_markup(passage.text)}".strip()


class SearchIndex:
    """It never changes, so any thread may search it."""

    def __init__(self, passages: Sequence[Passage], vectors: Vectors) -> None:
        self.passages = passages
        self._wholes, self._titles = vectors[: len(passages)], vectors[len(passages) :]
        # In an FAQ, a heading is the question asked another way.
        # It speaks for the passage that follows it, and hardly for later ones.
        self._title_weights = np.array([1.0 if p.is_opening else 0.8 for p in passages], np.float32)
        self._keywords = bm25s.BM25()
        words = [keywords(as_prose(passage)) or ["-"] for passage in passages]
        self._spread = Counter(word for found in words for word in set(found))
        if passages:
            self._keywords.index(words, show_progress=False)

    def search(
        self, question: str, vector: Vectors, count: int, admits: Callable[[Passage], bool]
    ) -> list[Hit]:
        """The best `count` that `admits` accepts, best first."""
        if not self.passages:
            return []
        meanings, title_meanings = self._wholes @ vector, self._titles @ vector
        scores = np.maximum(meanings, title_meanings * self._title_weights)
        if known := self._keywords.get_tokens_ids(list(dict.fromkeys(keywords(question)))):
            matches = self._keywords.get_scores_from_ids(known)
            scores = scores + 2 * _KEYWORD_WEIGHT * matches / (matches + _HALF_SURE_BM25)
        hits = []
        for row in np.argsort(-scores):
            if admits(passage := self.passages[row]):
                coverage = self._coverage(question, passage)
                hits.append(Hit(passage, float(meanings[row]), coverage, float(scores[row])))
            if len(hits) == count:
                break
        return hits

    def _coverage(self, question: str, passage: Passage) -> float:
        spread, held = self._spread, set(keywords(as_prose(passage)))
        weights = {
            word: math.log((len(self.passages) + 1) / (spread[word] + 0.5))
            for word in keywords(question)
        }
        return sum(weights[word] for word in held & weights.keys()) / (sum(weights.values()) or 1)
