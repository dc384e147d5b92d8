"""Finding out what was edited or deleted while the bot was not connected.

Neither platform tells of such changes afterwards. So whatever was stored before a gap is
unconfirmed: a reply has the platform confirm its own evidence first, and leaves out what it will
not. Meanwhile a slow pass goes over everything else that is stored.
"""

import asyncio
import logging
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from cachetools import LRUCache, TTLCache

from bot.concurrency import KeyedLocks
from bot.errors import PassingError
from bot.outlet import Change, Outlet, Unchanged
from bot.sources.mirrors import Mirrors
from core.caches import evict_where
from core.clock import Clock
from core.conversation.events import Edit, Event, Message, Purge, Server, Space
from core.evidence import Post
from core.sources.answers import LEARNT
from storage.answers import AnswerRepository
from storage.evidence import EvidenceRepository
from storage.messages import MessageRepository

_log = logging.getLogger(__name__)

_MESSAGES_A_CALL = 100
_REPLY_WAITS_SECONDS, _RETRY_SECONDS = 10, 30
_QUICK_CALLS, _PAUSE_SECONDS = 20, 3.0
"""The slow pass makes 20 calls a minute, which leaves most of Slack's 50 for everything else."""
_MOST_SPACES = 100_000
_CALLS_A_REPLY, _NEAR_SECONDS = 16, 1800


