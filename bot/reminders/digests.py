"""Posting a channel's digest, once it is due."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.errors import DeliveryError, PassingError
from bot.history.messages import MessageHistory, Reader
from bot.history.scope import RecallScope
from bot.outlet import Outlet, Reply
from bot.reminders.sending import Sender
from bot.rules import ChannelRules
from bot.settings.layers import Channel
from core.clock import Clock
from core.conversation.events import Content, Message, Space, Visibility
from core.evidence import Destination, Evidence, Kind, Post
from core.policy.decisions import Reason
from core.policy.rules import Mode, Rules
from core.recaps.schedules import Schedule
from core.text.language import language_of
from core.text.phrases import Phrase
from core.text.times import Period
from storage.store import Store

_log = logging.getLogger(__name__)

_ITS_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True, kw_only=True)
class Digests:
    outlet: Outlet
    clock: Clock
    store: Store
    rules: ChannelRules
    history: MessageHistory
    scope: RecallScope
    sender: Sender

    async def is_done(self, channel: Space, due: datetime) -> bool:
        return await self.store.posts.has_daily_notice(channel.home, _done(channel), due)

    async def post(self, channel: Space, due: datetime) -> bool:
        """False if it is to be tried again."""
        described, rules = await self.outlet.channel(channel), await self.rules.at(channel)
        due, posts = due.astimezone(ZoneInfo(rules.time_zone)), self.store.posts
        if not _wants_digest(rules, self.clock.now()) or await self.is_done(channel, due):
            return True
        if described is None:
            return False
        try:
            if digest := await self._digest(channel, described, rules, due):
                is_first = await posts.claim_daily_notice(
                    channel.home, f"begun {_done(channel)}", due
                )
                dated = replace(digest, text=f"{due:%Y-%m-%d}")  # Its title may be in any language.
                if is_first or not await self.sender.was_sent(dated, True, due):
                    await self.sender.send(digest, is_to_the_channel=True)
        except (DeliveryError, PassingError) as error:
            _log.warning("A digest is tried again later. %s", error)
            return False
        await posts.claim_daily_notice(channel.home, _done(channel), due)
        return True

    async def _digest(
        self, channel: Space, described: Channel, rules: Rules, due: datetime
    ) -> Reply | None:
        """None for a quiet day."""
        visibility = Visibility.PRIVATE if described.is_private else Visibility.PUBLIC
        here = await self.scope.widened(Destination(channel, visibility))
        now, since = self.history.now(rules), due - Schedule.parse(rules.digest).period
        found, since = await self.history.catch_up(
            Reader.at(here), now, Period(since, min(now, due + _ITS_MINUTE))
        )
        here = await self.scope.widened(here, {line.message.space.channel for line in found.lines})
        found = found.only([line for line in found.lines if Reader.at(here).may_see(line.message)])
        if not (lines := found.lines):
            return None
        languages = Counter(language_of(line.message.text) or "en" for line in lines)
        quoter = await self.history.quoter(
            channel, now, languages.most_common(1)[0][0], here.recalls
        )
        occasion = Message(
            channel, f"digest-{due:%Y-%m-%d}", now, self.outlet.me, Content(""), visibility
        )
        await self.store.evidence.record(
            channel, occasion.id, [Evidence.of(line.message, Kind.PAST) for line in lines], now
        )
        stored = await self.store.messages.get_all([Post.of(line.message) for line in lines])
        if not (
            found := found.only([line for line in lines if line.message in stored.values()])
        ).lines:
            return None
        title = quoter.phrase(Phrase.DIGEST, day=f"{due:%Y-%m-%d}")
        text = f"**{title}**\n{quoter.catch_up(found, since, is_personal=False)}"
        cited = [line.message.id for line in found.lines]
        return Reply(
            occasion,
            Reason.DIGEST,
            text,
            cited=cited,
            quoted=[Post.of(line.message) for line in found.lines],
            occasion=occasion.id,
        )


def _done(channel: Space) -> str:
    return f"digest {channel.channel}"


def _wants_digest(rules: Rules, now: datetime) -> bool:
    is_silent = rules.mode is Mode.OFF or rules.shadow or rules.is_muted(now)
    return bool(rules.digest) and not is_silent
