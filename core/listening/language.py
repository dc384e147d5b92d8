"""Which language a channel is in, and whether the listener's guesses are good enough there."""

from collections import Counter, deque
from collections.abc import Container

from core.text.language import language_of, letters_in

TRUSTED_LANGUAGES = frozenset(
    {"de", "en", "es", "fr", "it", "nb", "nl", "nn", "no", "pt", "ru", "sv", "tr", "vi", "zh"}
)
"""docs/listener.md gives the rule, and the measurements that each has passed."""

_MESSAGES = 20
_MOST_LETTERS = 80
_UNTRUSTED_SHARE = 0.6
_UNTRUSTED_LETTERS = 25
_ONE_LINE_IN = 4
"""While all of the last votes agree, only so many are read. One that differs ends that."""


class LanguageTally:
    def __init__(self, trusted: Container[str] = TRUSTED_LANGUAGES) -> None:
        self._trusted = trusted
        self._votes: deque[tuple[int, str]] = deque(maxlen=_MESSAGES)
        self.language, self.in_english, self.is_trusted = "en", True, True
        self._to_pass_over = 0

    def note(self, text: str) -> None:
        if self._to_pass_over:
            self._to_pass_over -= 1
            return
        if language := language_of(text):
            self._votes.append((min(letters_in(text), _MOST_LETTERS), language))
            letters = Counter[str]()
            for count, vote in self._votes:
                letters[vote] += count
            self.language = max(letters, key=letters.__getitem__)
            self.in_english = _is_within({"en"}, letters)
            self.is_trusted = _is_within(self._trusted, letters)
            if len(letters) == 1 and len(self._votes) == _MESSAGES:
                self._to_pass_over = _ONE_LINE_IN - 1


def _is_within(languages: Container[str], letters: Counter[str]) -> bool:
    other = sum(count for language, count in letters.items() if language not in languages)
    return other < _UNTRUSTED_LETTERS or other <= _UNTRUSTED_SHARE * letters.total()