class Reconciler:
    """Serves one connection. Callers must not hold a channel's lock, but for `is_confirmed`."""

    def __init__(
        self,
        outlet: Outlet,
        clock: Clock,
        messages: MessageRepository,
        answers: AnswerRepository,
        evidence: EvidenceRepository,
        mirrors: Mirrors,
        receive: Callable[[Event], Awaitable[None]],
    ) -> None:
        self._outlet, self._clock, self._receive = outlet, clock, receive
        self._messages, self._answers, self._evidence = messages, answers, evidence
        self._mirrors = mirrors
        self._started = time.monotonic()
        self._gaps: dict[Server, float] = {}
        """When each server's last gap ended. Its first is the time before this connection."""
        self._confirmed: LRUCache[Space, set[str]] = LRUCache(5000)
        """By channel."""
        self._refused: TTLCache[tuple[Space, str], bool] = TTLCache(50_000, _RETRY_SECONDS)
        self._can_ask = True
        self._asking, self._one_pass = KeyedLocks(), asyncio.Lock()
        self._quick_calls_left = _QUICK_CALLS

    def note_gap(self, server: Server) -> None:
        self._gaps[server] = time.monotonic()
        evict_where(self._confirmed, lambda space: space.home == server)

    def is_confirmed(self, post: Post) -> bool:
        return (
            not (self._can_ask and post.id)
            or post.time > self._gap_ended(post.space.home)
            or post.id in self._confirmed.get(post.space.parent, ())
        )

    async def confirm(self, posts: Iterable[Post]) -> None:
        """For a reply. What has changed is taken in as an event, before this returns."""
        for space, some in _by_space(posts).items():
            async with self._asking[space]:
                ids = [p.id for p in some if not self.is_confirmed(p)]
                if any((space, key) not in self._refused for key in ids):
                    try:
                        async with asyncio.timeout(_REPLY_WAITS_SECONDS):
                            changes = await self._outlet.current_state(space, ids)
                    except (PassingError, TimeoutError):
                        _log.warning("Could not confirm old messages in channel %s.", space.channel)
                        changes = []
                    await self._apply(space, some, changes, keep=True)
                    self._refused.update(
                        {(space, p.id): True for p in some if not self.is_confirmed(p)}
                    )

    async def confirmed(self, said: Sequence[Message]) -> list[Message]:
        """Those of these scattered messages that stand unchanged, as far as a few calls can tell.

        The first ones are asked about first.
        """
        doubtful = [message for message in said if not self.is_confirmed(Post.of(message))]
        near: dict[object, list[Post]] = defaultdict(list)
        for message in doubtful:
            near[message.space, message.time.timestamp() // _NEAR_SECONDS].append(Post.of(message))
        with suppress(TimeoutError):
            async with asyncio.timeout(_REPLY_WAITS_SECONDS):
                for posts in list(near.values())[:_CALLS_A_REPLY]:
                    await asyncio.shield(self.confirm(posts))
        stored = await self._messages.get_all([Post.of(message) for message in doubtful])
        return [
            message
            for message in said
            if self.is_confirmed(post := Post.of(message))
            and (message not in doubtful or stored.get(post) == message)
        ]

    async def go_over(self, server: Server) -> None:
        """The slow pass: answers first, since they outlive any retention, and then the messages."""
        await asyncio.sleep(_PAUSE_SECONDS)  # The replies that are owed from the gap go first.
        for answer in await self._answers.of(server):
            if answer.standing in LEARNT:
                await self._check_slowly(answer.post.space, [answer.post])
        await self._mirrors.refresh_stored(server, _PAUSE_SECONDS)
        # A pin or an FAQ post that is no longer listed may be deleted, and a reply may quote it.
        copies = {answer.post.id for answer in await self._answers.of(server)}
        for post in await self._evidence.quoted_posts(server):
            if post.id not in copies:
                await self._check_slowly(post.space, [post])
        # Each space's latest messages come before any space's older ones.
        ended, ever = self._gap_ended(server), self._clock.now() - timedelta(days=3650)
        before = dict.fromkeys(await self._messages.spaces_since(server, ever, _MOST_SPACES), ended)
        while before and self._can_ask:
            for space, end in list(before.items()):
                posts = await self._messages.posts_before(space, end, _MESSAGES_A_CALL)
                await self._check_slowly(space, posts)
                if len(posts) < _MESSAGES_A_CALL:
                    del before[space]
                else:
                    before[space] = posts[-1].time

    async def _check_slowly(self, space: Space, posts: Sequence[Post]) -> None:
        if all(map(self.is_confirmed, posts)):
            return
        async with self._one_pass:  # Servers take turns, since they share the rate limit.
            self._quick_calls_left -= 1
            await asyncio.sleep(_PAUSE_SECONDS if self._quick_calls_left < 0 else 0.05)
            if ids := [post.id for post in posts if not self.is_confirmed(post)]:
                with suppress(PassingError):  # A reply that needs one of them will ask again.
                    await self._apply(space, posts, await self._outlet.current_state(space, ids))

    async def _apply(
        self,
        space: Space,
        posts: Sequence[Post],
        changes: Sequence[Change] | None,
        keep: bool = False,
    ) -> None:
        if changes is None:
            self._can_ask = False
            return
        sent, gap = {post.id: post.time for post in posts}, self._gaps.get(space.home)
        for change in changes:
            is_same = isinstance(change, Edit) and _differs_only_in_names(change, sent)
            if not (is_same or isinstance(change, Unchanged)):
                await self._receive(change)
        # The slow pass remembers nothing, so that memory does not grow with the history.
        if keep and gap == self._gaps.get(space.home):
            known = self._confirmed.setdefault(space.parent, set())
            known.update(change.id for change in changes if not isinstance(change, Purge))

    def _gap_ended(self, server: Server) -> datetime:
        """Worked out afresh, since the clock may have been corrected meanwhile."""
        seconds_ago = time.monotonic() - self._gaps.get(server, self._started)
        return self._clock.now() - timedelta(seconds=seconds_ago)


def _by_space(posts: Iterable[Post]) -> dict[Space, list[Post]]:
    found = defaultdict(list)
    for post in posts:
        found[post.space].append(post)
    return found


def _differs_only_in_names(edit: Edit, sent: dict[str, datetime]) -> bool:
    """A message that was never edited reads differently once a member or a channel is renamed."""
    return edit.time == sent.get(edit.id) and bool(re.search("[@#]", edit.content.text))
