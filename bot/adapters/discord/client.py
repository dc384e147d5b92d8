"""Listening to Discord's gateway."""

import logging
import time
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import aiohttp
import discord
from cachetools import LRUCache

from bot.adapters.discord import commands, membership
from bot.adapters.discord.access import invite_link
from bot.adapters.discord.allowed import NOT_ALLOWED, AllowedServers, guild_id_of
from bot.adapters.discord.approval import is_left_over
from bot.adapters.discord.buttons import command_pressed, form_sent, opens_a_form
from bot.adapters.discord.incoming import (
    PLATFORM,
    Channel,
    Translator,
    dm_space,
    is_speech,
    space_of,
)
from bot.commands.catalogue import catalogue
from bot.health import ConnectionState
from bot.runtime.erasure import erase_server
from bot.runtime.live import LiveDriver
from bot.runtime.platform_clock import date_of
from core.conversation.events import (
    Deletion,
    Event,
    Person,
    Purge,
    Reaction,
    Relabelling,
    Repinning,
    Server,
    Space,
)
from core.sources.answers import Standing

_log = logging.getLogger(__name__)

_LAPSED = "That request has lapsed, and nothing was run. Ask me again."
_FROM_ANY_SERVER = ("interaction", "guild_remove")


class ChimeinClient(discord.Client):
    """Edits and deletions use the raw events, since the others cover only cached messages."""

    _translator: Translator
    _driver: LiveDriver

    def __init__(
        self,
        shard: int,
        shard_count: int,
        count_login: Callable[[], Awaitable[None]],
        servers: Collection[str] = (),
    ) -> None:
        super().__init__(
            intents=discord.Intents(
                guilds=True,
                guild_messages=True,
                guild_reactions=True,
                dm_messages=True,
                dm_reactions=True,
                message_content=True,
            ),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            shard_id=shard,
            shard_count=shard_count,
            guild_ready_timeout=0.5,
            http_trace=(trace := aiohttp.TraceConfig()),
        )
        trace.on_request_end.append(self._note_date)
        self.last_date: tuple[datetime | None, float] = (None, 0.0)
        """Discord's time in its latest response, and when that came."""
        self.allowed = AllowedServers(self, servers)
        self._count_login = count_login
        self._fetched: LRUCache[int, Channel] = LRUCache(1000)

    def deliver_to(self, driver: LiveDriver, translator: Translator) -> None:
        self._driver = driver
        self._translator = translator
        driver.clock.note_login(*self.last_date)

    def dispatch(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        """Every event passes here, so nothing from a server that is not allowed goes further."""
        guild_id = guild_id_of(args[0]) if args and event not in _FROM_ANY_SERVER else None
        if guild_id is None or self.allowed.allows(guild_id):
            super().dispatch(event, *args, **kwargs)

    async def _note_date(
        self, session: object, context: object, end: aiohttp.TraceRequestEndParams
    ) -> None:
        self.last_date = (date_of(end.response.headers.get("Date")), time.monotonic())

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        await super().before_identify_hook(shard_id, initial=initial)
        self._driver.continuity.leave()  # Only a resumed session is sent what it missed.
        await self._count_login()

    async def on_disconnect(self) -> None:
        if not self.is_closed():
            self._driver.continuity.note_link(ConnectionState.CONNECTING)

    async def on_resumed(self) -> None:
        self._driver.continuity.note_link(ConnectionState.CONNECTED)

    async def on_ready(self) -> None:
        self._driver.continuity.note_link(ConnectionState.CONNECTED)
        _log.info("Connected to Discord as %s. Servers: %d.", self.user, len(self.guilds))
        if not self.guilds and self.shard_count == 1:
            _log.info("Invite the bot with %s", invite_link(self.application_id))
        if self.shard_id == 0:
            self._driver.continuity.catch_up_on(Server(PLATFORM, ""))
        await self.allowed.note_start()
        await membership.erase_departed(self._driver.pipeline, self)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        self._driver.continuity.catch_up_on(Server(PLATFORM, str(guild.id)))
        await membership.settle_in(self._driver.pipeline, guild, has_just_joined=False)

    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self._driver.continuity.leave(Server(PLATFORM, str(guild.id)))

    async def register_commands(self) -> None:
        wanted: Any = commands.definitions(
            catalogue(self._driver.pipeline.services.settings.generators)
        )
        try:
            await self.http.bulk_upsert_global_commands(self.application_id or 0, wanted)
        except discord.HTTPException as error:
            _log.error(
                "Discord refused the slash commands (%s); restart to try again.", error.status
            )

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        is_command = interaction.type is discord.InteractionType.application_command
        if not (is_command or command_pressed(interaction) or form_sent(interaction)):
            if is_left_over(interaction):
                await interaction.response.send_message(_LAPSED, ephemeral=True)
                if interaction.message:
                    with suppress(discord.HTTPException):
                        await interaction.message.delete()
            return
        # In a DM anybody may still see and erase what the bot holds of theirs.
        is_allowed = interaction.guild_id is None or self.allowed.allows(interaction.guild_id)
        if not (is_allowed and opens_a_form(interaction)):
            # First, because Discord waits three seconds and no more.
            await interaction.response.defer(ephemeral=True, thinking=True)
        if is_allowed:
            await commands.handle(
                interaction, self._driver.pipeline, self._translator, self._channel
            )
        else:
            await interaction.followup.send(NOT_ALLOWED, ephemeral=True)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.allowed.note_start()
        self._driver.continuity.catch_up_on(Server(PLATFORM, str(guild.id)))
        await membership.settle_in(self._driver.pipeline, guild, has_just_joined=True)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        """discord.py tells an outage apart, and does not call this for one."""
        self._driver.continuity.leave(server := Server(PLATFORM, str(guild.id)))
        await erase_server(self._driver.pipeline.services, server)

    async def on_guild_channel_pins_update(self, channel: Channel, last_pin: object) -> None:
        async with self._driver.in_order(channel.id):
            await self._driver.receive(Repinning(space_of(channel), datetime.now(UTC)))

    async def on_guild_channel_update(self, before: Channel, after: Channel) -> None:
        """The bot may have been let in or put out, so its copies from there are read again."""
        for standing in (Standing.FAQ, Standing.PINNED):
            self._driver.pipeline.mirrors.invalidate(space_of(after), standing)

    async def on_message(self, message: discord.Message) -> None:
        async def translate() -> list[Event]:
            if isinstance(message.channel, discord.DMChannel):
                is_welcome = message.author == self.user or await self.allowed.allows_dm_from(
                    message.author.id
                )
                return [await self._translator.message(message, message.channel)] * is_welcome
            if not (channel := await self._channel(message.channel.id)):
                return []
            said = await self._translator.message(message, channel)
            # The post may have been tagged as solved before the bot last started.
            if isinstance(channel, discord.Thread) and channel.applied_tags:
                tags = tuple(tag.name for tag in channel.applied_tags)
                return [Relabelling(said.space, said.time, channel.name, tags), said]
            return [said]

        # Its own request for approval is no part of the conversation.
        if is_speech(message) and not (message.author == self.user and message.components):
            guild = message.guild
            is_call = (
                not guild
                or self.user in message.mentions
                or guild.self_role in message.role_mentions
            )
            server_id = str(guild.id) if guild else ""
            await self._driver.receive_if_room(
                server_id, str(message.channel.id), translate, is_call
            )

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        async with self._driver.in_order(event.channel_id):
            if space := await self._space(event.guild_id, event.channel_id):
                await self._driver.receive(await self._translator.edit(space, event.message))

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._delete(event.guild_id, event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._delete(event.guild_id, event.channel_id, event.message_ids)

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        roles = tuple(str(role.id) for role in event.member.roles) if event.member else ()
        person = Person(
            str(event.user_id), "", bool(event.member and event.member.bot), roles=roles
        )

        async def translate() -> list[Event]:
            space, now = await self._space(event.guild_id, event.channel_id), datetime.now(UTC)
            return (
                [Reaction(space, str(event.message_id), now, person, event.emoji.name)]
                if space
                else []
            )

        await self._driver.receive_if_room(
            str(event.guild_id or ""), str(event.channel_id), translate
        )

    async def on_raw_thread_update(self, event: discord.RawThreadUpdateEvent) -> None:
        space = Space(PLATFORM, str(event.guild_id), str(event.parent_id), str(event.thread_id))
        forum = self.get_channel(event.parent_id)
        offered = forum.available_tags if isinstance(forum, discord.ForumChannel) else ()
        applied = {str(tag_id) for tag_id in event.data.get("applied_tags", ())}
        tags = tuple(tag.name for tag in offered if str(tag.id) in applied)
        async with self._driver.in_order(event.thread_id):
            await self._driver.receive(
                Relabelling(space, datetime.now(UTC), event.data["name"], tags)
            )

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        space = Space(PLATFORM, str(event.guild_id), str(event.parent_id), str(event.thread_id))
        async with self._driver.in_order(event.thread_id):
            await self._driver.receive(Purge(space, datetime.now(UTC)))

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        async with self._driver.in_order(channel.id):
            await self._driver.receive(Purge(space_of(channel), datetime.now(UTC)))

    async def _delete(self, guild_id: int | None, channel_id: int, ids: Iterable[int]) -> None:
        async with self._driver.in_order(channel_id):
            if space := await self._space(guild_id, channel_id):
                for message_id in ids:
                    await self._driver.receive(Deletion(space, str(message_id), datetime.now(UTC)))

    async def _space(self, guild_id: int | None, channel_id: int) -> Space | None:
        if guild_id is None:
            return dm_space(channel_id)
        channel = await self._channel(channel_id)
        return space_of(channel) if channel else None

    async def _channel(self, channel_id: int) -> Channel | None:
        """An archived thread is not in discord.py's cache, and only Discord knows its parent."""
        channel = self.get_channel(channel_id) or self._fetched.get(channel_id)
        if channel is None:
            try:
                channel = await self.fetch_channel(channel_id)
            except discord.HTTPException as error:
                _log.warning("Cannot look up Discord channel %s (%s).", channel_id, error.status)
                return None
            self._fetched[channel_id] = channel
        return channel
