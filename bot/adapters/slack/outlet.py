"""Posting to Slack."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from cachetools import LRUCache
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient

from bot.adapters.edited_stream import EditedStream
from bot.adapters.slack.approval import Approvals
from bot.adapters.slack.buttons import LONGEST_SECTION, with_buttons
from bot.adapters.slack.directory import FAILURES, Directory, error_code, may_pass
from bot.adapters.slack.files import attachments_of
from bot.adapters.slack.incoming import Translator, time_of
from bot.adapters.slack.reading import SlackReading
from bot.adapters.slack.streaming import SlackStream
from bot.concurrency import KeyedLocks
from bot.errors import DeliveryError, EditError
from bot.outlet import Attachment, Button, Outlet, Reply, Stream
from bot.runtime.platform_clock import date_of
from core.conversation.events import Message, Person, Space, Visibility
from core.formats import mrkdwn
from core.guard.links import with_file_names_as_code
from core.policy.reactions import SHORTCODES
from core.text.words import words

_LIMIT = 3800
"""Leaves room under the 4,000 bytes of an edit, for the addressee's name."""
_EDIT_SECONDS = 1.3
"""Slack takes about 50 edits a minute from one workspace."""
_RETRY_SECONDS, _CLOCKS_DIFFER_SECONDS = (1.0, 4.0, 10.0), 3
_CURES = {
    "not_in_channel": "invite the bot to it",
    "missing_scope": "add the chat:write scope and reinstall the app",
    "is_archived": "unarchive it",
    "restricted_action": "allow the bot to post there",
}


