"""What the bot says once, unasked: who it is, why it is off here, and that it has hit a cap."""

import logging
from datetime import datetime

from bot.errors import DeliveryError
from bot.outlet import Outlet
from core.conversation.events import Message, Space, Visibility
from core.policy.agenda import Intent
from core.policy.budgets import token_cap
from core.policy.decisions import Outcome
from core.policy.rules import Rules
from storage.posts import PostRepository

_log = logging.getLogger(__name__)

_INTRODUCTION = (
    "Hello, I'm {name}, a bot. Mention me and I'll answer. I read the public channels that I can "
    "see, to follow who is talking to whom, and keep what I read encrypted for {days} days. "
    "`/chimein me optout` stops me reading you, and `/chimein help` lists the rest."
)
_OFF_HERE = (
    "I'm off in private and shared channels, and keep nothing said here. "
    "An admin can turn me on with `/chimein set mode follow`."
)
_OFF_EVERYWHERE = (
    "Hello, I'm {name}, a bot. I am off in private channels until an admin turns me on, and every "
    "channel that I can write in here is hidden from new members. {cure}"
)
MEMBER_ROLE_CURE = (
    "If members get in by a role, an admin can run `/chimein set member-role` and pick it. I then "
    "treat each channel that the role can read as public."
)
_LIMITS = {
    Outcome.SERVER_LIMIT: "I have given {rules.server_replies_per_hour:,} replies here within an "
    "hour, which is my cap, so I am passing over some. If this is no raid, whoever runs me can "
    "raise `server_replies_per_hour`.",
    Outcome.TOKEN_LIMIT: "I have used this server's {tokens:,} tokens for "
    "today, and answer without my model until midnight UTC. Whoever runs me can raise "
    "`endpoint_tokens_per_day`.",
}


class Notices:
    def __init__(self, posts: PostRepository, outlet: Outlet) -> None:
        self._posts = posts
        self._outlet = outlet

    async def introduce(self, space: Space, retention_days: int) -> bool:
        """Once for each server. False if it has before."""
        text = _INTRODUCTION.format(name=self._outlet.me.name, days=retention_days)
        return await self._once(space, "", "introduction", text)

    async def on_private(self, message: Message) -> None:
        """Once for each channel, if it is mentioned."""
        if self._outlet.me in message.addressees and not message.author.is_bot:
            channel = await self._outlet.channel(message.space)
            text = f"{_OFF_HERE} {MEMBER_ROLE_CURE}" if channel and channel.readers else _OFF_HERE
            await self._once(message.space, message.space.channel, "private", text)

    async def on_all_private(self, space: Space) -> None:
        """Once for each server."""
        text = _OFF_EVERYWHERE.format(name=self._outlet.me.name, cure=MEMBER_ROLE_CURE)
        await self._once(space, "", "all private", text)

    async def on_limit(self, limit: Outcome, intent: Intent, rules: Rules, now: datetime) -> None:
        """Once a day for each server: in the staff channel, or else where the cap was met.

        A DM, or a channel where the bot is to be silent, would tell no admin, so it waits.
        """
        server, posts, where = intent.space.home, self._posts, None
        text = _LIMITS[limit].format(rules=rules, tokens=token_cap(rules, is_on_loopback=False))
        if await posts.claim_daily_notice(server, f"{limit}, logged", now):
            _log.warning("On %s, server %r has reached its %s.", *server, limit.replace("_", " "))
        is_dm = intent.message.visibility is Visibility.DM
        if rules.staff_channel and (server.server or not is_dm):
            where = Space(*server, rules.staff_channel)
        elif not is_dm and (intent.reason.is_explicit or not rules.shadow):
            where, text = intent.space, f"For the admins: {text}"
        if where and await posts.claim_daily_notice(server, limit, now):
            await self._announce(where, text)

    async def _once(self, space: Space, channel: str, kind: str, text: str) -> bool:
        if is_first := await self._posts.claim_notice(space.home, channel, kind):
            await self._announce(space, text)
        return is_first

    async def _announce(self, space: Space, text: str) -> None:
        try:
            await self._outlet.announce(space, text)
        except DeliveryError as error:
            _log.warning("%s", error)
