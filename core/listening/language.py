"""Noticing that a channel is mostly not in English, the only language the listener has learnt."""

import re
from collections import deque

import py3langid

_MESSAGES = 20
_FEWEST_LETTERS = 12
_MOST_LETTERS = 80
_FOREIGN_SHARE = 0.6
_FOREIGN_LETTERS = 25
_MARGIN = 8.0
"""In log likelihood. Short lines full of jargon lean a little towards every language."""
_WORD = re.compile(r"(?<![\w/.=-])[^\W\d_]+(?![\w/=-]|\.\w)")
_DENSE_SCRIPT = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]")


class LanguageTally:
    def __init__(self) -> None:
        self._votes: deque[tuple[int, bool]] = deque(maxlen=_MESSAGES)

    @property
    def in_english(self) -> bool:
        foreign = sum(letters for letters, is_foreign in self._votes if is_foreign)
        total = sum(letters for letters, _ in self._votes)
        return foreign < _FOREIGN_LETTERS or foreign <= _FOREIGN_SHARE * total

    def note(self, text: str) -> None:
        prose = " ".join(_WORD.findall(text[:200]))
        letters = len(prose) + 2 * len(_DENSE_SCRIPT.findall(prose))
        if letters >= _FEWEST_LETTERS:
            self._votes.append((min(letters, _MOST_LETTERS), _is_foreign(prose)))


def _is_foreign(prose: str) -> bool:
    language, score = py3langid.classify(prose)
    return language != "en" and bool(score - dict(py3langid.rank(prose))["en"] > _MARGIN)
