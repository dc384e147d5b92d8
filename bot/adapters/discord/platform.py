"""Discord as a registered platform. discord.py is imported only if there is a token."""

from collections.abc import AsyncIterator
from functools import partial

from bot.findings import Finding
from bot.runtime.platform import Platform
from bot.runtime.supervising import Connection
from bot.settings import Settings


def _connections(settings: Settings) -> list[Connection]:
    if not (discord := settings.discord).token:
        return []
    from bot.adapters.discord.connection import serve_discord

    return [
        Connection(
            f"discord shard {shard}" if discord.shard_count > 1 else "discord",
            partial(serve_discord, shard),
        )
        for shard in dict.fromkeys(discord.shards or range(discord.shard_count))
    ]


def _check(settings: Settings) -> AsyncIterator[Finding]:
    from bot.adapters.discord.checks import check_discord

    return check_discord(settings)


DISCORD = Platform("Discord", _connections, _check)
