"""Reading what Slack holds: channels, pins and history."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from cachetools import LRUCache
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.adapters.slack.directory import (
    FAILURES,
    Directory,
    error_code,
    is_hidden,
    is_shared_outside,
    may_pass,
)
from bot.adapters.slack.incoming import Translator, time_of
from bot.adapters.slack.members import FullMembers, is_outsider
from bot.errors import PassingError
from bot.outlet import LONGEST_GAP, Change, Unchanged
from bot.settings.layers import Channel
from core.conversation.events import Deletion, Edit, Message, Person, Purge, Server, Space
from core.formats import mrkdwn
from core.formats.slack_messages import Payload

_log = logging.getLogger(__name__)

_PAGE = 200
PAST_PAUSE_SECONDS = 2.5
"""Reading the past takes half of the 50 calls a minute that Slack allows."""
_MOST_CHANNELS, _MOST_IN_THREAD, _MOST_COMPARED = 2000, 1000, 400


async def paged(
    method: Callable[..., Awaitable[AsyncSlackResponse]], key: str, most: int, **arguments: Any
) -> list[Any]:
    found: list[Any] = []
    async for page in await method(limit=min(most, _PAGE), **arguments):
        found += page[key]
        if len(found) >= most:
            break
    return found[:most]


async def joined_channels(client: AsyncWebClient, user_id: str | None = None) -> list[Payload]:
    """The bot's, or a member's."""
    kinds = "public_channel,private_channel"
    return await paged(
        client.users_conversations, "channels", _MOST_CHANNELS, types=kinds, user=user_id
    )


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
        self._members = FullMembers(self._patient)
        self._pinners: LRUCache[tuple[str, str], str] = LRUCache(10_000)

    def link_to(self, space: Space, message_id: str) -> str | None:
        thread = f"?thread_ts={space.thread}" if space.thread else ""
        return f"{self._address}/archives/{space.channel}/p{message_id.replace('.', '')}{thread}"

    async def channel(self, space: Space) -> Channel | None:
        if space.channel.startswith("D"):
            return Channel(space.channel, "", is_private=False)
        channel = await self._directory.channel(space.channel)
        return _described(space.channel, channel) if channel else None

    def invalidate(self, space: Space) -> None:
        self._directory.invalidate(space.channel)

    def dm_server(self, server: Server) -> Server:
        return server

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
        for item in (item for item in items if "message" in item):
            self._pinners[space.channel, item["message"]["ts"]] = item.get("created_by", "")
        return [replace(message, space=space) for message in pinned]

    async def pinner_of(self, pin: Message) -> Person | None:
        key = self._pinners.get((pin.space.channel, pin.id))
        return Person(key, "") if key else pin.author

    async def history(self, space: Space, limit: int) -> list[Message] | None:
        try:
            if space.thread:  # Slack gives a thread from its start, with its opening message first.
                replies = self._reader.conversations_replies
                found = await paged(
                    replies, "messages", _MOST_IN_THREAD, channel=space.channel, ts=space.thread
                )
                found = [*found[:1], *found[1:][-limit:]]
            else:
                found = await paged(
                    self._reader.conversations_history, "messages", limit, channel=space.channel
                )
        except FAILURES as error:
            return _refused(space, "history", error)
        return await self._translated(space, found)

    async def is_admin(self, space: Space, person: Person) -> bool:
        self._directory.invalidate(person.id)
        user = await self._directory.user(person.id)
        return user.get("team_id") == space.server and bool(
            user.get("is_admin") or user.get("is_owner")
        )

    async def has_outsiders(self, channel: Space) -> bool:
        """Guests and people of other organisations read only the channels that they are in."""
        if not (known := await self._directory.channel(channel.channel)) or is_shared_outside(
            known
        ):
            return True
        return not await self._members.fill(channel.channel)

    async def reads_public_channels(self, dm: Space, person: Person) -> bool:
        """Asked afresh, since a member may have been made a guest."""
        try:
            user = (await self._reader.users_info(user=person.id))["user"]
        except FAILURES:
            return False
        return user.get("team_id") == dm.server and not is_outsider(user)

    async def past(self, channel: Space, since: datetime) -> AsyncIterator[Message]:
        asked: dict[str, Any] = {"channel": channel.channel, "oldest": f"{since.timestamp():.6f}"}
        try:
            async for page in await self._patient.conversations_history(limit=_PAGE, **asked):
                found = list(page["messages"])
                for root in [raw["ts"] for raw in found if raw.get("reply_count")]:
                    replies = self._patient.conversations_replies
                    found += (await paged(replies, "messages", _MOST_IN_THREAD, ts=root, **asked))[
                        1:
                    ]
                    await asyncio.sleep(PAST_PAUSE_SECONDS)
                for message in reversed(await self._translated(channel, found)):
                    yield message
                await asyncio.sleep(PAST_PAUSE_SECONDS * bool(page.get("has_more")))
        except FAILURES as error:
            raise _not_answering(error) from None

    async def active_spaces(
        self, server: Server, since: datetime, known: Sequence[Space]
    ) -> list[Space]:
        """Slack does not say, so every channel is asked, those lately in use first."""
        joined, dms = [], []
        with _passing_faults_raised():
            joined = await self._joined(self._patient)
        with _passing_faults_raised():  # An app from an earlier manifest may not list them.
            dms = await paged(
                self._patient.users_conversations, "channels", _MOST_CHANNELS, types="im"
            )
        ids = (*(channel.id for channel in joined), *(dm["id"] for dm in dms))
        return [*known, *(Space(*server, key) for key in ids)]

    async def messages_since(self, space: Space, since: datetime) -> list[Message] | None:
        """With the new replies under those messages, and under 100 or more older ones."""
        start = since.timestamp()

        async def thread(root: str) -> list[Payload]:
            method, asked = self._patient.conversations_replies, {"oldest": f"{start:.6f}"}
            return await paged(
                method, "messages", LONGEST_GAP, channel=space.channel, ts=root, **asked
            )

        roots: list[Payload] = []
        try:
            if space.thread:
                return await self._translated(space, await thread(space.thread))
            history = self._patient.conversations_history
            async for page in await history(channel=space.channel, limit=_PAGE):
                roots += page["messages"]
                older = sum(float(raw["ts"]) <= start for raw in roots[-2 * _PAGE :])
                if older >= _PAGE // 2 or len(roots) >= LONGEST_GAP:
                    break
        except FAILURES as error:
            if may_pass(error):
                raise _not_answering(error) from None
            return (
                []
                if error_code(error) == "thread_not_found"
                else _refused(space, "history", error) or None
            )
        found = [raw for raw in roots if float(raw["ts"]) > start]
        for root in (raw["ts"] for raw in roots if float(raw.get("latest_reply", 0)) > start):
            with _passing_faults_raised():
                found += await thread(root)
        return await self._translated(space, found)

    async def current_state(self, space: Space, ids: Sequence[str]) -> Sequence[Change]:
        """By the stretch of history that holds them."""
        wanted, now = sorted(ids, key=float), datetime.now(UTC)
        try:
            found, unread, is_limited = await self._stretch(space, wanted)
            if len(wanted) == 1 and not (space.thread or wanted[0] in found):
                # Pins are listed with their channel, though some are replies in a thread.
                with _passing_faults_raised():
                    found, *_ = await self._stretch(space.thread_from(wanted[0]), wanted)
        except FAILURES as error:
            if may_pass(error):
                raise _not_answering(error) from None
            if error_code(error) == "thread_not_found":
                return [Deletion(space, key, now) for key in wanted]
            return [Purge(space.parent, now)] if error_code(error) == "channel_not_found" else []
        changes: list[Change] = []
        for key in wanted:
            if (raw := found.get(key)) and raw.get("subtype") != "tombstone":
                edited_at = time_of(raw.get("edited", {}).get("ts", key))
                changes.append(Edit(space, key, edited_at, await self._translator.content(raw)))
            elif is_limited and not raw:  # A free workspace hides all that is over 90 days old.
                changes.append(Unchanged(key))
            elif key not in unread:
                changes.append(Deletion(space, key, now))
        return changes

    async def _stretch(
        self, space: Space, wanted: Sequence[str]
    ) -> tuple[dict[str, Payload], set[str], bool]:
        """The messages by id, the wanted ids that were not reached, and whether any is hidden."""
        oldest, latest = (
            f"{float(ts) + step:.6f}" for ts, step in ((wanted[0], -0.001), (wanted[-1], 0.001))
        )
        asked: dict[str, Any] = {
            "channel": space.channel,
            "oldest": oldest,
            "latest": latest,
            "limit": _PAGE,
        }
        pages = await (
            self._reader.conversations_replies(ts=space.thread, **asked)
            if space.thread
            else self._reader.conversations_history(**asked)
        )
        found: dict[str, Payload] = {}
        is_limited = False
        async for page in pages:
            found |= {raw["ts"]: raw for raw in page["messages"]}
            is_limited |= bool(page.get("is_limited"))
            if len(found) >= _MOST_COMPARED:
                read = sorted(map(float, found))
                return found, {k for k in wanted if not read[0] <= float(k) <= read[-1]}, is_limited
        return found, set(), is_limited

    async def _joined(self, client: AsyncWebClient) -> list[Channel]:
        joined = await joined_channels(client)
        self._directory.learn(joined)
        return [_described(c["id"], c) for c in joined]

    async def _translated(self, space: Space, found: Iterable[Payload]) -> list[Message]:
        here = {"type": "message", "channel": space.channel}
        events = [await self._translator.event({**raw, **here}) for raw in found]
        return sorted((e for e in events if isinstance(e, Message)), key=lambda m: m.time)


def _described(channel_id: str, channel: Payload) -> Channel:
    topic = mrkdwn.to_markdown(channel.get("topic", {}).get("value", ""), {})
    return Channel(channel_id, channel.get("name", ""), is_hidden(channel), topic=topic)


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
