"""An outlet with no platform behind it, for replay and for the terminal."""

from collections.abc import AsyncIterator, Callable
from itertools import count

from bot.runtime.outlet import Outlet, Reply
from core.clock import Clock
from core.conversation.events import Message, Person


class LocalOutlet(Outlet):
    """Hands each reply, and the message made of it, to `show`."""

    def __init__(
        self,
        me: Person,
        clock: Clock,
        show: Callable[[Reply, Message], None],
        *,
        joins_context: bool = True,
        next_id: Callable[[], str] | None = None,
    ) -> None:
        self._me = me
        self._clock = clock
        self._show = show
        self._joins_context = joins_context
        self._next_id = next_id or map("chimein-reply-{}".format, count(1)).__next__

    @property
    def me(self) -> Person:
        return self._me

    async def post(self, reply: Reply) -> AsyncIterator[Message]:
        message = reply.as_message(self._me, self._next_id(), self._clock.now(), reply.text)
        self._show(reply, message)
        if self._joins_context:
            yield message
