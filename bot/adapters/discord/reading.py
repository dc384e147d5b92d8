"""Reading what Discord holds: channels, pins and history."""

import asyncio
import logging
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import aiohttp
import discord

from bot.adapters.discord.incoming import Channel as DiscordChannel
from bot.adapters.discord.incoming import Translator, is_speech, space_of, visibility_of
from bot.errors import PassingError
from bot.outlet import LONGEST_GAP, Change
from bot.settings.layers import Channel
from core.conversation.events import Deletion, Message, Person, Purge, Server, Space, Visibility

_log = logging.getLogger(__name__)

_SECONDS = 20
_MOST_PINS = 250
_POSTS_AT_ONCE = 5
_MOST_COMPARED = 300
_UNKNOWN_CHANNEL, _UNKNOWN_MESSAGE = 10003, 10008
_FAILURES = (discord.HTTPException, aiohttp.ClientError, OSError)


class DiscordReading:
    """The part of the outlet that only reads."""

    def __init__(self, client: discord.Client, translator: Translator) -> None:
        self._client = client
        self._translator = translator

    def link_to(self, space: Space, message_id: str) -> str | None:
        place = f"{space.server or '@me'}/{space.thread or space.channel}"
        return f"https://discord.com/channels/{place}/{message_id}"

    async def channel(self, space: Space) -> Channel | None:
        if not space.server:
            return Channel(space.channel, "", is_private=False)
        channel = self._known(space.parent)
        if channel is None:
            return None
        thread = self._known(space) if space.thread else None
        if space.thread and (not isinstance(thread, discord.Thread) or thread.is_private()):
            return replace(described(channel), readers=frozenset())  # Roles do not open these.
        return described(channel)

    async def channels(self, server: Server) -> list[Channel]:
        guild = self._client.get_guild(int(server.server or 0))
        every: list[discord.abc.GuildChannel] = (
            [*guild.text_channels, *guild.forums] if guild else []
        )
        return [described(c) for c in every if c.permissions_for(c.guild.me).view_channel]

    async def pins(self, space: Space) -> list[Message] | None:
        channel = self._known(space)
        if not isinstance(channel, discord.abc.Messageable):
            return None
        return await self._read(space, self._translated(channel, channel.pins(limit=_MOST_PINS)))

    async def history(self, space: Space, limit: int) -> list[Message] | None:
        channel = self._known(space)
        guild = self._client.get_guild(int(space.server or 0))
        if guild and guild.me and not (channel and channel.permissions_for(guild.me).view_channel):
            return []  # It is gone, or the bot has been put out. Nothing of it may be used.
        if isinstance(channel, discord.ForumChannel):
            return await self._read(space, self._openings(channel, limit), seconds=None)
        # Without the permission Discord answers with an empty list, which would pass for one.
        if isinstance(channel, discord.abc.Messageable) and _has_history(channel):
            return await self._read(space, self._translated(channel, channel.history(limit=limit)))
        return None

    async def is_admin(self, space: Space, person: Person) -> bool:
        if (guild := self._client.get_guild(int(space.server or 0))) is None:
            return False
        granted = [role.permissions for role in guild.roles if str(role.id) in person.roles]
        return str(guild.owner_id) == person.id or any(
            p.manage_guild or p.administrator for p in granted
        )

    def reads_history(self, space: Space, person: Person) -> bool:
        """A thread goes by its channel. Somebody behind a bridge has no roles."""
        if not space.server:
            return True
        if (channel := self._known(space.parent)) is None:
            return False
        if not person.id.isdecimal():
            return channel.permissions_for(channel.guild.default_role).read_message_history
        if not person.roles:  # A message that was stored or fetched does not give them.
            granted = map(channel.permissions_for, channel.guild.roles)
            is_open = all(each.read_message_history for each in granted if each.view_channel)
            overwrites = getattr(channel, "overwrites", {}).items()
            denied = [who.id for who, given in overwrites if given.read_message_history is False]
            is_own = (key == int(person.id) or channel.guild.get_role(key) for key in denied)
            return is_open and not any(is_own)
        user = {"id": person.id, "username": "", "discriminator": "0", "avatar": None}
        roles = [key for key in person.roles if key != space.server]
        data: Any = {"user": user, "roles": roles, "flags": 0}
        member = discord.Member(data=data, guild=channel.guild, state=channel._state)
        return channel.permissions_for(member).read_message_history

    async def has_outsiders(self, channel: Space) -> bool:
        return False  # `Channel.barred` names whoever is kept out of a public channel.

    async def past(self, channel: Space, since: datetime) -> AsyncIterator[Message]:
        """discord.py waits out rate limits."""
        known = self._known(channel)
        if not isinstance(known, discord.TextChannel | discord.ForumChannel) or not _has_history(
            known
        ):
            return
        try:
            threads = {thread.id: thread for thread in known.threads if not thread.is_private()}
            async for thread in known.archived_threads(limit=None):
                if thread.archive_timestamp < since:
                    break
                threads[thread.id] = thread
            for place in (known, *threads.values()):
                if isinstance(place, discord.abc.Messageable):
                    async for message in place.history(limit=None):
                        if message.created_at < since:
                            break
                        if is_speech(message):
                            yield await self._translator.message(message, place)
        except _FAILURES as error:
            raise PassingError(f"Discord did not answer ({type(error).__name__}).") from None

    async def active_spaces(
        self, server: Server, since: datetime, known: Sequence[Space]
    ) -> list[Space]:
        """Discord names each channel's last message, but lists no DMs."""
        if not server.server:
            return list(known)
        guild, after = (
            self._client.get_guild(int(server.server)),
            discord.utils.time_snowflake(since),
        )
        places: list[discord.TextChannel | discord.VoiceChannel | discord.Thread] = (
            [*guild.text_channels, *guild.voice_channels, *guild.threads] if guild else []
        )
        return [space_of(place) for place in places if (place.last_message_id or 0) > after]

    async def messages_since(self, space: Space, since: datetime) -> list[Message] | None:
        async def latest(channel: DiscordChannel, source: discord.abc.Messageable) -> list[Message]:
            found: list[Message] = []
            history = source.history(limit=None)
            while message := await asyncio.wait_for(anext(history, None), _SECONDS):
                if message.created_at <= since or len(found) == LONGEST_GAP:
                    break
                if is_speech(message):
                    found.append(await self._translator.message(message, channel))
            return found

        async def in_dm() -> list[Message]:
            channel = await self._client.fetch_channel(int(space.channel))
            return await latest(channel, channel) if isinstance(channel, discord.DMChannel) else []

        if not space.server:
            return await self._read(space, in_dm(), insists=True, seconds=None)
        channel = self._known(space)
        if isinstance(channel, discord.abc.Messageable) and _has_history(channel):
            return await self._read(space, latest(channel, channel), insists=True, seconds=None)
        return None

    async def current_state(self, space: Space, ids: Sequence[str]) -> Sequence[Change]:
        """One message is asked for by its id, and several by the stretch of history that holds
        them.
        """
        wanted, now = sorted(int(key) for key in ids if key.isdecimal()), datetime.now(UTC)
        known = self._known(space)
        if not wanted or (known and not _has_history(known)):
            return []  # Without the permission Discord answers as if they were all gone.
        try:
            async with asyncio.timeout(_SECONDS):
                channel = known or await self._client.fetch_channel(
                    int(space.thread or space.channel)
                )
                is_shut = isinstance(channel, discord.Thread) and not (
                    channel.parent and _has_history(channel)
                )
                if is_shut or not isinstance(channel, discord.abc.Messageable):
                    return []
                found, oldest = await _stretch(channel, wanted)
        except (discord.Forbidden, discord.NotFound) as error:
            return [Purge(space, now)] if error.code == _UNKNOWN_CHANNEL else []
        except _FAILURES as error:
            raise PassingError(f"Discord did not answer ({type(error).__name__}).") from None
        return [
            await self._translator.edit(space, found[key])
            if key in found
            else Deletion(space, str(key), now)
            for key in wanted
            if key >= oldest
        ]

    def _known(self, space: Space) -> discord.abc.GuildChannel | discord.Thread | None:
        """Only from the space's own server."""
        guild, key = self._client.get_guild(int(space.server or 0)), space.thread or space.channel
        return guild.get_channel_or_thread(int(key)) if guild and key.isdecimal() else None

    async def _translated(
        self,
        channel: discord.abc.GuildChannel | discord.Thread,
        found: AsyncIterable[discord.Message],
    ) -> list[Message]:
        return [await self._translator.message(m, channel) async for m in found if is_speech(m)]

    async def _openings(self, forum: discord.ForumChannel, limit: int) -> list[Message]:
        """Each post takes a call of its own, so each has its own time limit."""
        async with asyncio.timeout(_SECONDS):
            threads = [*forum.threads, *[t async for t in forum.archived_threads(limit=limit)]]
        few_at_once = asyncio.Semaphore(_POSTS_AT_ONCE)

        async def opening(thread: discord.Thread) -> Message | None:
            with suppress(discord.NotFound):
                async with few_at_once, asyncio.timeout(_SECONDS):
                    return await self._translator.message(
                        await thread.fetch_message(thread.id), thread
                    )
            return None

        found = await asyncio.gather(*map(opening, threads[:limit]), return_exceptions=True)
        failures = [each for each in found if isinstance(each, BaseException)]
        if len(failures) > len(found) // 2:
            raise failures[0]
        if failures:
            _log.warning("Discord did not give %d of forum %s's posts.", len(failures), forum.id)
        return [each for each in found if isinstance(each, Message)]

    async def _read(
        self,
        space: Space,
        work: Awaitable[list[Message]],
        insists: bool = False,
        seconds: float | None = _SECONDS,
    ) -> list[Message] | None:
        try:
            async with asyncio.timeout(seconds):
                return sorted(await work, key=lambda message: int(message.id))
        except _FAILURES as error:
            if insists and not isinstance(error, discord.Forbidden | discord.NotFound):
                raise PassingError(f"Discord did not answer ({type(error).__name__}).") from None
            _log.warning(
                "Cannot read Discord channel %s (%s); the bot needs Read Message History there.",
                space.thread or space.channel,
                getattr(error, "status", type(error).__name__),
            )
            return None


