"""discord.py's objects as Chimein's events."""

import asyncio
from collections.abc import Collection, Iterable
from contextlib import suppress

import aiohttp
import discord
from cachetools import TTLCache

from core.conversation.events import Content, Edit, Message, Person, Space, Visibility, id_behind
from core.formats import discord_markup as markup

PLATFORM = "discord"

_MOST_LOOK_UPS, _LOOK_UP_SECONDS = 5, 2

Channel = discord.abc.GuildChannel | discord.Thread | discord.abc.PrivateChannel


def is_speech(message: discord.Message) -> bool:
    """Not `is_system()`, which misses the empty message that starts a thread.

    The bot's private answers to commands come back to it too, looking like DMs.
    """
    is_said = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return is_said and not message.flags.ephemeral


def space_of(channel: Channel) -> Space:
    if isinstance(channel, discord.Thread):
        return Space(PLATFORM, str(channel.guild.id), str(channel.parent_id), str(channel.id))
    if isinstance(channel, discord.abc.GuildChannel):
        return Space(PLATFORM, str(channel.guild.id), str(channel.id))
    return dm_space(channel.id)


def dm_space(channel_id: int) -> Space:
    return Space(PLATFORM, "", str(channel_id))


class Translator:
    def __init__(self, client: discord.Client, me: Person, relays: Collection[str]) -> None:
        self._client = client
        self._me = me
        self._relays = relays
        self._looked_up: TTLCache[int, Person | None] = TTLCache(5000, 3600)

    async def message(self, message: discord.Message, channel: Channel) -> Message:
        # A forward has a reference too, so the message's type decides.
        reference = message.reference if message.type is discord.MessageType.reply else None
        target = reference.resolved if reference else None
        return Message(
            space=space_of(channel),
            id=str(message.id),
            time=message.created_at,
            author=self._author(message),
            content=await self.content(message),
            visibility=visibility_of(channel),
            reply_to=str(reference.message_id) if reference and reference.message_id else None,
            reply_to_author=self._author(target) if isinstance(target, discord.Message) else None,
            title=_title(message, channel),
            in_private_thread=isinstance(channel, discord.Thread) and channel.is_private(),
        )

    async def edit(self, space: Space, message: discord.Message) -> Edit:
        time = message.edited_at or message.created_at
        return Edit(space, str(message.id), time, await self.content(message))

    async def content(self, message: discord.Message) -> Content:
        embeds = [_embed_text(embed) for embed in message.embeds]
        files = [attachment.filename for attachment in message.attachments]
        for forward in message.message_snapshots:
            embeds += [forward.content, *map(_embed_text, forward.embeds)]
            files += [attachment.filename for attachment in forward.attachments]
        directory = await self._directory(message, "\n".join(embeds))
        return Content(
            text=markup.readable(message.content, directory),
            tagged=markup.tagged(message.content, directory),
            embeds=tuple(markup.readable(text, directory) for text in embeds if text),
            attachments=(*files, *(sticker.name for sticker in message.stickers)),
        )

    def _author(self, message: discord.Message) -> Person:
        name = message.author.display_name
        if message.webhook_id is None:
            user = _person(message.author)
            return Person(user.id, name, relay=user.id) if user.id in self._relays else user
        # A webhook posts for many people under one id, so the name tells them apart.
        sources = (str(message.webhook_id), str(message.application_id))
        relay = next((source for source in sources if source in self._relays), None)
        return Person(
            id_behind(str(message.webhook_id), name), name, is_bot=relay is None, relay=relay
        )

    async def _directory(self, message: discord.Message, embeds: str) -> markup.Directory:
        """Discord lists who is mentioned in a message's text, but not in its embeds."""
        users = {self._me.id: self._me} | {str(u.id): _person(u) for u in message.mentions}
        roles: dict[str, Person | str] = {str(role.id): role.name for role in message.role_mentions}
        unlisted = [key for key in markup.ids_in(embeds, "user") if str(key) not in users]
        for user_id in unlisted[:_MOST_LOOK_UPS]:
            if person := await self._look_up(user_id, message.guild):
                users[person.id] = person
        channels = {}
        if guild := message.guild:
            named = map(guild.get_role, markup.ids_in(embeds, "role"))
            roles |= {str(role.id): role.name for role in named if role}
            if guild.self_role:
                roles[str(guild.self_role.id)] = self._me
            found = map(
                guild.get_channel_or_thread, markup.channel_ids(f"{message.content}\n{embeds}")
            )
            channels = {str(channel.id): channel.name for channel in found if channel}
        return markup.Directory(users, roles, channels)

    async def _look_up(self, user_id: int, guild: discord.Guild | None) -> Person | None:
        if user := (guild and guild.get_member(user_id)) or self._client.get_user(user_id):
            return _person(user)
        if user_id not in self._looked_up:
            self._looked_up[user_id] = None
            with suppress(discord.HTTPException, aiohttp.ClientError, OSError):
                async with asyncio.timeout(_LOOK_UP_SECONDS):
                    self._looked_up[user_id] = _person(await self._client.fetch_user(user_id))
        return self._looked_up.get(user_id)


def _title(message: discord.Message, channel: Channel) -> str:
    """A title is the words of its thread's owner, so it is kept and erased with their messages."""
    is_theirs = isinstance(channel, discord.Thread) and channel.owner_id == message.author.id
    return channel.name if is_theirs and isinstance(channel, discord.Thread) else ""


def _person(user: discord.User | discord.Member) -> Person:
    roles = user.roles if isinstance(user, discord.Member) else []  # With @everyone, if known.
    return Person(str(user.id), user.display_name, user.bot, roles=tuple(str(r.id) for r in roles))


def visibility_of(channel: Channel) -> Visibility:
    if not isinstance(channel, discord.abc.GuildChannel | discord.Thread):
        return Visibility.DM
    if isinstance(channel, discord.Thread):
        public = not channel.is_private() and channel.parent
        return visibility_of(public) if public else Visibility.PRIVATE
    is_open = channel.permissions_for(channel.guild.default_role).view_channel
    return Visibility.PUBLIC if is_open else Visibility.PRIVATE


def _embed_text(embed: discord.Embed) -> str:
    fields = (f"{field.name}: {field.value}" for field in embed.fields)
    parts: Iterable[str | None] = (
        embed.author.name,
        embed.title,
        embed.description,
        *fields,
        embed.footer.text,
    )
    return "\n".join(part for part in parts if part)
