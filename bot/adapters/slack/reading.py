"""Reading what Slack holds: channels, pins and history."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.adapters.slack.directory import FAILURES, Directory, error_code, is_hidden, may_pass
from bot.adapters.slack.incoming import Translator
from bot.errors import PassingError
from bot.runtime.outlet import MOST_MISSED
from bot.settings.layers import Channel
from core.conversation.events import Message, Server, Space
from core.formats.slack_messages import Payload

_log = logging.getLogger(__name__)

_PAGE = 200
_MOST_CHANNELS = 2000


async def paged(
    method: Callable[..., Awaitable[AsyncSlackResponse]], key: str, most: int, **arguments: Any
) -> list[Any]:
    found: list[Any] = []
    async for page in await method(limit=min(most, _PAGE), **arguments):
        found += page[key]
        if len(found) >= most:
            break
    return found[:most]


class SlackReading:
    """The part of the outlet that only reads."""

    def __init__(
        self, client: AsyncWebClient, directory: Directory, translator: Translator, address: str
    ) -> None:
        """`address` is the workspace's, such as https://acme.slack.com/."""
        self._reader = client
        waits = AsyncRateLimitErrorRetryHandler(max_retry_count=10)
        self._patient = AsyncWebClient(
            client.token, base_url=client.base_url, session=client.session, retry_handlers=[waits]
        )
        self._directory = directory
        self._translator = translator
        self._address = address.rstrip("/")

    def link_to(self, space: Space, message_id: str) -> str | None:
        thread = f"?thread_ts={space.thread}" if space.thread else ""
        return f"{self._address}/archives/{space.channel}/p{message_id.replace('.', '')}{thread}"

    async def channel(self, space: Space) -> Channel | None:
        if space.channel.startswith("D"):
            return Channel(space.channel, "", is_private=False)
        channel = await self._directory.channel(space.channel)
        return (
            Channel(space.channel, channel.get("name", ""), is_hidden(channel)) if channel else None
        )

    async def channels(self, server: Server) -> list[Channel]:
        try:
            return await self._joined(self._reader)
        except FAILURES as error:
            _log.warning("Cannot list the bot's Slack channels (%s).", error_code(error))
            return []

    async def pins(self, space: Space) -> list[Message] | None:
        """Slack lists a thread's pins with its channel's."""
        if space.thread:
            return None
        try:
            items = (await self._reader.pins_list(channel=space.channel))["items"]
        except FAILURES as error:
            return _refused(space, "pins", error)
        pinned = await self._translated(space, (i["message"] for i in items if "message" in i))
        return [replace(message, space=space) for message in pinned]

    async def history(self, space: Space, limit: int) -> list[Message] | None:
        try:
            found = await paged(
                self._reader.conversations_history, "messages", limit, channel=space.channel
            )
        except FAILURES as error:
            return _refused(space, "history", error)
        return await self._translated(space, found)

    async def stirred(self, server: Server, since: datetime, known: Sequence[Space]) -> list[Space]:
        """Slack does not say, so every channel is asked, those lately in use first."""
        joined = []
        with _passing_faults_raised():
            joined = await self._joined(self._patient)
        return [*known, *(Space(*server, channel.id) for channel in joined)]

    async def missed(self, space: Space, since: datetime) -> list[Message] | None:
        """With the threads under what is found. A thread under an older message is not seen."""
        asked = {"channel": space.channel, "oldest": f"{since.timestamp():.6f}"}

        async def thread(root: str) -> list[Payload]:
            method = self._patient.conversations_replies
            return await paged(method, "messages", 5 * MOST_MISSED, ts=root, **asked)

        try:
            if space.thread:
                return await self._translated(space, await thread(space.thread))
            # Twice as many, since some will be notices.
            found = await paged(
                self._patient.conversations_history, "messages", 2 * MOST_MISSED, **asked
            )
        except FAILURES as error:
            if may_pass(error):
                raise _not_answering(error) from None
            return (
                []
                if error_code(error) == "thread_not_found"
                else _refused(space, "history", error) or None
            )
        for root in [raw["ts"] for raw in found if raw.get("reply_count")]:
            with _passing_faults_raised():
                found += await thread(root)
        return await self._translated(space, found)

    async def _joined(self, client: AsyncWebClient) -> list[Channel]:
        kinds = "public_channel,private_channel"
        joined = await paged(client.users_conversations, "channels", _MOST_CHANNELS, types=kinds)
        self._directory.learn(joined)
        return [Channel(c["id"], c["name"], is_hidden(c)) for c in joined]

    async def _translated(self, space: Space, found: Iterable[Payload]) -> list[Message]:
        here = {"type": "message", "channel": space.channel}
        events = [await self._translator.event({**raw, **here}) for raw in found]
        return sorted((e for e in events if isinstance(e, Message)), key=lambda m: m.time)


@contextmanager
def _passing_faults_raised() -> Iterator[None]:
    """A refusal is passed over."""
    try:
        yield
    except FAILURES as error:
        if may_pass(error):
            raise _not_answering(error) from None


def _not_answering(error: Exception) -> PassingError:
    return PassingError(f"Slack did not answer ({error_code(error)}).")


def _refused(space: Space, what: str, error: Exception) -> list[Message] | None:
    if error_code(error) in ("channel_not_found", "not_in_channel"):
        return []  # It is gone, or the bot has been put out. Nothing of it may be used.
    _log.warning(
        "Cannot read the %s of Slack channel %s (%s); `chimein doctor` checks the scopes.",
        what,
        space.channel,
        error_code(error),
    )
    return None
