"""Reading what Discord holds: channels, pins and history."""

import asyncio
import logging
from collections.abc import AsyncIterable, Awaitable, Sequence
from contextlib import suppress
from datetime import datetime

import aiohttp
import discord

from bot.adapters.discord.incoming import Channel as DiscordChannel
from bot.adapters.discord.incoming import Translator, is_speech, space_of, visibility_of
from bot.errors import PassingError
from bot.runtime.outlet import MOST_MISSED
from bot.settings.layers import Channel
from core.conversation.events import Message, Server, Space, Visibility

_log = logging.getLogger(__name__)

_SECONDS = 20
_MOST_PINS = 250
_MOST_FORUM_POSTS = 100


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
        return _described(channel) if channel else None

    async def channels(self, server: Server) -> list[Channel]:
        guild = self._client.get_guild(int(server.server or 0))
        every: list[discord.abc.GuildChannel] = (
            [*guild.text_channels, *guild.forums] if guild else []
        )
        return [_described(c) for c in every if c.permissions_for(c.guild.me).view_channel]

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
            return await self._read(space, self._openings(channel, min(limit, _MOST_FORUM_POSTS)))
        # Without the permission Discord answers with an empty list, which would pass for one.
        if isinstance(channel, discord.abc.Messageable) and _has_history(channel):
            return await self._read(space, self._translated(channel, channel.history(limit=limit)))
        return None

    async def stirred(self, server: Server, since: datetime, known: Sequence[Space]) -> list[Space]:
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

    async def missed(self, space: Space, since: datetime) -> list[Message] | None:
        async def latest(channel: DiscordChannel, source: discord.abc.Messageable) -> list[Message]:
            found: list[Message] = []
            async for message in source.history(limit=None):
                if message.created_at <= since or len(found) == MOST_MISSED:
                    break
                found += [self._translator.message(message, channel)] if is_speech(message) else []
            return found

        async def in_dm() -> list[Message]:
            channel = await self._client.fetch_channel(int(space.channel))
            return await latest(channel, channel) if isinstance(channel, discord.DMChannel) else []

        if not space.server:
            return await self._read(space, in_dm(), insists=True)
        channel = self._known(space)
        if isinstance(channel, discord.abc.Messageable) and _has_history(channel):
            return await self._read(space, latest(channel, channel), insists=True)
        return None

    def _known(self, space: Space) -> discord.abc.GuildChannel | discord.Thread | None:
        """Only from the space's own server."""
        guild, key = self._client.get_guild(int(space.server or 0)), space.thread or space.channel
        return guild.get_channel_or_thread(int(key)) if guild and key.isdecimal() else None

    async def _translated(
        self,
        channel: discord.abc.GuildChannel | discord.Thread,
        found: AsyncIterable[discord.Message],
    ) -> list[Message]:
        return [self._translator.message(m, channel) async for m in found if is_speech(m)]

    async def _openings(self, forum: discord.ForumChannel, limit: int) -> list[Message]:
        threads = [*forum.threads, *[t async for t in forum.archived_threads(limit=limit)]]
        openings = []
        for thread in threads[:limit]:
            with suppress(discord.NotFound):
                openings.append(
                    self._translator.message(await thread.fetch_message(thread.id), thread)
                )
        return openings

    async def _read(
        self, space: Space, work: Awaitable[list[Message]], insists: bool = False
    ) -> list[Message] | None:
        try:
            async with asyncio.timeout(_SECONDS):
                return sorted(await work, key=lambda message: int(message.id))
        except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
            if insists and not isinstance(error, discord.Forbidden | discord.NotFound):
                raise PassingError(f"Discord did not answer ({type(error).__name__}).") from None
            _log.warning(
                "Cannot read Discord channel %s (%s); the bot needs Read Message History there.",
                space.thread or space.channel,
                getattr(error, "status", type(error).__name__),
            )
            return None


def _described(channel: discord.abc.GuildChannel | discord.Thread) -> Channel:
    return Channel(str(channel.id), channel.name, visibility_of(channel) is not Visibility.PUBLIC)


def _has_history(channel: discord.abc.GuildChannel | discord.Thread) -> bool:
    return channel.permissions_for(channel.guild.me).read_message_history
