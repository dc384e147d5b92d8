"""What a page of the console may ask, and the parts that its answers share."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from typing import Literal

from pydantic import Base64Bytes, BaseModel, Field

from bot.commands.call import NOT_FOUND, Call
from bot.commands.spec import Refusal
from bot.pages.views import View, milliseconds
from core.conversation.events import Message, Space, Visibility

PATIENCE_SECONDS = 0.2
"""What takes longer goes on in the background, and the page asks again."""
PAGE_SIZE = 20


class Asking(BaseModel):
    channel: str = Field(default="", max_length=200)
    message: str = Field(default="", max_length=200)
    """Its id, in that channel."""
    days: Literal[7, 30, 90] = 30
    page: int = Field(default=0, ge=0, le=100_000)
    text: str = Field(default="", max_length=8000)
    command: str = ""
    arguments: dict[str, str] = {}
    file: Base64Bytes | None = None

    def start(self, now: datetime) -> datetime:
        """Of the first of its days, which end at midnight UTC."""
        return datetime.combine(now.astimezone(UTC).date() - timedelta(self.days - 1), time(), UTC)

    @property
    def rows(self) -> slice:
        return slice(self.page * PAGE_SIZE, (self.page + 1) * PAGE_SIZE)


Page = Callable[[Call, Asking], Awaitable[View]]


async def in_channel(call: Call, channel_id: str) -> Call:
    """The same call, as if it were made there."""
    channel = await call.outlet.channel(space := Space(*call.server, channel_id))
    if channel is None or not await call.is_a_readable_channel(channel_id):
        raise Refusal(NOT_FOUND)
    visibility = Visibility.PRIVATE if channel.is_private else Visibility.PUBLIC
    return replace(call, space=space, visibility=visibility)


async def message_meant(call: Call, asking: Asking) -> Message:
    if not (found := await call.stored([(Space(*call.server, asking.channel), asking.message)])):
        raise Refusal("That message is gone.")
    return next(iter(found.values()))


async def line_of(call: Call, message: Message, text: str | None = None) -> View:
    return {
        "channel": message.space.channel,
        "message": message.id,
        "place": await call.name_of(message.space.channel),
        "isPublic": message.visibility is Visibility.PUBLIC,
        "author": message.author.name,
        "time": milliseconds(message.time),
        "text": (message.content.full_text if text is None else text)[:4000],
        "link": call.outlet.link_to(message.space, message.id),
    }
