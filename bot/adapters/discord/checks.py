"""`chimein doctor` for Discord. It uses the API alone, and so spends none of the day's logins."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress

import aiohttp
import discord

from bot.adapters.discord.access import (
    NEW_TOKEN,
    NO_CONTENT_INTENT,
    PERMISSIONS,
    invite_link,
)
from bot.adapters.discord.connection import prepared_token
from bot.adapters.discord.incoming import PLATFORM
from bot.adapters.discord.reading import described
from bot.errors import PlatformError
from bot.findings import Finding, Grade, verdict
from bot.intake.notices import MEMBER_ROLE_CURE
from bot.runtime.services import stored_overrides
from bot.settings import Settings
from bot.settings.layers import layered
from bot.settings.model import DiscordSettings
from core.conversation.events import Server

_MOST_SERVERS, _INIT_WAITS_SECONDS = 20, 5
_NAMES = {"read_messages": "View Channel", "send_messages_in_threads": "Send Messages in Threads"}


async def check_discord(settings: Settings) -> AsyncIterator[Finding]:
    try:
        async with discord.Client(intents=discord.Intents.none()) as client:
            await client.login(prepared_token(settings.discord))
            yield Finding(Grade.OK, "Discord token", f"for {client.user}")
            async for finding in _check(client, settings):
                yield finding
    except (discord.LoginFailure, PlatformError):
        yield Finding(Grade.FAIL, "Discord token", f"Discord refused it; {NEW_TOKEN}")
    except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
        cause = getattr(error, "status", type(error).__name__)
        yield Finding(Grade.FAIL, "Discord", f"Cannot reach it ({cause}); check the network.")


async def joined_servers(settings: DiscordSettings) -> dict[str, str]:
    """The name of each, by its id. Empty if Discord will not say at once."""
    with suppress(discord.DiscordException, PlatformError, aiohttp.ClientError, OSError):
        async with (
            asyncio.timeout(_INIT_WAITS_SECONDS),
            discord.Client(intents=discord.Intents.none()) as client,
        ):
            await client.login(prepared_token(settings))
            return {str(guild.id): guild.name async for guild in client.fetch_guilds()}
    return {}


async def _check(client: discord.Client, settings: Settings) -> AsyncIterator[Finding]:
    flags = client.application_flags
    has_content = flags.gateway_message_content or flags.gateway_message_content_limited
    fault = None if has_content else f"Message Content is off; {NO_CONTENT_INTENT}"
    yield verdict("Discord intents", fault, "Message Content is on")
    guilds = [guild async for guild in client.fetch_guilds(limit=_MOST_SERVERS)]
    if not guilds:
        link = invite_link(client.application_id)
        yield Finding(Grade.FAIL, "Discord servers", f"The bot is on none; invite it with {link}")
    allowed = settings.discord.servers
    yield _allowed_servers(client, allowed, guilds)
    for listed in (guild for guild in guilds if not allowed or str(guild.id) in allowed):
        guild = await client.fetch_guild(listed.id)
        me = await guild.fetch_member(client.user.id if client.user else 0)
        talked_in = (discord.TextChannel, discord.ForumChannel)
        channels = [c for c in await guild.fetch_channels() if isinstance(c, talked_in)]
        yield _permissions(guild, {c.name: c.permissions_for(me) for c in channels})
        if await _is_off_everywhere(
            settings, guild, [c for c in channels if c.permissions_for(me).send_messages]
        ):
            text = (
                f"On {guild.name} the bot is off in every channel that it can write in, as all "
                "are private."
            )
            yield Finding(Grade.FAIL, "Discord channels", f"{text} {MEMBER_ROLE_CURE}")
    yield Finding(
        Grade.LOOK,
        "Discord commands",
        "They are registered at each start. If /chimein does not show, reload Discord, and see "
        "Server Settings > Integrations, which a bot cannot read in full.",
    )


def _allowed_servers(
    client: discord.Client, allowed: Sequence[str], guilds: Sequence[discord.Guild]
) -> Finding:
    subject, ids = "Discord allowed servers", json.dumps([str(guild.id) for guild in guilds])
    if allowed and guilds and not any(str(guild.id) in allowed for guild in guilds):
        grade = Grade.FAIL if len(guilds) < _MOST_SERVERS else Grade.LOOK
        return Finding(grade, subject, f"The bot is on none of servers in [discord], but on {ids}.")
    if allowed:
        return Finding(Grade.OK, subject, ", ".join(allowed))
    if not (client.application and client.application.bot_public):
        return Finding(Grade.OK, subject, "only its owner can invite the bot")
    return Finding(
        Grade.LOOK,
        subject,
        "The bot is public, so it serves only the servers that it was on at its first start. To "
        f"serve all that it is now on, set servers = {ids} in [discord].",
    )


async def _is_off_everywhere(
    settings: Settings, guild: discord.Guild, channels: Sequence[discord.abc.GuildChannel]
) -> bool:
    overrides = await stored_overrides(settings, Server(PLATFORM, str(guild.id)))
    found = (layered(settings, overrides, described(channel)) for channel in channels)
    return bool(channels) and all(each.is_off_for_privacy for each in found)


def _permissions(guild: discord.Guild, granted: Mapping[str, discord.Permissions]) -> Finding:
    """A channel that the bot cannot see was kept from it. One that it can see, it may need."""
    seen = {name: given for name, given in granted.items() if given.view_channel}
    lacks = {
        name: [
            _NAMES.get(key, key.replace("_", " ").title())
            for key, on in PERMISSIONS
            if on and not getattr(given, key)
        ]
        for name, given in seen.items()
    }
    subject, gaps = (
        "Discord permissions",
        [f"#{name} lacks {', '.join(keys)}" for name, keys in lacks.items() if keys],
    )
    cure = "grant that to the bot's role under Edit Channel > Permissions."
    if not seen:
        return Finding(
            Grade.FAIL, subject, f"On {guild.name} every channel lacks View Channel; {cure}"
        )
    if not gaps:
        return Finding(Grade.OK, subject, f"{len(seen)} of {len(granted)} channels on {guild.name}")
    # A server's rules and announcements are read-only on purpose.
    grade = Grade.FAIL if len(gaps) == len(seen) else Grade.LOOK
    return Finding(
        grade, subject, f"On {guild.name}, {'; '.join(gaps[:10])}. To be answered there, {cure}"
    )
