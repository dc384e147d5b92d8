"""Posting a reply, and storing each part of it as a message of the conversation."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass

from bot.errors import DeliveryError, EditError
from bot.history.quotations import Quotations
from bot.outlet import Outlet, Reply, Stream
from core.clock import Clock
from core.conversation.events import Deletion, Edit, Event, Message
from core.evidence import Post
from core.policy.agenda import Intent
from storage.posts import OwnPost, PostRepository
from storage.replies import ReplyRepository, ReplyState

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Poster:
    outlet: Outlet
    posts: PostRepository
    replies: ReplyRepository
    quotations: Quotations
    clock: Clock
    receive: Callable[[Event], Awaitable[None]]

    async def post(self, intent: Intent, reply: Reply, stream: Stream | None = None) -> bool:
        """False if the platform refused it. With a stream, it replaces what has been shown."""
        origin = reply.source.origin if reply.source else None
        quoted = origin.author.id if isinstance(origin, Post) else ""
        state, posted = ReplyState.SENT, []
        try:
            async for part in self._finish(stream, reply) if stream else self.outlet.post(reply):
                posted.append(part.id)
                await self.posts.add(part.space, part.id, reply.to, self.clock.now(), quoted)
                await self.receive(part)
                if stream:  # The platform's echo of an early piece may have been stored first.
                    await self.receive(Edit(part.space, part.id, self.clock.now(), part.content))
                await self.quotations.note(part.space, part.id, reply)
            _log.info("Answered message %s (%s).", reply.to.id, reply.reason)
        except DeliveryError as error:
            state = ReplyState.FAILED
            _log.warning("%s", error)
            await self.take_back(stream.parts if stream else ())
        await self.replies.mark(intent, state, posted[0] if posted else None)
        return state is ReplyState.SENT

    async def react(self, intent: Intent) -> bool:
        """False if the platform refused it."""
        state = ReplyState.SENT
        try:
            await self.outlet.react(intent.message, intent.emoji)
        except DeliveryError as error:
            state = ReplyState.FAILED
            _log.warning("%s", error)
        await self.replies.mark(intent, state)
        return state is ReplyState.SENT

    async def show(self, intent: Intent, stream: Stream, text: str) -> None:
        """Each message is on record at once, so that an erasure finds it."""
        known = len(stream.parts)
        await stream.show(text, is_final=False)
        for part in stream.parts[known:]:
            await self.posts.add(part.space, part.id, intent.message, self.clock.now())

    async def take_back(self, parts: Sequence[Message | OwnPost]) -> None:
        for part in parts:
            try:
                await self.outlet.retract(part.space, part.id)
            except DeliveryError as error:
                _log.warning("An unfinished reply stays where it is. %s", error)
                continue
            await self.posts.remove(OwnPost(part.space, part.id, ""))
            await self.receive(Deletion(part.space, part.id, self.clock.now()))

    async def _finish(self, stream: Stream, reply: Reply) -> AsyncIterator[Message]:
        before = list(stream.parts)
        try:
            await stream.show(reply.text, is_final=True)
        except EditError as error:
            _log.warning("%s It is posted afresh.", error)
            await self.take_back(stream.parts)
            stream.parts.clear()
            async for part in self.outlet.post(reply):
                yield part
            return
        await self.take_back(before[len(stream.parts) :])
        for part in stream.parts:
            yield part
