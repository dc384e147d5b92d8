"""Joining and leaving servers, also while the bot was not running."""

import logging
from datetime import timedelta

import discord

from bot.adapters.discord.allowed import membership_of
from bot.adapters.discord.incoming import PLATFORM, space_of
from bot.intake.notices import MEMBER_ROLE_CURE
from bot.runtime.erasure import erase_server
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Server
from core.policy.rules import Mode

_log = logging.getLogger(__name__)

_STILL_NEW = timedelta(days=7)
_MOST_BACKFILLS = 25


async def erase_departed(pipeline: Pipeline, client: discord.Client) -> None:
    """Of this shard's servers only. Another bot's token must not erase this one's data either."""
    present = {str(guild.id) for guild in client.guilds}  # Those in an outage too.
    for server in await pipeline.services.store.posts.noticed(
        PLATFORM, membership_of(pipeline.outlet.me.id)
    ):
        is_ours = (int(server.server) >> 22) % (client.shard_count or 1) == client.shard_id
        if is_ours and server.server not in present:
            await erase_server(pipeline.services, server)


async def settle_in(pipeline: Pipeline, guild: discord.Guild, has_just_joined: bool) -> None:
    server = Server(PLATFORM, str(guild.id))
    await pipeline.services.store.posts.claim_notice(
        server, "", membership_of(pipeline.outlet.me.id)
    )
    if not guild.me:
        return
    channels = dict.fromkeys(filter(None, (guild.system_channel, *guild.text_channels)))
    open_to_it = [space_of(c) for c in channels if c.permissions_for(guild.me).send_messages]
    found = {space: await pipeline.rules.layered(space) for space in open_to_it}
    joined = guild.me.joined_at
    is_new = has_just_joined or (joined and pipeline.clock.now() - joined < _STILL_NEW)
    on = [space for space in open_to_it if found[space].rules.mode is not Mode.OFF]
    if found and all(layered.is_off_for_privacy for layered in found.values()):
        _log.warning("The bot is off in every channel of server %s. %s", guild.id, MEMBER_ROLE_CURE)
        if is_new:
            await pipeline.notices.on_all_private(open_to_it[0])
    elif (
        is_new and on and await pipeline.notices.introduce(on[0], found[on[0]].rules.retention_days)
    ):
        for space in on[:_MOST_BACKFILLS]:
            await pipeline.backfill.channel(space)
