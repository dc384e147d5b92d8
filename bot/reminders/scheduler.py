"""What the bot posts at a set time: reminders and digests. A driver calls `run` when one is due."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from bot.errors import DeliveryError, PassingError
from bot.history.messages import MessageHistory, Reader
from bot.history.scope import RecallScope
from bot.outlet import Outlet, Reply
from bot.rules import ChannelRules, Rulebook
from core.clock import Clock
from core.conversation.events import Content, Event, Message, Server, Space, Visibility
from core.evidence import Destination, Evidence, Kind, Post
from core.guard.inert import inert
from core.policy.decisions import Reason
from core.policy.rules import Mode, Rules
from core.recaps.schedules import Schedule
from core.reminders.notes import Note
from core.text.language import language_of
from core.text.phrases import Phrase
from core.text.times import Period
from core.text.words import words
from storage.store import Store

_log = logging.getLogger(__name__)

_TRY_AGAIN_AFTER, _GIVE_UP_AFTER = timedelta(minutes=1), timedelta(days=7)
_DIGEST_MAY_BE_LATE = timedelta(hours=2)


@dataclass(frozen=True, kw_only=True)
class Scheduler:
    """Serves one connection, and the servers that it has been told to `refresh`."""

    outlet: Outlet
    clock: Clock
    store: Store
    rules: ChannelRules
    rulebook: Rulebook
    history: MessageHistory
    scope: RecallScope
    confirm: Callable[[Iterable[Post]], Awaitable[None]]
    receive: Callable[[Event], Awaitable[None]]
    _reminders: dict[Server, datetime] = field(default_factory=dict)
    _digests: dict[Space, datetime] = field(default_factory=dict)
    _known: set[Server] = field(default_factory=set)

    @property
    def next_due(self) -> datetime | None:
        return min((*self._reminders.values(), *self._digests.values()), default=None)

    @property
    def has_reminders(self) -> bool:
        return bool(self._reminders)

    async def watch(self, server: Server) -> None:
        """A digest that fell due shortly before, while the bot was down, is still posted."""
        if server not in self._known:
            await self.refresh(server, _DIGEST_MAY_BE_LATE)

    def leave(self, server: Server) -> None:
        self._known.discard(server)
        self._reminders.pop(server, None)
        for channel in [channel for channel in self._digests if channel.home == server]:
            del self._digests[channel]

    async def refresh(self, server: Server, may_be_late: timedelta = timedelta()) -> None:
        """For when its reminders or its settings have changed."""
        digests = {}
        for channel_id in await self.rulebook.channels_with(server, "digest"):
            rules = await self.rules.at(channel := Space(*server, channel_id))
            if rules.digest:
                schedule, now = Schedule.parse(rules.digest), self.history.now(rules)
                due = schedule.latest(now)
                is_owed = now - due < may_be_late or self._digests.get(channel) == due
                digests[channel] = (due if is_owed else due + schedule.period).astimezone(UTC)
        dues = [_next_try(note) for note in await self.store.notes.reminders(server)]
        self.leave(server)
        self._known.add(server)
        self._digests.update(digests)
        if dues:
            self._reminders[server] = min(dues).astimezone(UTC)

    async def run(self) -> None:
        now = self.clock.now()
        for server in [server for server, due in self._reminders.items() if due <= now]:
            self._reminders[server] = now + _TRY_AGAIN_AFTER  # Should anything here fail.
            for note in await self.store.notes.reminders(server):
                if _next_try(note) <= now:
                    await self._remind(note)
            if server in self._known:
                await self.refresh(server)
        for channel, due in [each for each in self._digests.items() if each[1] <= now]:
            self._digests.pop(channel, None)
            try:
                await self._post_digest(channel, due)
            finally:
                await self.refresh(channel.home)

    async def _remind(self, note: Note) -> None:
        """It is marked before it is posted. After a crash, the platform says whether it was."""
        notes, asked, now = self.store.notes, note.message, self.clock.now()
        rules = await self.rules.at(asked.space, asked.visibility)
        language = language_of(asked.text) or "en"
        text = Phrase.REMINDER.in_language(language, text=inert(asked.text))
        is_allowed = rules.mode is not Mode.OFF and await self.store.members.may_keep(asked)
        has_failed = note.sending_at and note.sending_at - (note.due_at or now) > _GIVE_UP_AFTER
        if has_failed or not is_allowed:
            await notes.drop([note])
            return
        if rules.muted_until and rules.is_muted(now):
            await notes.revise(replace(note, due_at=min(rules.muted_until, now + _TRY_AGAIN_AFTER)))
            return
        await self.confirm([Post.of(asked)])  # A deleted request is a cancelled one.
        try:
            is_posted = note.sending_at is not None and await self._was_posted(note, text)
            if not is_posted and await notes.begin_sending(note, now):
                async for part in self.outlet.post(Reply(asked, Reason.REMINDER, text)):
                    await self.store.posts.add(part.space, part.id, asked, now)
                    await self.receive(part)
                is_posted = True
        except (DeliveryError, PassingError) as error:
            _log.warning("A reminder is tried again later. %s", error)
            await notes.begin_sending(note, now)
            return
        if is_posted:
            await notes.drop([note])

    async def _was_posted(self, note: Note, text: str) -> bool:
        """Where the platform will not say, it is taken to have been."""
        assert note.due_at
        space = self.outlet.reply_space(note.message)
        said = await self.outlet.messages_since(space, note.due_at - _TRY_AGAIN_AFTER)
        own = (message for message in said or () if message.author == self.outlet.me)
        return said is None or any(set(words(text)) <= set(words(m.text)) for m in own)

    async def _post_digest(self, channel: Space, due: datetime) -> None:
        described, rules = await self.outlet.channel(channel), await self.rules.at(channel)
        if described is None or not _wants_digest(rules, self.clock.now()):
            return
        due = due.astimezone(ZoneInfo(rules.time_zone))
        if not await self.store.posts.claim_daily_notice(
            channel.home, f"digest {channel.channel}", due
        ):
            return
        visibility = Visibility.PRIVATE if described.is_private else Visibility.PUBLIC
        here = await self.scope.widened(Destination(channel, visibility))
        now, since = self.history.now(rules), due - Schedule.parse(rules.digest).period
        found, since = await self.history.catch_up(Reader.at(here), now, Period(since, now))
        here = await self.scope.widened(here, {line.message.space.channel for line in found.lines})
        found = found.only([line for line in found.lines if Reader.at(here).may_see(line.message)])
        if not (lines := found.lines):
            return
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
            return
        text = quoter.catch_up(found, since, is_personal=False)
        digest = Reply(
            occasion, Reason.DIGEST, text, cited=[line.message.id for line in found.lines]
        )
        try:
            async for post_id in self.outlet.post_digest(digest):
                await self.store.posts.add(channel, post_id, occasion, now)
        except DeliveryError as error:
            _log.warning("A digest was not posted. %s", error)


def _next_try(note: Note) -> datetime:
    """The longer a reminder has been failing, the longer the next try waits."""
    assert note.due_at
    if note.sending_at is None:
        return note.due_at
    return note.sending_at + max(_TRY_AGAIN_AFTER, (note.sending_at - note.due_at) / 2)


def _wants_digest(rules: Rules, now: datetime) -> bool:
    is_silent = rules.mode is Mode.OFF or rules.shadow or rules.is_muted(now)
    return bool(rules.digest) and not is_silent
