"""The two encoders of a search, and the one space of meanings that they share.

English is read by the English encoder, which is the better at it. Anything else is read by the
multilingual one, and a fitted linear map carries its vectors into the English one's space. So one
index serves all languages, and an English server never loads the second encoder.
"""

import logging
import threading
import time
from collections.abc import Container, Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from safetensors.numpy import load_file

from core.errors import ChimeinError
from core.listening.encoder import Encoded, SentenceEncoder, unit
from core.search.multilingual import MultilingualEncoder
from core.text.language import language_of
from core.text.markup import own_words

_log = logging.getLogger(__name__)

BRIDGE_FILE = Path(__file__).parents[1] / "weights" / "bridge.safetensors"
_PASSAGE_TOKENS, _TRY_AGAIN_SECONDS, _BYTES_KEPT = 128, 600, 64 * 2**20
_LAST_LATIN, _FOREIGN_LETTERS = "\u024f", 0.2


class Encoders:
    """Each is loaded when it is first needed. Any thread may use them."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._loading = folder, threading.Lock()
        self._multilingual: MultilingualEncoder | None = None
        self._next_try, self._keeping = 0.0, threading.Lock()
        self._kept: LRUCache[tuple[object, str], Encoded] = LRUCache(
            _BYTES_KEPT, lambda each: each.pieces.nbytes + each.vector.nbytes
        )

    @cached_property
    def english(self) -> SentenceEncoder:
        return SentenceEncoder(self._folder, _PASSAGE_TOKENS)

    def multilingual(self) -> MultilingualEncoder | None:
        """None if it cannot be had. Searches then go by keywords and the English encoder."""
        with self._loading:
            if not self._multilingual and time.monotonic() >= self._next_try:
                try:
                    folder = self._folder and self._folder / "multilingual"
                    self._multilingual = MultilingualEncoder(folder)
                except ChimeinError as error:
                    _log.warning("Other languages are searched less well for now. %s", error)
                    self._next_try = time.monotonic() + _TRY_AGAIN_SECONDS
        return self._multilingual

    def read(
        self, texts: Sequence[str], is_foreign: bool, lasting: Container[str] = ()
    ) -> list[Encoded]:
        """They can be compared only with others that were read in the same way.

        The same sections come up for many questions, so those that are `lasting` are kept.
        """
        encoder = (is_foreign and self.multilingual()) or self.english
        with self._keeping:
            found = {text: kept for text in texts if (kept := self._kept.get((encoder, text)))}
        new = [text for text in dict.fromkeys(texts) if text not in found]
        found.update(zip(new, encoder.read(new), strict=True))
        with self._keeping:
            self._kept.update({(encoder, text): found[text] for text in new if text in lasting})
        return [found[text] for text in texts]

    def encode(self, texts: Sequence[str], is_foreign: bool) -> NDArray[np.float32]:
        """Unit vectors in the shared space."""
        if not (texts and is_foreign and (encoder := self.multilingual())):
            return self.english.encode(texts)
        return bridged(np.array([each.vector for each in encoder.read(texts)]))


def bridged(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    bridge = _bridge()
    return unit(vectors @ bridge["weight"] + bridge["bias"])


def is_foreign(text: str) -> bool:
    """Whether it is plainly not in English."""
    words = own_words(text[:1000])
    letters = [letter for letter in words if letter.isalpha()]
    if sum(letter > _LAST_LATIN for letter in letters) > _FOREIGN_LETTERS * len(letters):
        return True
    return language_of(words) not in ("en", None)


def are_foreign(texts: Iterable[str], share: float = 0.5) -> bool:
    votes = list(map(is_foreign, texts))
    return sum(votes) > share * len(votes)


@cache
def _bridge() -> dict[str, NDArray[np.float32]]:
    return {name: values.astype(np.float32) for name, values in load_file(BRIDGE_FILE).items()}
