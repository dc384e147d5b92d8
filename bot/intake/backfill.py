"""Reading what was said before the bot was listening. It becomes context, and is not answered."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby

from cachetools import LRUCache

from bot.history.fetches import HistoryFetches
from bot.intake.conversations import Conversations
from bot.outlet import Outlet
from bot.rules import ChannelRules
from core.clock import Clock
from core.conversation.events import Message, Space, Visibility
from core.policy.rules import Mode, Rules
from storage.decisions import DecisionRepository
from storage.members import MemberRepository

Fetch = Awaitable[list[Message] | None]

_MESSAGES_OF_A_CHANNEL = 50
_IN_FLIGHT = timedelta(seconds=5)
"""A message this new may still be on its way as an event, and want a reply."""


@dataclass(frozen=True, kw_only=True)
class Backfill:
    outlet: Outlet
    clock: Clock
    rules: ChannelRules
    fetches: HistoryFetches
    conversations: Conversations
    members: MemberRepository
    decisions: DecisionRepository
    context_messages: int
    _whole_threads: LRUCache[Space, bool] = field(default_factory=lambda: LRUCache(10_000))

    async def channel(self, space: Space) -> int:
        """Store a channel's recent history. Returns how many messages are new."""
        return (await self._read(space, _MESSAGES_OF_A_CHANNEL, None, _IN_FLIGHT))[0]

    async def on_joining(self, space: Space) -> list[Message]:
        """The same, but it returns what was read, for the sake of any mention in it."""
        return (await self._read(space, _MESSAGES_OF_A_CHANNEL, None, _IN_FLIGHT))[1]

    async def thread_of(self, message: Message) -> None:
        """Once for each thread that began before the bot heard it."""
        space = message.space
        if space.thread in ("", message.id) or space in self._whole_threads:
            return
        self._whole_threads[space] = True
        if not await self.decisions.about(space, space.thread):
            newer = self.clock.now() - message.time
            await self._read(space, self.context_messages, message.visibility, newer)

    async def store(self, space: Space, fetch: Fetch, least_age: timedelta = _IN_FLIGHT) -> int:
        """Store what has been fetched of its past. Returns how many messages are new."""
        return (await self._store(space, fetch, await self.rules.at(space), least_age))[0]

    async def _read(
        self, space: Space, limit: int, visibility: Visibility | None, least_age: timedelta
    ) -> tuple[int, list[Message]]:
        if (rules := await self.rules.at(space, visibility)).mode is Mode.OFF:
            return 0, []
        return await self._store(space, self.outlet.history(space, limit), rules, least_age)

    async def _store(
        self, space: Space, fetch: Fetch, rules: Rules, least_age: timedelta
    ) -> tuple[int, list[Message]]:
        """What is older than `least_age`. Returns how many are new, and all that was read."""
        now, retention, added = self.clock.now(), timedelta(rules.retention_days), 0
        async with self.fetches.fetched(space, fetch) as found:
            # Its own replies stay out: one may repeat what has since been erased.
            theirs = [message for message in found or () if message.author != self.outlet.me]
            recent = (m for m in theirs if least_age < now - m.time < retention)
            kept = sorted(await self.members.admitted(recent), key=lambda m: m.space.thread)
            for place, messages in groupby(kept, key=lambda message: message.space):
                added += await self.conversations.add_earlier(place, list(messages))
        return added, theirs
