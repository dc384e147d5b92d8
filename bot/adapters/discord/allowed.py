"""The operator's list of allowed servers.

Anybody can invite a public bot to a server of their own.
"""

import logging
from collections.abc import Collection

import aiohttp
import discord
from cachetools import TTLCache

_log = logging.getLogger(__name__)

NOT_ALLOWED = (
    "Whoever runs me has not allowed me here, so I read nothing and say nothing. "
    "They can add a server's id to `servers` in `[discord]`."
)
_MEMBERSHIP_LASTS_SECONDS = 600


class AllowedServers:
    """An empty list allows every server."""

    def __init__(self, client: discord.Client, ids: Collection[str]) -> None:
        self._client, self._ids = client, [int(key) for key in ids]
        self._warned_of: set[int] = set()
        self._members: TTLCache[int, bool] = TTLCache(10_000, _MEMBERSHIP_LASTS_SECONDS)

    def allows(self, guild_id: int) -> bool:
        if not self._ids or guild_id in self._ids:
            return True
        if guild_id not in self._warned_of:
            self._warned_of.add(guild_id)
            _log.warning(
                "Ignoring Discord server %d, which is not in servers in [discord].", guild_id
            )
        return False

    async def allows_dm_from(self, user_id: int) -> bool:
        """Whoever shares any server with the bot can write to it, so they must be on an allowed
        one.
        """
        if not self._ids:
            return True
        if (known := self._members.get(user_id)) is not None:
            return known
        for guild_id in self._ids:
            try:
                await self._client.http.get_member(guild_id, user_id)
            except (discord.NotFound, discord.Forbidden):
                continue
            except (discord.HTTPException, aiohttp.ClientError, OSError):
                _log.warning("Discord would not say who is on server %d.", guild_id)
                return False
            self._members[user_id] = True
            return True
        self._members[user_id] = False
        return False


def guild_id_of(subject: object) -> int | None:
    """The server that one of discord.py's events is about, from its first argument."""
    guild = subject if isinstance(subject, discord.Guild) else getattr(subject, "guild", None)
    return guild.id if guild else getattr(subject, "guild_id", None)
