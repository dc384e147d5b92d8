"""Posting a reply, and storing each part of it as a message of the conversation."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.errors import DeliveryError
from bot.outlet import Outlet, Reply, citation_of
from bot.stages.drafts import Draft
from core.clock import Clock
from core.conversation.events import Event
from core.evidence import Post
from core.policy.agenda import Intent
from storage.posts import PostRepository
from storage.replies import ReplyRepository, ReplyState

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Poster:
    outlet: Outlet
    posts: PostRepository
    replies: ReplyRepository
    clock: Clock
    receive: Callable[[Event], Awaitable[None]]

    def text_of(self, draft: Draft) -> str | None:
        """As it is posted: with its citation, if it has a source."""
        if draft.text is None or draft.source is None:
            return draft.text
        return f"{draft.text}\n{citation_of(draft.source, self.outlet)}"

    async def post(self, intent: Intent, draft: Draft) -> bool:
        """False if the platform refused it."""
        reply = Reply(intent.message, intent.reason, self.text_of(draft) or "", draft.source)
        origin = draft.source.origin if draft.source else None
        quoted = origin.author.id if isinstance(origin, Post) else ""
        state, posted = ReplyState.SENT, []
        try:
            async for part in self.outlet.post(reply):
                posted.append(part.id)
                await self.posts.add(part.space, part.id, reply.to, self.clock.now(), quoted)
                await self.receive(part)
            _log.info("Answered message %s (%s).", reply.to.id, reply.reason)
        except DeliveryError as error:
            state = ReplyState.FAILED
            _log.warning("%s", error)
        await self.replies.mark(intent, state, posted[0] if posted else None)
        return state is ReplyState.SENT
