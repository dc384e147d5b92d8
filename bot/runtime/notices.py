"""What the bot says once, unasked: who it is, and why it is off in a private channel."""

import logging

from bot.errors import DeliveryError
from bot.runtime.outlet import Outlet
from bot.runtime.services import Services
from core.conversation.events import Message, Space

_log = logging.getLogger(__name__)

_INTRODUCTION = (
    "Hello, I'm {name}, a bot. Mention me and I'll answer. I read the public channels that I can "
    "see, to follow who is talking to whom, and keep what I read encrypted for {days} days. "
    "`/chimein me optout` stops me reading you, and `/chimein help` lists the rest."
)
_OFF_HERE = (
    "I'm off in private and shared channels, and keep nothing said here. "
    "An admin can turn me on with `/chimein set mode follow`."
)


class Notices:
    def __init__(self, services: Services, outlet: Outlet) -> None:
        self._services = services
        self._outlet = outlet

    async def introduce(self, space: Space, retention_days: int) -> bool:
        """Once for each server. False if it has before."""
        text = _INTRODUCTION.format(name=self._outlet.me.name, days=retention_days)
        return await self._once(space, "", "introduction", text)

    async def on_private(self, message: Message) -> None:
        """Once for each channel, if it is mentioned."""
        if self._outlet.me in message.addressees and not message.author.is_bot:
            await self._once(message.space, message.space.channel, "private", _OFF_HERE)

    async def _once(self, space: Space, channel: str, kind: str, text: str) -> bool:
        if is_first := await self._services.posts.claim_notice(space.home, channel, kind):
            try:
                await self._outlet.announce(space, text)
            except DeliveryError as error:
                _log.warning("%s", error)
        return is_first
