"""The listener's own encoder: what one line means and is for, in a fraction of a millisecond."""

import zlib
from copy import copy
from functools import cache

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
        twin = copy(self)
        twin.read = cache(self.read)  # type: ignore[method-assign]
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
        ids = np.array(piece_ids(self._tokenizer, wording.text))
        pieces = self._weights.table[ids] * self._weights.scales[ids]
        inputs = {"pieces": pieces, "is_focus": (ids == self._focus_id).astype(np.float32)}
        meaning, traits = self._session.run(None, inputs)
        chances = traits[-len(PURPOSES) :]
        if characters := self._weights.characters:
            chances = characters.chances(wording.text, chances)
        return Line.of(wording, meaning, traits, chances)


def piece_ids(tokenizer: Tokenizer, text: str) -> list[int]:
    ids: list[int] = tokenizer.encode(text).ids
    return ids if len(ids) <= _HEAD + _TAIL else ids[:_HEAD] + ids[-_TAIL:]
