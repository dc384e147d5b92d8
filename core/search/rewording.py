"""Bringing a question nearer to a manual's words: mending typos, and glossing another language."""

import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from core.listening.line_encoder import LineEncoder
from core.search.document_index import SearchIndex

_PLAIN_WORD = re.compile(r"(?<![\w/.`=-])[a-z]{5,20}(?![\w/`=(-]|\.\w)")
_WORD = re.compile(r"[a-zA-Z0-9]+(?![^\W\u2e80-\ud7af])|[^\W_]+")
_ALIKE, _SAME_MEANING, _MOST_WORDS = 0.8, 0.55, 30_000
_ASKING = "how what where why when which can do does is i my the a to on with not".split()  # noqa: SIM905
_GLOSSARIES: WeakKeyDictionary[SearchIndex, tuple[list[str], NDArray[np.float16]]] = (
    WeakKeyDictionary()
)


def with_typos_mended(text: str, known: Collection[str], is_a_word: Callable[[str], bool]) -> str:
    """A word that neither the manual nor the language has gives way to the manual's nearest."""

    def mended(found: re.Match[str]) -> str:
        if (word := found[0]) in known or is_a_word(word):
            return word
        near = [own for own in known if own[0] == word[0] and abs(len(own) - len(word)) < 2]
        return next(iter(get_close_matches(word, near, 1, _ALIKE)), word)

    return _PLAIN_WORD.sub(mended, text)


def glossed(text: str, index: SearchIndex, encoder: LineEncoder) -> str:
    """Word for word in the manual's own words, by the listener's multilingual vectors.

    The search's models know only English, and make more of bad English than of good German.
    """
    if index not in _GLOSSARIES:
        known = [*_ASKING, *sorted((w for w in index.words if w.isalpha()), key=len)[:_MOST_WORDS]]
        _GLOSSARIES[index] = (
            known,
            np.array([encoder.meaning_of_word(w) for w in known], np.float16),
        )
    known, vectors = _GLOSSARIES[index]
    wide, found = vectors.astype(np.float32), []
    for written in _WORD.findall(text.casefold()):
        # In a script with no spaces, the encoder's pieces stand for words.
        for word in encoder.pieces_of(written) if max(written) >= "\u2e80" else [written]:
            nearness = wide @ encoder.meaning_of_word(word)
            if word in index.words or nearness.max() >= _SAME_MEANING:
                found.append(word if word in index.words else known[int(nearness.argmax())])
    return " ".join(found) + "?" if found else text
