"""Looking over the bot's shoulder, as the web room and the replay report do."""

from collections.abc import Sequence
from typing import Protocol

from core.conversation.events import Message
from core.listening.reading import Reading
from core.policy.decisions import Decision


class Watcher(Protocol):
    """While there is one, the listener reads in every mode. The policy is none the wiser."""

    def heard(self, message: Message, reading: Reading | None) -> None:
        """A message was stored. It comes addressed, and less its secrets."""

    def decided(self, decisions: Sequence[Decision]) -> None: ...
