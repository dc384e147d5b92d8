"""The listener's own encoder: what one line means and is for, in a fraction of a millisecond."""

import zlib
from collections.abc import Sequence
from copy import copy
from functools import cache
from itertools import accumulate, chain, pairwise

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from core.listening.lines import PURPOSES, Line
from core.listening.names import FOCUS_MARK, MaskedText, plain_words
from core.listening.weights import EncoderWeights, session_of

_WORD_SIZE = 128
_HEAD, _TAIL = 56, 24
"""A longer line is read at its two ends, in so many pieces."""


class LineEncoder:
    """Any thread may use it at any time."""

    def __init__(self, weights: EncoderWeights) -> None:
        self._weights = weights
        self._tokenizer = Tokenizer.from_str(weights.tokenizer)
        self._focus_id = self._tokenizer.token_to_id(FOCUS_MARK)
        self._session = session_of(weights.graph)
        self.identity = zlib.crc32(weights.graph + type(self).__name__.encode())
        """The vectors of two encoders can be compared only if this is the same."""

    def remembering(self) -> "LineEncoder":
        """A twin that keeps every line, for going over one log many times."""
        twin, read = copy(self), cache(self.read)
        twin.read_all = lambda wordings: [*map(read, wordings)]  # type: ignore[method-assign]
        return twin

    def rank(self, word: str) -> int | None:
        return self._weights.ranks.get(word)

    def meaning_of(self, text: str) -> NDArray[np.float32]:
        return self.read(MaskedText(plain_words(text))).meaning

    def meaning_of_word(self, word: str) -> NDArray[np.float32]:
        """A unit vector from its pieces alone. It can be compared only with others of its kind."""
        ids = self._tokenizer.encode(word, add_special_tokens=False).ids
        total = (self._weights.table[ids] * self._weights.scales[ids])[:, :_WORD_SIZE].sum(axis=0)
        unit: NDArray[np.float32] = total / max(float(np.linalg.norm(total)), 1e-6)
        return unit

    def read(self, wording: MaskedText) -> Line:
        return self.read_all([wording])[0]

    def read_all(self, wordings: Sequence[MaskedText]) -> list[Line]:
        """Each step is done for all before the next, so that its tables stay in the cache."""
        pieces = [piece_ids(self._tokenizer, wording.text) for wording in wordings]
        ids = np.array([*chain.from_iterable(pieces)])
        vectors = self._weights.table[ids] * self._weights.scales[ids]
        is_focus = (ids == self._focus_id).astype(np.float32)
        found = [
            self._session.run(None, {"pieces": vectors[start:end], "is_focus": is_focus[start:end]})
            for start, end in pairwise(accumulate(map(len, pieces), initial=0))
        ]
        chances = np.array([traits[-len(PURPOSES) :] for _, traits in found])
        if characters := self._weights.characters:
            chances = characters.chances([wording.text for wording in wordings], chances)
        rows = zip(wordings, found, chances, strict=True)
        return [Line.of(wording, meaning, traits, own) for wording, (meaning, traits), own in rows]


def piece_ids(tokenizer: Tokenizer, text: str) -> list[int]:
    ids: list[int] = tokenizer.encode(text).ids
    return ids if len(ids) <= _HEAD + _TAIL else ids[:_HEAD] + ids[-_TAIL:]