async def _stretch(
    channel: discord.abc.Messageable, wanted: Sequence[int]
) -> tuple[dict[int, discord.Message], int]:
    """The messages from the last wanted one back, and the least id that the reading covers."""
    if len(wanted) == 1:
        try:
            return {wanted[0]: await channel.fetch_message(wanted[0])}, 0
        except discord.NotFound as error:
            if error.code != _UNKNOWN_MESSAGE:
                raise
            return {}, 0
    found = {}
    async for message in channel.history(
        limit=_MOST_COMPARED, before=discord.Object(wanted[-1] + 1)
    ):
        found[message.id] = message
        if message.id <= wanted[0]:
            break
    return found, min(found) if len(found) == _MOST_COMPARED else 0


def described(channel: discord.abc.GuildChannel | discord.Thread) -> Channel:
    is_private = visibility_of(channel) is not Visibility.PUBLIC
    if isinstance(channel, discord.Thread):
        return Channel(str(channel.id), channel.name, is_private)
    named = {who.id: given.view_channel for who, given in channel.overwrites.items()}
    # Other bots' roles come and go, and an administrator can read everything.
    roles = (
        r for r in channel.guild.roles if not (r.is_bot_managed() or r.permissions.administrator)
    )
    readers = [r.id for r in roles if is_private and channel.permissions_for(r).view_channel]
    readers += [
        key for key, may in named.items() if is_private and may and not channel.guild.get_role(key)
    ]
    barred = (key for key, may in named.items() if may is False and key != channel.guild.id)
    topic = getattr(channel, "topic", None) or ""
    return Channel(
        str(channel.id),
        channel.name,
        is_private,
        frozenset(map(str, readers)),
        frozenset(map(str, barred)),
        topic,
        guards_history=getattr(channel, "nsfw", False)
        or any(given.read_message_history is False for given in channel.overwrites.values()),
    )


def _has_history(channel: discord.abc.GuildChannel | discord.Thread) -> bool:
    return channel.permissions_for(channel.guild.me).read_message_history
