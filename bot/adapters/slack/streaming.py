"""A reply that is shown through Slack's streaming calls.

They only append, and only in a thread. So the finished text is put in by an edit, and wherever
Slack refuses to stream, the whole reply is shown by edits.
"""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.adapters.edited_stream import EditedStream
from bot.adapters.slack.directory import FAILURES, error_code
from bot.errors import DeliveryError
from core.conversation.events import Message, Person, Space

_PING = re.compile(r"<(?=[@!#])|@(?=channel|here|everyone)", re.IGNORECASE)
_PAUSE_SECONDS = 1.0
_JOINER = "\u2060"
"""It is invisible, and keeps Slack from seeing a mention."""


class SlackStream:
    def __init__(
        self,
        client: AsyncWebClient,
        space: Space,
        addressee: Person,
        edits: EditedStream,
        as_part: Callable[[str, str], Message],
        find: Callable[[str, float], Awaitable[str]],
    ) -> None:
        """`as_part` makes a message from its id and its text.

        `find` gives the id of a post with some text, if one was made since some time.
        """
        self._find = find
        self.parts, self.seconds_between = edits.parts, edits.seconds_between
        self._client, self._space, self._addressee = client, space, addressee
        self._edits, self._as_part = edits, as_part
        self._streamed: str | None = None
        self._is_in_doubt = False

    async def show(self, text: str, is_final: bool) -> None:
        if self._is_in_doubt:
            raise DeliveryError("A part of a reply may have arrived, so it is not sent again.")
        first, *rest = self._edits.split(text)
        # The guard closes a code block that is still being written.
        piece = _PING.sub(rf"\g<0>{_JOINER}", first.removesuffix("\n```"))
        if not (self.parts or is_final or rest):
            await self._start(piece)
        if self._streamed is not None:
            if not (is_final or rest) and await self._append(self._streamed, piece):
                return
            self._streamed = None
            with suppress(*FAILURES):  # The edit that follows says whether anything is wrong.
                await self._client.chat_stopStream(channel=self._space.channel, ts=self.parts[0].id)
        await self._edits.show(text, is_final)

    async def _start(self, piece: str) -> None:
        space, person, began = self._space, self._addressee, time.time()
        try:
            response = await self._client.chat_startStream(
                channel=space.channel,
                thread_ts=space.thread,
                markdown_text=f"<@{person.id}>" + ("\n" if piece[:1] in "`>#-*|1" else " ") + piece,
                recipient_user_id=person.id,
                recipient_team_id=space.server,
            )
            ts = str(response["ts"])
        except FAILURES as error:
            if isinstance(error, SlackApiError) and error.response.status_code < 500:
                return
            try:
                await asyncio.sleep(_PAUSE_SECONDS)
                if not (ts := await self._find(piece, began)):
                    return
            except FAILURES:
                self._is_in_doubt = True
                raise DeliveryError(
                    f"Could not start a reply on Slack ({error_code(error)})."
                ) from None
        self.parts.append(self._as_part(ts, ""))
        self._streamed = piece

    async def _append(self, streamed: str, piece: str) -> bool:
        if not piece.startswith(streamed):
            return False
        try:
            if more := piece.removeprefix(streamed):
                await self._client.chat_appendStream(
                    channel=self._space.channel, ts=self.parts[0].id, markdown_text=more
                )
        except FAILURES:
            return False
        self._streamed = piece
        return True
