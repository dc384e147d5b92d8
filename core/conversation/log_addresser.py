"""Addressing the events of a log, where there is no database to look earlier messages up in."""

from dataclasses import replace

from cachetools import LRUCache

from core.conversation.addressing import address
from core.conversation.events import Edit, Message, MessageEvent, Space
from core.conversation.roster import Roster


class LogAddresser:
    def __init__(self, most_messages: int = 20_000, most_channels: int = 10_000) -> None:
        self._messages: LRUCache[tuple[Space, str], Message] = LRUCache(most_messages)
        self._rosters: LRUCache[Space, Roster] = LRUCache(most_channels)

    def find(self, space: Space, message_id: str | None) -> Message | None:
        return self._messages.get((space.parent, message_id or ""))

    def take(self, event: MessageEvent) -> Message | None:
        """The message as it now stands. None once it is deleted, or if it is not remembered."""
        channel = event.space.parent
        if (roster := self._rosters.get(channel)) is None:
            roster = self._rosters[channel] = Roster()
        if isinstance(event, Message):
            message = address(event, [roster], self.find(channel, event.reply_to))
            roster.add(message.author)
        elif (before := self._messages.pop((channel, event.id), None)) and isinstance(event, Edit):
            message = address(replace(before, content=event.content), [roster])
        else:
            return None
        self._messages[channel, message.id] = message
        return message
