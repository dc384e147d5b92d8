"""Posting to Discord."""

import asyncio
import hashlib
import secrets
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import aiohttp
import discord
from cachetools import LRUCache
from tenacity import (
    AsyncRetrying,
    retry_if_exception_type,
    stop_after_attempt,
    wait_chain,
    wait_fixed,
)

from bot.adapters.discord.approval import ApprovalButtons
from bot.adapters.discord.buttons import view_of
from bot.adapters.discord.incoming import Translator
from bot.adapters.discord.reading import DiscordReading
from bot.adapters.edited_stream import EditedStream
from bot.errors import DeliveryError, EditError, PassingError
from bot.outlet import Attachment, Button, Outlet, Reply, Stream
from core.conversation.events import Message, Person, Space, Visibility
from core.text.splitting import split_message

_LIMIT = 2000
_ROOM_FOR_MENTION = 25
_RETRY_SECONDS = (1, 4)
_NONCE_LASTS_SECONDS = 60
"""Discord says "a few minutes". After that, another try could post twice."""
_TYPING_SECONDS = 8
_EDIT_SECONDS = 1.2
"""A channel takes about five edits in five seconds."""
_NO_HISTORY_PERMISSION = 160002
_PASSING = (discord.DiscordServerError, aiohttp.ClientError, OSError, TimeoutError)


