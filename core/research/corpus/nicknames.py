"""Telling nicknames from ordinary words that somebody also took as a nickname.

People join as "ubuntu", "help" or "will". Masking those words everywhere would ruin the text,
so a nickname counts as a word when the corpus often uses it and seldom to address its owner.
"""

from collections import Counter
from collections.abc import Iterable

from core.conversation.events import Message
from core.conversation.roster import name_key
from core.text.masking import WORD

_COMMON_USES = 500
_SHARE_ADDRESSED = 0.18


class NicknameCensus:
    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()
        self._addressed: Counter[str] = Counter()
        self._nicknames: set[str] = set()
        self._bots: set[str] = set()

    def count(self, messages: Iterable[Message]) -> None:
        for message in messages:
            names = self._bots if message.author.is_bot else self._nicknames
            names.add(name_key(message.author.name))
            self._uses.update(WORD.findall(message.text.casefold()))
            self._addressed.update(name_key(person.name) for person in message.addressees)

    def everywhere(self) -> set[str]:
        """Names to mask in every log, even where their owner is absent."""
        return self._bots | {name for name in self._nicknames if self._mostly_addressed(name)}

    def among(self, messages: Iterable[Message]) -> set[str]:
        """Names to mask in one log because their owners speak in it."""
        names = {name_key(message.author.name) for message in messages}
        names.update(part for name in list(names) for part in name.split())
        return {name for name in names if self._uses[name] < _COMMON_USES}

    def _mostly_addressed(self, name: str) -> bool:
        return self._addressed[name] > _SHARE_ADDRESSED * self._uses[name]
