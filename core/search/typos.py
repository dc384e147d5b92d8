"""Mending the typos of a question by a manual's own words."""

import re
from collections.abc import Callable, Collection
from difflib import get_close_matches

_PLAIN_WORD = re.compile(r"(?<![\w/.`=-])[a-z]{5,20}(?![\w/`=(-]|\.\w)")
_ALIKE = 0.8


def with_typos_mended(text: str, known: Collection[str], is_a_word: Callable[[str], bool]) -> str:
    """A word that neither the manual nor the language has gives way to the manual's nearest."""

    def mended(found: re.Match[str]) -> str:
        if (word := found[0]) in known or is_a_word(word):
            return word
        near = [own for own in known if own[0] == word[0] and abs(len(own) - len(word)) < 2]
        return next(iter(get_close_matches(word, near, 1, _ALIKE)), word)

    return _PLAIN_WORD.sub(mended, text)