class DiscordOutlet(DiscordReading, Outlet):
    def __init__(self, client: discord.Client, translator: Translator, me: Person) -> None:
        super().__init__(client, translator)
        self._me = me
        self._opened_with: LRUCache[int, str] = LRUCache(1000)
        """By a post's id, the member whom its text mentions, for want of a native reply."""

    @property
    def me(self) -> Person:
        return self._me

    def names_in(self, space: Space) -> Sequence[str]:
        guild = self._client.get_guild(int(space.server or 0))
        return [guild.me.display_name] if guild and guild.me else []

    async def show_typing(self, space: Space) -> None:
        with suppress(discord.HTTPException, *_PASSING):
            while True:
                await self._channel(space).typing()
                await asyncio.sleep(_TYPING_SECONDS)

    async def post(self, reply: Reply) -> AsyncIterator[Message]:
        parts = _split(reply.text)
        for index, text in enumerate(parts):
            is_last = index == len(parts) - 1
            own = replace(reply, buttons=reply.buttons if is_last else ())
            yield await self._post_part(own, reply.occasion, index, text)

    def has_buttons(self) -> bool:
        return True

    def shows_local_times(self) -> bool:
        return True

    def stream(self, reply: Reply) -> Stream | None:
        # With the nonce of a reply that was taken back, Discord would post nothing.
        send = partial(self._post_part, reply, secrets.token_hex(8))
        return EditedStream(split=_split, send=send, edit=self._edit, seconds_between=_EDIT_SECONDS)

    async def react(self, message: Message, emoji: str) -> None:
        try:
            await (
                self._channel(message.space)
                .get_partial_message(int(message.id))
                .add_reaction(emoji)
            )
        except (discord.HTTPException, *_PASSING) as error:
            cause = getattr(error, "status", type(error).__name__)
            raise DeliveryError(
                f"Could not react in Discord channel {message.space.channel} ({cause}); give the "
                "bot Add Reactions there, or turn reactions off."
            ) from None

    async def ask_approval(self, asked: Message, text: str) -> bool:
        buttons, pings = ApprovalButtons(asked.author.id), discord.AllowedMentions.none()
        try:
            sent = await self._channel(asked.space).send(
                f"<@{asked.author.id}> {text}",
                view=buttons,
                allowed_mentions=pings,
                suppress_embeds=True,
            )
        except (discord.HTTPException, *_PASSING) as error:
            raise DeliveryError(_explain(error, asked.space)) from None
        try:
            return await buttons.answer
        finally:
            buttons.stop()
            with suppress(DeliveryError):
                await self.retract(asked.space, str(sent.id))

    async def attachments(self, message: Message) -> Sequence[Attachment]:
        with _as_passing():
            found = await self._channel(message.space).fetch_message(int(message.id))

        async def read(file: discord.Attachment) -> bytes:
            with _as_passing():
                return await file.read()

        forwarded = (file for forward in found.message_snapshots for file in forward.attachments)
        files = (*found.attachments, *forwarded)
        return [Attachment(file.filename, file.size, partial(read, file)) for file in files]

    async def announce(self, space: Space, text: str) -> str | None:
        return await self.ask_staff(space, text, ())

    async def ask_staff(self, space: Space, text: str, buttons: Sequence[Button]) -> str | None:
        if not space.thread and self._known(space) is None:
            raise DeliveryError(f"Server {space.server} has no channel {space.channel} to post in.")
        try:
            pings = discord.AllowedMentions.none()
            send = partial(self._channel(space).send, allowed_mentions=pings, suppress_embeds=True)
            sent = await (send(text, view=view_of(buttons)) if buttons else send(text))
        except (discord.HTTPException, *_PASSING) as error:
            raise DeliveryError(_explain(error, space)) from None
        return str(sent.id)

    async def retract(self, space: Space, message_id: str) -> None:
        try:
            with suppress(discord.NotFound):
                await self._channel(space).get_partial_message(int(message_id)).delete()
        except (discord.HTTPException, *_PASSING) as error:
            cause = getattr(error, "status", type(error).__name__)
            raise DeliveryError(
                f"Discord would not delete a message ({cause}); try again."
            ) from None

    async def _post_part(self, reply: Reply, salt: str, index: int, text: str) -> Message:
        nonce = hashlib.sha256(f"{reply.to.id}/{index}{salt}".encode()).hexdigest()[:24]
        try:
            sent = await self._send_with_retries(reply, index, text, nonce)
        except (discord.HTTPException, *_PASSING) as error:
            raise DeliveryError(_explain(error, reply.to.space)) from None
        return reply.as_message(self._me, str(sent.id), sent.created_at, text)

    async def _edit(self, index: int, part: Message) -> None:
        message = self._channel(part.space).get_partial_message(int(part.id))
        # Discord works out whom a message mentions anew at each edit, and notifies nobody again.
        text, pings = part.text, discord.AllowedMentions.none()
        pings.replied_user = True
        if member_id := self._opened_with.get(message.id):
            text, pings.users = f"<@{member_id}> {text}", [discord.Object(member_id)]
        try:
            await message.edit(content=text, allowed_mentions=pings)
        except (discord.HTTPException, *_PASSING) as error:
            kind = DeliveryError if isinstance(error, discord.NotFound) else EditError
            raise kind(_explain(error, part.space)) from None

    async def _send_with_retries(
        self, reply: Reply, index: int, text: str, nonce: str
    ) -> discord.Message:
        """discord.py gives up on a 503 or a lost response. The nonce makes another try safe."""
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_PASSING),
            wait=wait_chain(*map(wait_fixed, _RETRY_SECONDS)),
            stop=stop_after_attempt(len(_RETRY_SECONDS) + 1),
            reraise=True,
        )
        async with asyncio.timeout(_NONCE_LASTS_SECONDS):
            return await retrying(self._send, reply, index, text, nonce)

    async def _send(self, reply: Reply, index: int, text: str, nonce: str) -> discord.Message:
        channel = self._channel(reply.to.space)
        pings = discord.AllowedMentions.none()
        send = partial(channel.send, nonce=nonce, allowed_mentions=pings, suppress_embeds=True)
        if reply.buttons:
            send = partial(send, view=view_of(reply.buttons))
        if index == 0 and reply.to.visibility is not Visibility.DM:
            reference = channel.get_partial_message(int(reply.to.id))
            try:
                if not reply.for_another:
                    return await send(
                        text,
                        reference=reference.to_reference(fail_if_not_exists=False),
                        mention_author=True,
                    )
            except discord.HTTPException as error:
                if error.code != _NO_HISTORY_PERMISSION:
                    raise
            if reply.addressee.id.isdecimal():
                pings.users = [discord.Object(reply.addressee.id)]
                sent = await send(f"<@{reply.addressee.id}> {text}")
                self._opened_with[sent.id] = reply.addressee.id
                return sent
        return await send(text)

    def _channel(self, space: Space) -> discord.PartialMessageable:
        guild_id = int(space.server) if space.server else None
        channel_id = int(space.thread or space.channel)
        return self._client.get_partial_messageable(channel_id, guild_id=guild_id)


def _split(text: str) -> list[str]:
    return split_message(text, _LIMIT - _ROOM_FOR_MENTION)


@contextmanager
def _as_passing() -> Iterator[None]:
    try:
        yield
    except (discord.HTTPException, *_PASSING) as error:
        cause = getattr(error, "status", type(error).__name__)
        raise PassingError(f"Discord would not give a file ({cause}).") from None


def _explain(error: Exception, space: Space) -> str:
    start = f"Could not post in Discord channel {space.thread or space.channel}"
    if isinstance(error, discord.Forbidden):
        return (
            f"{start}: permission is missing; give the bot View Channel, Send Messages and "
            "Send Messages in Threads there."
        )
    if isinstance(error, discord.HTTPException):
        return f"{start}: Discord answered {error.status}, code {error.code}."
    return f"{start}: the connection failed ({type(error).__name__})."
