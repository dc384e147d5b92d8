"""The servers that the operator allows.

Anybody can invite a public bot to a server of their own. So unless the operator lists them, it
serves only those that it was on at its first start.
"""

import json
import logging
from collections.abc import Collection

import aiohttp
import discord
from cachetools import TTLCache

from bot.adapters.discord.incoming import PLATFORM
from core.conversation.events import Server
from storage.posts import PostRepository

_log = logging.getLogger(__name__)

NOT_ALLOWED = (
    "Whoever runs me has not allowed me here, so I read nothing and say nothing. "
    "They can add a server's id to `servers` in `[discord]`."
)
_MEMBERSHIP_LASTS_SECONDS = 600


class AllowedServers:
    def __init__(self, client: discord.Client, ids: Collection[str]) -> None:
        self._client, self._ids, self._is_listed = client, {int(key) for key in ids}, bool(ids)
        self._is_open = not ids
        self._warned_of: set[int] = set()
        self._members: TTLCache[int, bool] = TTLCache(10_000, _MEMBERSHIP_LASTS_SECONDS)

    async def load(self, posts: PostRepository) -> None:
        """After the login. Only its owner can invite a private bot, so that stays open."""
        client, self._posts = self._client, posts
        if self._is_listed or not (client.user and client.application):
            return
        if client.application.bot_public:
            served = await posts.noticed(PLATFORM, membership_of(str(client.user.id)))
            self._ids = {int(server.server) for server in served}
            count = client.shard_count or 1
            is_on_any = any((key >> 22) % count == client.shard_id for key in self._ids)
            self._is_open = not (is_on_any or await posts.noticed(PLATFORM, self._started))
            if is_on_any:
                await posts.claim_notice(Server(PLATFORM, ""), "", self._started)

    async def note_start(self) -> None:
        """At the first start, or else at the first server that it joins, the list is closed."""
        client = self._client
        if self._is_open and client.application and client.application.bot_public:
            self._ids |= {guild.id for guild in client.guilds}
            # With several shards, one that has no server yet must not take a stranger's.
            self._is_open = not self._ids and client.shard_count == 1
            if not self._is_open:
                await self._posts.claim_notice(Server(PLATFORM, ""), "", self._started)

    def allows(self, guild_id: int) -> bool:
        if self._is_open or guild_id in self._ids:
            return True
        if guild_id not in self._warned_of:
            self._warned_of.add(guild_id)
            ids = json.dumps([str(key) for key in (*sorted(self._ids), guild_id)])
            _log.warning(
                "Ignoring Discord server %d. To allow it, set servers = %s in [discord].",
                guild_id,
                ids,
            )
        return False

    @property
    def _started(self) -> str:
        return f"started as {self._client.application_id}, shard {self._client.shard_id}"

    async def allows_dm_from(self, user_id: int) -> bool:
        """Whoever shares any server with the bot can write to it, so they must be on an allowed
        one.
        """
        client = self._client
        is_on_no_other = client.shard_count == 1 and all(g.id in self._ids for g in client.guilds)
        if self._is_open or (is_on_no_other and not self._is_listed):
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


def membership_of(bot_id: str) -> str:
    """The notice that each server gets once the bot serves it."""
    return f"member as {bot_id}"


def guild_id_of(subject: object) -> int | None:
    """The server that one of discord.py's events is about, from its first argument."""
    guild = subject if isinstance(subject, discord.Guild) else getattr(subject, "guild", None)
    return guild.id if guild else getattr(subject, "guild_id", None)
