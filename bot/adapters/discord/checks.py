"""`chimein doctor` for Discord. It uses the API alone, and so spends none of the day's logins."""

from collections.abc import AsyncIterator

import aiohttp
import discord

from bot.adapters.discord.access import NEW_TOKEN, NO_CONTENT_INTENT, PERMISSIONS, invite_link
from bot.adapters.discord.connection import prepared_token
from bot.errors import PlatformError
from bot.settings import Settings
from bot.setup.findings import Finding, Grade, verdict

_MOST_SERVERS = 20
_NAMES = {"read_messages": "View Channel", "send_messages_in_threads": "Send Messages in Threads"}


async def check_discord(settings: Settings) -> AsyncIterator[Finding]:
    try:
        async with discord.Client(intents=discord.Intents.none()) as client:
            await client.login(prepared_token(settings.discord))
            yield Finding(Grade.OK, "Discord token", f"for {client.user}")
            async for finding in _check(client):
                yield finding
    except (discord.LoginFailure, PlatformError):
        yield Finding(Grade.FAIL, "Discord token", f"Discord refused it; {NEW_TOKEN}")
    except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
        cause = getattr(error, "status", type(error).__name__)
        yield Finding(Grade.FAIL, "Discord", f"Cannot reach it ({cause}); check the network.")


async def _check(client: discord.Client) -> AsyncIterator[Finding]:
    flags = client.application_flags
    has_content = flags.gateway_message_content or flags.gateway_message_content_limited
    fault = None if has_content else f"Message Content is off; {NO_CONTENT_INTENT}"
    yield verdict("Discord intents", fault, "Message Content is on")
    guilds = [guild async for guild in client.fetch_guilds(limit=_MOST_SERVERS)]
    if not guilds:
        link = invite_link(client.application_id)
        yield Finding(Grade.FAIL, "Discord servers", f"The bot is on none; invite it with {link}")
    for listed in guilds:
        yield await _permissions(client, await client.fetch_guild(listed.id))
    yield Finding(
        Grade.LOOK,
        "Discord commands",
        "They are registered at each start. If /chimein does not show, reload Discord, and see "
        "Server Settings > Integrations, which a bot cannot read in full.",
    )


async def _permissions(client: discord.Client, guild: discord.Guild) -> Finding:
    """A channel that the bot cannot see was kept from it. One that it can see, it may need."""
    me = await guild.fetch_member(client.user.id if client.user else 0)
    talked_in = (discord.TextChannel, discord.ForumChannel)
    granted = {
        c.name: c.permissions_for(me)
        for c in await guild.fetch_channels()
        if isinstance(c, talked_in)
    }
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