class SlackOutlet(SlackReading, Outlet):
    def __init__(
        self,
        client: AsyncWebClient,
        directory: Directory,
        translator: Translator,
        address: str,
        me: Person,
    ) -> None:
        super().__init__(client, directory, translator, address)
        self._me = me
        # Slack has no idempotency key, so the SDK's usual retry after a lost response could post
        # twice. It retries only a 429, which proves that nothing was posted. For the same
        # reason each post has a new connection: a kept one may turn out to have been closed.
        retries = AsyncRateLimitErrorRetryHandler(max_retry_count=3)
        self._client = AsyncWebClient(
            client.token, base_url=client.base_url, retry_handlers=[retries]
        )
        self._one_at_a_time = KeyedLocks()
        self._posted: LRUCache[tuple[str, str], bool] = LRUCache(1000)
        self.approvals = Approvals(self._client)

    @property
    def me(self) -> Person:
        return self._me

    def reply_space(self, asked: Message) -> Space:
        """A thread is Slack's only kind of reply, so one starts under a message in a channel."""
        stays = asked.space.thread or asked.visibility is Visibility.DM
        return asked.space if stays else asked.space.thread_from(asked.id)

    async def post(self, reply: Reply) -> AsyncIterator[Message]:
        parts = _split(reply.text, LONGEST_SECTION if reply.buttons else _LIMIT)
        for index, part in enumerate(parts):
            is_last = index == len(parts) - 1
            own = replace(reply, buttons=reply.buttons if is_last else ())
            yield await self._post_part(own, index, part)

    def has_buttons(self) -> bool:
        return True

    def shows_local_times(self) -> bool:
        return True

    async def time_zone_of(self, person: Person) -> str | None:
        return None if person.relay else (await self._directory.user(person.id)).get("tz")

    def stream(self, reply: Reply) -> Stream | None:
        space, send, edit = self.reply_space(reply.to), self._post_part, self._edit
        edits = EditedStream(
            split=_split,
            send=partial(send, reply),
            edit=partial(edit, reply),
            seconds_between=_EDIT_SECONDS,
        )
        if reply.to.visibility is Visibility.DM or reply.addressee.relay:
            return edits
        return SlackStream(
            self._client,
            space,
            reply.addressee,
            edits,
            partial(self._part, reply),
            partial(self._find, space.channel, space.thread),
        )

    async def react(self, message: Message, emoji: str) -> None:
        channel = message.space.channel
        try:
            await self._client.reactions_add(
                channel=channel, timestamp=message.id, name=SHORTCODES[emoji]
            )
        except FAILURES as error:
            if (code := error_code(error)) != "already_reacted":
                raise DeliveryError(
                    f"Could not react in Slack channel {channel} ({code}); add the "
                    "reactions:write scope and reinstall the app, or turn reactions off."
                ) from None

    async def attachments(self, message: Message) -> Sequence[Attachment]:
        return await attachments_of(self._reader, message)

    async def ask_approval(self, asked: Message, text: str) -> bool:
        return await self.approvals.ask(asked, text)

    async def announce(self, space: Space, text: str) -> str | None:
        return await self._send(space.channel, space.thread, mrkdwn.to_mrkdwn(text))

    async def ask_staff(self, space: Space, text: str, buttons: Sequence[Button]) -> str | None:
        written = mrkdwn.to_mrkdwn(_split(text, LONGEST_SECTION)[0])
        return await self._send(
            space.channel, space.thread, written, with_buttons(written, buttons)
        )

    async def retract(self, space: Space, message_id: str) -> None:
        try:
            try:
                await self._client.chat_delete(channel=space.channel, ts=message_id)
            except SlackApiError as error:
                if "stream" not in error_code(error):
                    raise
                await self._client.chat_stopStream(channel=space.channel, ts=message_id)
                await self._client.chat_delete(channel=space.channel, ts=message_id)
        except FAILURES as error:
            if (code := error_code(error)) != "message_not_found":
                raise DeliveryError(
                    f"Slack would not delete a message ({code}); try again."
                ) from None

    async def _post_part(self, reply: Reply, index: int, part: str) -> Message:
        space = self.reply_space(reply.to)
        text = _written(reply, index, part)
        blocks = with_buttons(text, reply.buttons) if reply.buttons else None
        ts = await self._send(space.channel, space.thread, text, blocks)
        return self._part(reply, ts, part)

    def _part(self, reply: Reply, ts: str, text: str) -> Message:
        message = reply.as_message(self._me, ts, time_of(ts), text)
        return replace(message, space=self.reply_space(reply.to))

    async def _edit(self, reply: Reply, index: int, part: Message) -> None:
        text = _written(reply, index, part.text)
        try:
            await self._client.chat_update(
                channel=part.space.channel, ts=part.id, text=text, blocks=[], parse="none"
            )
        except FAILURES as error:
            kind = (
                DeliveryError if (code := error_code(error)) == "message_not_found" else EditError
            )
            raise kind(f"Slack would not edit a reply ({code}).") from None

    async def _send(
        self, channel: str, thread: str, text: str, blocks: list[dict[str, Any]] | None = None
    ) -> str:
        """After a failure that may pass, it looks for the post, and sends it again if it is not."""
        post = partial(
            self._client.chat_postMessage,
            channel=channel,
            thread_ts=thread or None,
            text=text,
            blocks=blocks,
            unfurl_links=False,
            unfurl_media=False,
        )
        async with self._one_at_a_time[channel]:
            began, pauses, is_in_doubt = time.time(), list(_RETRY_SECONDS), False
            try:
                while True:
                    try:
                        ts = await self._find(channel, thread, text, began) if is_in_doubt else ""
                        ts = ts or str((await post())["ts"])
                        self._posted[channel, ts] = True
                        return ts
                    except FAILURES as error:
                        if not (may_pass(error) and pauses):
                            raise
                        is_in_doubt = True
                        await asyncio.sleep(pauses.pop(0))
            except FAILURES as error:
                code = error_code(error)
                cure = _CURES.get(code, "it is not tried again, in case it arrived")
                raise DeliveryError(
                    f"Could not post in Slack channel {channel} ({code}); {cure}."
                ) from None

    async def _find(self, channel: str, thread: str, text: str, since: float) -> str:
        """The id of a post that was made since then, if it has that text and is not on record."""
        if thread:
            latest = await self._reader.conversations_replies(
                channel=channel, ts=thread, limit=1000
            )
        else:
            latest = await self._reader.conversations_history(channel=channel, limit=100)
        now = date_of(latest.headers.get("Date"))
        start = since + (now.timestamp() - time.time() if now else 0) - _CLOCKS_DIFFER_SECONDS
        wanted = set(words(text))  # Slack adds marks to what it takes for a link.
        async for page in latest:
            for raw in page["messages"]:
                is_new = float(raw["ts"]) > start and (channel, raw["ts"]) not in self._posted
                if is_new and raw.get("user") == self._me.id and wanted <= set(words(raw["text"])):
                    return str(raw["ts"])
            if not thread:
                break
        return ""


def _split(text: str, limit: int = _LIMIT) -> list[str]:
    return mrkdwn.split_for_slack(with_file_names_as_code(text), limit)


def _written(reply: Reply, index: int, part: str) -> str:
    text = mrkdwn.to_mrkdwn(part)
    is_opening = index == 0 and reply.to.visibility is not Visibility.DM
    return _opening(reply.addressee, text) if is_opening else text


def _opening(addressee: Person, text: str) -> str:
    name = f"{mrkdwn.escape(addressee.name[:30])}:" if addressee.relay else f"<@{addressee.id}>"
    starts_block = text.startswith(("```", "&gt;", "•"))
    return name + ("\n" if starts_block else " ") + text
