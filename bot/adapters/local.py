"""An outlet with no platform behind it, for replay and for the two rooms."""

from collections.abc import AsyncIterator, Callable
from itertools import count

from bot.outlet import Outlet, Reply
from bot.settings.layers import Channel
from core.clock import Clock
from core.conversation.events import Content, Message, Person, Server, Space
from core.policy.decisions import Reason


class LocalOutlet(Outlet):
    """Hands each reply, and the message made of it, to `show`. Anything else goes to `tell`."""

    def __init__(
        self,
        me: Person,
        clock: Clock,
        show: Callable[[Reply, Message], None],
        *,
        tell: Callable[[Space, str], None] = lambda space, text: None,
        joins_context: bool = True,
        next_id: Callable[[], str] | None = None,
    ) -> None:
        self.pinned: list[Message] = []
        self.private: set[Space] = set()
        """The channels that a log shows to be private, or to be DMs."""
        self._me = me
        self._clock = clock
        self._show = show
        self._tell = tell
        self._joins_context = joins_context
        self._next_id = next_id or map("chimein-reply-{}".format, count(1)).__next__

    @property
    def me(self) -> Person:
        return self._me

    def toggle_pin(self, message: Message) -> bool:
        """Whether it is now pinned."""
        others = [pin for pin in self.pinned if pin.id != message.id]
        is_new = len(others) == len(self.pinned)
        self.pinned = [*others, message] if is_new else others
        return is_new

    async def post(self, reply: Reply) -> AsyncIterator[Message]:
        message = reply.as_message(self._me, self._next_id(), self._clock.now(), reply.text)
        self._show(reply, message)
        if self._joins_context:
            yield message

    async def react(self, message: Message, emoji: str) -> None:
        """It is shown as a reply, which the conversation does not keep."""
        reply = Reply(message, Reason.REACTION, emoji)
        self._show(reply, reply.as_message(self._me, self._next_id(), self._clock.now(), emoji))

    async def announce(self, space: Space, text: str) -> str | None:
        self._tell(space, text)
        return None

    async def post_digest(self, digest: Reply) -> AsyncIterator[str]:
        posted = Message(
            digest.to.space, self._next_id(), self._clock.now(), self._me, Content(digest.text)
        )
        self._show(digest, posted)
        yield posted.id

    async def has_outsiders(self, channel: Space) -> bool:
        return False

    async def reads_public_channels(self, dm: Space, person: Person) -> bool:
        return True

    async def may_schedule(self, space: Space, person: Person) -> bool:
        return True

    async def retract(self, space: Space, message_id: str) -> None:
        self._tell(space, f"[{message_id}] (retracted)")

    def link_to(self, space: Space, message_id: str) -> str | None:
        return None

    async def channel(self, space: Space) -> Channel | None:
        return Channel(space.channel, space.channel, is_private=space.parent in self.private)

    async def channels(self, server: Server) -> list[Channel]:
        return []

    async def pins(self, space: Space) -> list[Message] | None:
        return [message for message in self.pinned if message.space == space]

    async def history(self, space: Space, limit: int) -> list[Message] | None:
        return None
