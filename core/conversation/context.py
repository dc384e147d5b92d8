"""The rolling context of one channel or thread."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from core.conversation.events import Message, Space
from core.conversation.roster import Roster

LONGEST_TEXT = 8000
"""Characters of one message that stay in memory. The database holds all of it."""


class Context:
    """The latest messages in order of arrival. A thread's opening message never rolls out."""

    def __init__(
        self, space: Space, limit: int, messages: Iterable[Message] = (), clips: bool = True
    ) -> None:
        self.space = space
        self.roster = Roster()
        self.title = ""
        self._limit, self._clips = limit, clips
        self._messages: dict[str, Message] = {}
        for message in messages:
            self.add(message)

    @property
    def messages(self) -> list[Message]:
        return list(self._messages.values())

    def add(self, message: Message) -> None:
        self._messages[message.id] = _clipped(message) if self._clips else message
        self.roster.add(message.author)
        self.title = message.title or self.title
        pinned = 1 if self.space.thread else 0
        if len(self._messages) > self._limit + pinned:
            del self._messages[next(islice(self._messages, pinned, None))]

    def revise(self, message: Message) -> None:
        if message.id in self._messages:
            self._messages[message.id] = _clipped(message) if self._clips else message

    def remove(self, message_id: str) -> None:
        self._messages.pop(message_id, None)
        self.title = next((m.title for m in reversed(self._messages.values()) if m.title), "")

    def get(self, message_id: str) -> Message | None:
        return self._messages.get(message_id)


def _clipped(message: Message) -> Message:
    if len(message.text) <= LONGEST_TEXT:
        return message
    return replace(message, content=replace(message.content, text=message.text[:LONGEST_TEXT]))
