"""Rolling contexts: the busiest in memory, and all of them in the database."""

from collections.abc import Sequence
from datetime import datetime

from cachetools import LRUCache

from core.caches import evict_where
from core.conversation.context import LONGEST_TEXT, Context
from core.conversation.events import Message, Server, Space
from storage.messages import MessageRepository


class ContextStore:
    """Every change is committed before it shows in memory. Callers take turns in a channel."""

    def __init__(self, repository: MessageRepository, messages: int, spaces: int) -> None:
        self._repository = repository
        self._limit = messages
        self._contexts: LRUCache[Space, Context] = LRUCache(spaces)

    async def context(self, space: Space) -> Context:
        context = self._contexts.get(space)
        if context is None:
            context = Context(space, self._limit, await self._repository.latest(space, self._limit))
            self._contexts[space] = context
        return context

    async def at_length(self, space: Space, most_of_a_thread: int) -> Context:
        """For a model that reads much: long messages in full, and more of a thread than is held."""
        held = await self.context(space)
        limit = max(most_of_a_thread, self._limit) if space.thread else self._limit
        has_more = limit > self._limit and len(held.messages) >= self._limit
        if not has_more and all(len(message.text) < LONGEST_TEXT for message in held.messages):
            return held
        return Context(space, limit, await self._repository.latest(space, limit), clips=False)

    async def find(self, space: Space, message_id: str) -> Message | None:
        return await self._repository.get(space, message_id)

    async def add(self, message: Message) -> bool:
        """False for a repeated delivery."""
        context = await self.context(message.space)
        if not await self._repository.add(message):
            return False
        context.add(message)
        if message.space.thread != message.id:
            # A thread that got here before its opening message is read again, with it.
            self._contexts.pop(message.space.thread_from(message.id), None)
        return True

    async def add_earlier(self, space: Space, earlier: Sequence[Message]) -> int:
        """Store history that was fetched from the platform. Returns how many are new."""
        if count := await self._repository.add_earlier(space, earlier):
            evict_where(self._contexts, space.holds)
        return count

    def remove(self, space: Space, message_id: str) -> None:
        """For a message whose row has been deleted from outside."""
        for context in self._showing(space, message_id):
            context.remove(message_id)

    async def revise(self, message: Message, edited_at: datetime) -> bool:
        """False for an edit that a later one has overtaken."""
        if not await self._repository.revise(message, edited_at):
            return False
        for context in self._showing(message.space, message.id):
            context.revise(message)
        return True

    async def delete(self, space: Space, message_id: str, now: datetime) -> None:
        message = await self.find(space, message_id)
        await self._repository.delete(space, message_id, now)
        if message:
            self.remove(message.space, message_id)

    async def purge(self, space: Space, now: datetime) -> None:
        await self._repository.purge(space, now)
        evict_where(self._contexts, space.holds)

    def evict(self, server: Server) -> None:
        """For when rows have been deleted from outside."""
        evict_where(self._contexts, lambda space: space.home == server)

    def _showing(self, own: Space, message_id: str) -> list[Context]:
        """A message shows in its own space, and in the thread that it opens."""
        spaces = {own, own.thread_from(message_id)}
        return [context for space in spaces if (context := self._contexts.get(space))]
