"""Posting something that is due exactly once, through failures and crashes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cachetools import LRUCache

from bot.errors import DeliveryError
from bot.history.quotations import Quotations
from bot.outlet import Outlet, Reply
from core.clock import Clock
from core.conversation.events import Event, Message, Space
from core.text.words import words
from storage.posts import OwnPost, PostRepository

_CLOCKS_DIFFER = timedelta(seconds=5)


@dataclass(frozen=True, kw_only=True)
class Sender:
    """Its caller marks the try in the database first. Its methods raise `DeliveryError`."""

    outlet: Outlet
    clock: Clock
    posts: PostRepository
    quotations: Quotations
    receive: Callable[[Event], Awaitable[None]]
    _failed: LRUCache[tuple[Space, str], bool] = field(default_factory=lambda: LRUCache(10_000))

    async def send(self, reply: Reply, is_to_the_channel: bool) -> None:
        asked, made = reply.to, list[OwnPost]()
        try:
            if is_to_the_channel:
                async for post_id in self.outlet.post_digest(reply):
                    made.append(OwnPost(asked.space, post_id, asked.id))
                    await self.posts.add(asked.space, post_id, asked, self.clock.now())
                    await self.quotations.note(asked.space, post_id, reply)
            else:
                async for part in self.outlet.post(reply):
                    await self.posts.add(part.space, part.id, asked, self.clock.now())
                    await self.receive(part)
                    await self.quotations.note(part.space, part.id, reply)
        except DeliveryError:
            self._failed[asked.space, reply.occasion] = True
            for post in made:  # The next try posts all of it.
                await self.outlet.retract(post.space, post.id)
                await self.posts.remove(post)
            raise

    async def was_sent(self, reply: Reply, is_to_the_channel: bool, since: datetime) -> bool:
        """After an earlier try. It is told by its first line. Raises `PassingError`.

        Where the platform will not say, a try that was not seen to fail is taken to have worked.
        """
        asked = reply.to
        space = asked.space if is_to_the_channel else self.outlet.reply_space(asked)
        if (said := await self.outlet.messages_since(space, since - _CLOCKS_DIFFER)) is None:
            return (asked.space, reply.occasion) not in self._failed
        for message in said:
            if message.author == self.outlet.me and await self._is_it(message, reply):
                await self.posts.add(message.space, message.id, asked, self.clock.now())
                await self.quotations.note(message.space, message.id, reply)
                return True
        return False

    async def _is_it(self, posted: Message, reply: Reply) -> bool:
        """Somebody else's reminder may have the very same words."""
        wanted, held = (
            words(text.strip().partition("\n")[0]) for text in (reply.text, posted.text)
        )
        has_its_words = set(wanted) <= set(words(posted.text)) and len(held) <= len(wanted) + 6
        named = (*posted.content.tagged, *filter(None, [posted.reply_to_author]))
        is_for_another = bool(named) and reply.addressee not in named
        recorded = await self.posts.answered_by(posted.space, posted.id)
        # Each try at a standing request has an id of its own, which differs only after a "#".
        keys = {key.partition("#")[0] for key in (recorded, posted.reply_to, reply.to.id) if key}
        is_about_it = len(keys) == 1
        return has_its_words and is_about_it and not is_for_another
