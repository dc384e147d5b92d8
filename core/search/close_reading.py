"""Comparing a question with a few texts piece by piece, which is too slow for a whole index."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.search.encoders import Encoders

_WORD = re.compile(r"\w+")
_RUN = 4
_AS_ENGLISH, _PIECES_AS_ENGLISH = (0.49, 2.3), (0.555, 2.85)
"""A shift and a stretch. They give the multilingual encoder's cosines, on a manual and its dev
questions, the mean and the spread of the English encoder's."""


class Comparison(NamedTuple):
    meanings: NDArray[np.float32]
    """[texts]: each one's cosine with the question."""
    matches: NDArray[np.float32]
    """[texts, pieces of the question]: how near the text's nearest piece is."""
    shares: NDArray[np.float32]
    """How much each piece of the question counts. They add up to 1."""

    def overlap(self, matches: NDArray[np.float32]) -> float:
        return float(matches @ self.shares)


def compared(
    question: str,
    texts: Sequence[str],
    encoders: Encoders,
    is_foreign: bool,
    lasting: Container[str] = (),
) -> Comparison:
    """`lasting` are those of the texts that may be kept, since no member can have them erased."""
    is_foreign = is_foreign and encoders.multilingual() is not None
    asked, *others = encoders.read([question, *texts], is_foreign, lasting)
    meanings = np.array([asked.vector @ each.vector for each in others], np.float32)
    matches = np.array(
        [(asked.pieces @ each.pieces.T).max(axis=1, initial=0) for each in others], np.float32
    ).reshape(len(texts), len(asked.pieces))
    if is_foreign:
        meanings = (meanings - _AS_ENGLISH[0]) * _AS_ENGLISH[1]
        matches = (matches - _PIECES_AS_ENGLISH[0]) * _PIECES_AS_ENGLISH[1]
    return Comparison(meanings, matches, asked.rarities / (asked.rarities.sum() or 1))


def quoted_share(question: str, text: str) -> float:
    """How much of the question stands in the text word for word, as an error message would."""
    asked, held = _runs(question), set(_runs(text))
    return min(sum(run in held for run in asked) / min(max(len(asked), 1), _RUN), 1.0)


def _runs(text: str) -> list[tuple[str, ...]]:
    words = _WORD.findall(text[:4000].casefold())
    return [tuple(words[start : start + _RUN]) for start in range(len(words) - _RUN + 1)]
