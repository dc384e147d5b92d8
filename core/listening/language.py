"""Noticing that a channel is mostly not in English, the only language the listener has learnt."""

from collections import deque

from core.text.language import language_of, letters_in

_MESSAGES = 20
_MOST_LETTERS = 80
_FOREIGN_SHARE = 0.6
_FOREIGN_LETTERS = 25


class LanguageTally:
    def __init__(self) -> None:
        self._votes: deque[tuple[int, bool]] = deque(maxlen=_MESSAGES)

    @property
    def in_english(self) -> bool:
        foreign = sum(letters for letters, is_foreign in self._votes if is_foreign)
        total = sum(letters for letters, _ in self._votes)
        return foreign < _FOREIGN_LETTERS or foreign <= _FOREIGN_SHARE * total

    def note(self, text: str) -> None:
        if language := language_of(text):
            self._votes.append((min(letters_in(text), _MOST_LETTERS), language != "en"))
