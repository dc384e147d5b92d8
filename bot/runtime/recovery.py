"""Picking a server up again after a restart, a lost connection, or a fault of the database.

Nothing is answered twice: a reply is claimed in the database before it is sent, and a claim is
taken back only if the platform shows that nothing was posted under it.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta

from tenacity import AsyncRetrying, retry_if_result, wait_chain, wait_fixed

from bot.errors import PassingError
from bot.outlet import LONGEST_GAP, MOST_MISSED
from bot.runtime.pipeline import Pipeline
from bot.runtime.resuming import CLOCK_SKEW, Found, Resumer, reaches_back_to
from core.conversation.events import Deletion, Edit, Message, Server, Space, Visibility
from core.policy.budgets import STALE_AFTER
from core.policy.rules import Mode
from storage.unfinished import Unfinished

_log = logging.getLogger(__name__)

_FURTHEST_BACK = timedelta(days=1)
_LONGEST_PLAN = timedelta(days=1, hours=1)
_KNOWN_SPACES, _CHANNELS_AT_ONCE = 50, 8
_A_YEAR, _KNOWN_DMS, _STORED_AT_ONCE = timedelta(days=365), 1000, 500
_QUICK_FETCH_SECONDS = 15.0
_PAUSES_SECONDS = (3, 15, 60, 180)

InHand = Callable[[], set[tuple[Space, str]]]
"""Gives the messages that this process is answering, or means to."""


class Recovery:
    def __init__(
        self, pipeline: Pipeline, server: Server, in_hand: InHand, on_progress: Callable[[], None]
    ) -> None:
        self._on_progress = on_progress
        self._pipeline, self._server, self._in_hand = pipeline, server, in_hand
        self._services, self._outlet = pipeline.services, pipeline.outlet
        self._resumer = Resumer(pipeline)
        self._began = pipeline.clock.now()
        self._done: set[Space] = set()

    async def run(self, turn: asyncio.Semaphore) -> None:
        """What the platform fails to give is asked for a few times more, and then done without."""
        heard_until = await self._services.store.presence.heard_until(self._server)
        if heard_until is None:  # A server that has never been heard has missed nothing.
            await self._services.store.presence.note([self._server], self._began)
        self._has_gap = heard_until is not None
        if heard_until and heard_until > self._began + CLOCK_SKEW:
            # The clock was ahead when that was noted. A message's time is the platform's own.
            latest = await self._services.store.messages.latest_time(self._server)
            heard_until = min(latest or self._began, self._began)
        self._since = max(heard_until or self._began, self._began - _FURTHEST_BACK)
        self._planned_since = (heard_until or self._began) - _LONGEST_PLAN

        async def attempt() -> PassingError | None:
            is_last = retrying.statistics["attempt_number"] > len(_PAUSES_SECONDS)
            async with turn:
                if fault := await self._try(is_last):
                    _log.warning(
                        "Catching up on %s server %s is not complete. %s", *self._server, fault
                    )
            return None if is_last else fault

        retrying = AsyncRetrying(
            retry=retry_if_result(bool), wait=wait_chain(*map(wait_fixed, _PAUSES_SECONDS))
        )
        await retrying(attempt)
        await self._pipeline.quotations.delete_withdrawn(self._server)
        # At once, or a bot that keeps crashing would have ever more to fetch.
        await self._services.store.presence.note([self._server], self._began - CLOCK_SKEW)

    async def _try(self, is_last: bool) -> PassingError | None:
        fault = None
        unfinished: defaultdict[Space, list[Unfinished]] = defaultdict(list)
        starts: defaultdict[Space, dict[Space, datetime]] = defaultdict(dict)
        for each in filter(self._resumer.is_owed, await self._unfinished(self._server)):
            message, channel = each.message, each.message.space.parent
            unfinished[channel].append(each)
            for space in (message.space, self._outlet.reply_space(message)):
                start = min(self._since, message.time - timedelta(seconds=1))
                starts[channel][space] = min(start, starts[channel].get(space, start))
        try:
            for space in await self._active_spaces():
                starts[space.parent].setdefault(space, self._since)
        except PassingError as error:
            fault = error
        is_listed, few_at_once = fault is None, asyncio.Semaphore(_CHANNELS_AT_ONCE)

        async def catch_up(channel: Space) -> PassingError | None:
            async with few_at_once:
                fault = None
                try:
                    found = await self._fetch_calls_first(channel, starts[channel])
                except PassingError as error:
                    fault, found = error, {}
                    if not is_last:
                        return fault
                # Fetched before the lock is taken, so that a rate limit holds up nothing new.
                async with self._pipeline.arrivals[channel.channel]:
                    if unfinished[channel]:
                        await self._resume(channel, unfinished[channel], found)
                    older = await self._take_in(channel, found)
                await self._store(channel, older)
            self._on_progress()
            self._done.update([channel] * is_listed)
            return fault

        # Side by side, their messages share the database's commits.
        runs = (catch_up(channel) for channel in starts if channel not in self._done)
        for outcome in await asyncio.gather(*runs, return_exceptions=True):
            if isinstance(outcome, PassingError):
                fault = outcome
            elif outcome:
                raise outcome
        return fault

    async def _active_spaces(self) -> list[Space]:
        if not self._has_gap:
            return []
        # Discord lists no DMs, so each that has ever been used is asked.
        lately, most = (
            (_A_YEAR, _KNOWN_DMS) if not self._server.server else (_FURTHEST_BACK, _KNOWN_SPACES)
        )
        known = await self._services.store.messages.spaces_since(
            self._server, self._since - lately, most
        )
        return await self._outlet.active_spaces(self._server, self._since, known)

    async def _fetch_calls_first(self, channel: Space, starts: Mapping[Space, datetime]) -> Found:
        """If the gap is slow to fetch, its fresh mentions do not wait for the rest."""
        whole = asyncio.create_task(self._fetch(channel, starts))
        try:
            done, _ = await asyncio.wait([whole], timeout=_QUICK_FETCH_SECONDS)
            if not done and (fresh := self._pipeline.clock.now() - STALE_AFTER) > self._since:
                found = await self._fetch(channel, dict.fromkeys(starts, fresh))
                calls = {s: list(filter(self._may_be_a_call, found[s] or ())) for s in found}
                async with self._pipeline.arrivals[channel.channel]:
                    await self._take_in(channel, calls)
            return await whole
        finally:
            whole.cancel()

    async def _fetch(self, channel: Space, starts: Mapping[Space, datetime]) -> Found:
        if (await self._pipeline.rules.at(channel)).mode is Mode.OFF:
            return {}
        return {
            space: await self._outlet.messages_since(space, start)
            for space, start in starts.items()
        }

    async def _unfinished(self, place: Server | Space) -> list[Unfinished]:
        busy = self._in_hand()
        found = await self._services.store.unfinished.of(
            place, self._planned_since, self._began - STALE_AFTER
        )
        busy |= self._in_hand()
        return [each for each in found if (each.message.space, each.message.id) not in busy]

    async def _resume(self, channel: Space, before: Sequence[Unfinished], found: Found) -> None:
        """Only what was owed before the fetch, and still is, can be judged by it."""
        earlier, still = {each.message.id for each in before}, await self._unfinished(channel)
        for place, each in enumerate(still):
            if self._resumer.is_owed(each) and each.message.id in earlier:
                await self._resumer.resume(each, still[place + 1 :], found)
                await self._follow_changes(each.message, found.get(each.message.space))

    async def _follow_changes(self, message: Message, said: Sequence[Message] | None) -> None:
        now = self._pipeline.clock.now()
        if current := next((m for m in said or () if m.id == message.id), None):
            if current.content != message.content:
                await self._pipeline.receive(Edit(message.space, message.id, now, current.content))
        elif reaches_back_to(message.time, said, message.space):
            await self._pipeline.receive(Deletion(message.space, message.id, now))

    async def _take_in(self, channel: Space, found: Found) -> list[Message]:
        """Of a long gap, only the end and the fresh mentions. Returns the rest.

        Its own replies stay out: one may repeat what has since been erased.
        """
        said = {m.id: m for messages in found.values() for m in messages or ()}
        stored = (
            await self._services.store.messages.ids_since(channel, self._since) if said else set()
        )
        new = [m for m in said.values() if m.time > self._since and m.id not in stored]
        new = sorted((m for m in new if m.author != self._outlet.me), key=lambda m: m.time)
        if len(said) >= LONGEST_GAP:
            _log.warning("Channel %s had too long a gap to fetch; run `backfill`.", channel.channel)
        older, fresh = [], self._pipeline.clock.now() - STALE_AFTER
        for place, message in enumerate(new):
            is_a_call = message.time > fresh and self._may_be_a_call(message)
            if is_a_call or place >= len(new) - MOST_MISSED:
                await self._pipeline.receive(message)
            else:
                older.append(message)
        return older

    def _may_be_a_call(self, message: Message) -> bool:
        me, text = self._outlet.me, message.text.casefold()
        names = (me.name, self._services.settings.name, *self._outlet.names_in(message.space))
        is_named = any(name.casefold() in text for name in names)
        is_for_me = me in (*message.content.tagged, message.reply_to_author)
        return is_named or is_for_me or message.visibility is Visibility.DM

    async def _store(self, channel: Space, older: Sequence[Message]) -> None:
        """Oldest first, so that each part goes in just ahead of the same few messages."""

        async def part(start: int) -> list[Message]:
            return list(older[start : start + _STORED_AT_ONCE])

        for start in range(0, len(older), _STORED_AT_ONCE):
            await self._pipeline.backfill.store(channel, part(start), -CLOCK_SKEW)
        if older:
            self._pipeline.history.reader.read_later(channel)
