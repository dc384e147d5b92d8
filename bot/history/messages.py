"""Questions about the past and catch-ups, for a reply, a command or a digest alike."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from bot.history.indexes import MessageIndexes
from bot.history.reading import HistoryReader
from bot.outlet import Outlet
from bot.rules import ChannelRules
from bot.workers.backlog import Backlog
from bot.workers.history_checker import HistoryChecker
from bot.workers.listener import ListenerWorker
from core.answering.message_quotes import MessageQuoter
from core.clock import Clock
from core.conversation.events import Message, Person, Space
from core.policy.rules import Rules
from core.recaps.catch_up import CatchUp, catch_up, since_last_spoke
from core.search.checking import is_worth_checking
from core.search.message_query import PastQuestion, past_question
from core.search.message_records import Flag, StoredMessage
from core.search.message_results import Match, quotes_for
from core.text.excerpts import plain_name
from storage.members import MemberRepository
from storage.records import RecordRepository

_LONGEST_STRETCH, _LEAST_OF_A_THREAD, _WHEN_NEW = 2000, 3, 50
_A_DAY = timedelta(1)


@dataclass(frozen=True)
class Reader:
    """Who is to be shown what is found."""

    here: Space
    channels: Sequence[Space]
    may_see: Callable[[Message], bool]
    member: Person | None = None
    own_ids: Sequence[str] = ()
    """The messages that ask."""


@dataclass(frozen=True, kw_only=True)
class MessageHistory:
    outlet: Outlet
    clock: Clock
    rules: ChannelRules
    listener: ListenerWorker
    search: MessageIndexes
    checker: HistoryChecker
    backlog: Backlog
    reader: HistoryReader
    records: RecordRepository
    members: MemberRepository
    confirmed: Callable[[Sequence[Message]], Awaitable[list[Message]]]

    def now(self, rules: Rules) -> datetime:
        return self.clock.now().astimezone(ZoneInfo(rules.time_zone))

    async def matches(
        self, reader: Reader, text: str, now: datetime, is_thorough: bool = True
    ) -> tuple[PastQuestion, list[Match]]:
        """Unless it `is_thorough`, it reads no times, and waits for no unread message."""
        for channel in reader.channels:
            if await self.search.has_unread(channel):
                if is_thorough and channel == reader.here.parent:
                    await self.reader.read_latest(channel)
                else:
                    self.reader.read_later(channel)
        asking = partial(
            past_question,
            text,
            now if is_thorough else None,
            asker_id=reader.member.id if reader.member else "",
            bot_id=self.outlet.me.id,
            own_ids=reader.own_ids,
        )
        question, found = await self.search.find(reader.here, reader.channels, asking)
        return question, [match for match in found if await self._is_usable(match.line, reader)]

    async def quotes(
        self, question: PastQuestion, text: str, matches: Sequence[Match], least: float
    ) -> list[StoredMessage]:
        """For when no large model will read them, so the checker does."""
        if is_worth_checking(question, text, matches, least):
            matches = await self.checker.checked(text, matches, may_load=not self.backlog.is_busy)
        return quotes_for(question, matches, least)

    async def catch_up(
        self, reader: Reader, now: datetime, since: datetime | None = None
    ) -> tuple[CatchUp, datetime]:
        """And when it starts. By default it is of the thread, or since they last spoke."""
        me, member, lines = self.outlet.me, reader.member, list[StoredMessage]()
        if reader.here.thread:
            lines = await self._stretch(reader, reader.here)
        others = [line for line in lines if line.message.author not in (me, member)]
        if is_of_thread := len(others) >= _LEAST_OF_A_THREAD:
            since = since or lines[0].message.time
        else:  # Slack starts a thread under each reply, and few have a subject of their own.
            stretches = [await self._stretch(reader, channel) for channel in reader.channels]
            lines = sorted((line for each in stretches for line in each), key=_time)
        if since is None and member:
            lines, since = _missed(lines, member, me, now)
        elif since:
            lines = [line for line in lines if _time(line) >= since]
        if len(lines) > _LONGEST_STRETCH:
            lines, since = lines[-_LONGEST_STRETCH:], _time(lines[-_LONGEST_STRETCH])
        encoder = await self.listener.encoder()
        choose = partial(catch_up, member=member, me=me, encoder=encoder, with_own=is_of_thread)
        found = await asyncio.to_thread(choose, lines)
        return found.only(await self.standing(found.lines)), since or now

    async def standing(self, lines: Sequence[StoredMessage]) -> list[StoredMessage]:
        """Those that are as they were. The platform confirms what is from before a gap."""
        confirmed = set(await self.confirmed([line.message for line in lines]))
        return [line for line in lines if line.message in confirmed]

    async def wording(
        self, here: Space, now: datetime, language: str, channel_ids: Iterable[str] = ()
    ) -> MessageQuoter:
        names = await self._names(here, set(channel_ids) - {here.channel})
        return MessageQuoter(
            now, language, self.outlet.link_to, lambda space: names.get(space.channel, "")
        )

    async def _names(self, here: Space, ids: Collection[str]) -> Mapping[str, str]:
        return {
            key: f"#{plain_name(await self.rules.name(Space(*here.home, key)) or key)}"
            for key in ids
        }

    async def _stretch(self, reader: Reader, space: Space) -> list[StoredMessage]:
        reads = await self.search.reader()
        most = max(_LONGEST_STRETCH // len(reader.channels), 200)
        await self.records.flush()
        lines = await self.records.latest(space, most, reads)
        if any(line.record.flags & Flag.UNREAD for line in lines):
            await self.reader.read_latest(
                space.parent, 2 if space.parent == reader.here.parent else 1
            )
            lines = await self.records.latest(space, most, reads)
        return [line for line in lines if await self._is_usable(line, reader)]

    async def _is_usable(self, line: StoredMessage, reader: Reader) -> bool:
        message = line.message
        is_the_request = message.id in reader.own_ids and message.space.parent == reader.here.parent
        return (
            not is_the_request and reader.may_see(message) and await self.members.may_keep(message)
        )


def _missed(
    lines: list[StoredMessage], member: Person, me: Person, now: datetime
) -> tuple[list[StoredMessage], datetime]:
    """For somebody who never spoke, the last day, or the last few lines if that holds fewer."""
    missed = since_last_spoke(lines, member, me, now)
    if not missed:
        today = [line for line in lines if now - _time(line) < _A_DAY]
        missed = today if missed is not None or len(today) >= _WHEN_NEW else lines[-_WHEN_NEW:]
    return list(missed), _time(missed[0]) if missed else now


def _time(line: StoredMessage) -> datetime:
    return line.message.time
