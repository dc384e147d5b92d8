"""Joining and leaving servers, also while the bot was not running."""

from datetime import timedelta

import discord

from bot.adapters.discord.incoming import PLATFORM, space_of
from bot.runtime.erasing import erase_server
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Server
from core.policy.rules import Mode

_STILL_NEW = timedelta(days=7)
_MOST_BACKFILLS = 25


async def erase_departed(pipeline: Pipeline, client: discord.Client) -> None:
    """Of this shard's servers only. Another bot's token must not erase this one's data either."""
    present = {str(guild.id) for guild in client.guilds}  # Those in an outage too.
    for server in await pipeline.services.posts.noticed(PLATFORM, _membership(pipeline)):
        is_ours = (int(server.server) >> 22) % (client.shard_count or 1) == client.shard_id
        if is_ours and server.server not in present:
            await erase_server(pipeline.services, server)


async def settle_in(pipeline: Pipeline, guild: discord.Guild, has_just_joined: bool) -> None:
    intake, server = pipeline.intake, Server(PLATFORM, str(guild.id))
    await pipeline.services.posts.claim_notice(server, "", _membership(pipeline))
    joined = guild.me.joined_at if guild.me else None
    if not (has_just_joined or (joined and pipeline.clock.now() - joined < _STILL_NEW)):
        return
    channels = dict.fromkeys(filter(None, (guild.system_channel, *guild.text_channels)))
    open_to_it = [space_of(c) for c in channels if c.permissions_for(guild.me).send_messages]
    rules = {space: await intake.places.rules_at(space) for space in open_to_it}
    on = [space for space in open_to_it if rules[space].mode is not Mode.OFF]
    if on and await intake.notices.introduce(on[0], rules[on[0]].retention_days):
        for space in on[:_MOST_BACKFILLS]:
            await intake.backfill(space)


def _membership(pipeline: Pipeline) -> str:
    return f"member as {pipeline.outlet.me.id}"
