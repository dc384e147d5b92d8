"""Reading a channel's past from the platform without holding the channel up.

A fetch can take many seconds, so it is made without the channel's lock. The events that come in
meanwhile are noted, and are applied to its result, which is therefore as new as the stored
messages.
"""

from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from bot.concurrency import KeyedLocks
from core.conversation.events import Deletion, Edit, Event, Message, Purge, Space


class HistoryFetches:
    def __init__(self, channel_locks: KeyedLocks) -> None:
        self._locks = channel_locks
        self._running: dict[object, tuple[Space, list[Event]]] = {}

    def note(self, event: Event) -> None:
        """The caller holds the channel's lock."""
        for space, events in self._running.values():
            if space.parent == event.space.parent:
                events.append(event)

    @asynccontextmanager
    async def fetched(
        self, space: Space, fetch: Awaitable[list[Message] | None], with_new: bool = False
    ) -> AsyncIterator[list[Message] | None]:
        """Yields with the channel's lock held. `with_new` adds what was said during the fetch."""
        events: list[Event] = []
        self._running[key := object()] = (space, events)
        try:
            found = await fetch
            async with self._locks[space.parent]:
                yield None if found is None else _after(found, events, with_new)
        finally:
            del self._running[key]


def _after(found: Sequence[Message], events: Sequence[Event], with_new: bool) -> list[Message]:
    messages = {message.id: message for message in found}
    for event in events:
        match event:
            case Message() if with_new:
                messages.setdefault(event.id, event)
            case Edit() if event.id in messages:
                messages[event.id] = replace(messages[event.id], content=event.content)
            case Deletion():
                messages.pop(event.id, None)
            case Purge():
                messages = {k: m for k, m in messages.items() if not event.space.holds(m.space)}
    return list(messages.values())
