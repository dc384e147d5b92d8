"""Searching and reading the stored messages, for a reply, a command or a digest alike."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from bot.concurrency import KeyedLocks
from bot.history.indexes import MessageIndexes
from bot.history.questions import QuestionLedger
from bot.history.reading import HistoryReader
from bot.outlet import Outlet
from bot.rules import ChannelRules
from bot.workers.listener import ListenerWorker
from bot.workers.rereader import Rereader
from core.answering.message_quotes import MessageQuoter
from core.clock import Clock
from core.conversation.events import Message, Person, Server, Space
from core.evidence import Destination, Evidence, may_see
from core.policy.rules import Rules
from core.questions.tracking import Question
from core.recaps.catch_up import CatchUp, catch_up, since_last_spoke
from core.reminders.notes import id_of_the_request
from core.search.message_query import MessageQuery, message_query, people_called
from core.search.message_records import Flag, StoredMessage
from core.search.message_rereading import FEW_READ_AGAIN, MOST_READ_AGAIN
from core.search.message_results import MessageResult, with_revisions_marked, with_signals_of_text
from core.search.results import messages_in, ranked
from core.text.excerpts import plain_name
from core.text.times import Period, past_period
from storage.members import MemberRepository
from storage.records import RecordRepository

if TYPE_CHECKING:
    from core.listening.line_encoder import LineEncoder

LONGEST_STRETCH = 2000
"""The most messages that a catch-up is chosen from."""
_LEAST_OF_A_CHANNEL, _LEAST_OF_A_THREAD, _WHEN_NEW = 200, 3, 50
_A_DAY, _LONGEST_QUERY, _A_CROWD = timedelta(1), 300, 3


@dataclass(frozen=True)
class Reader:
    """Who is to be shown what is found."""

    here: Space
    channels: Sequence[Space]
    may_see: Callable[[Message], bool]
    member: Person | None = None
    own_ids: Sequence[str] = ()
    """The messages that ask."""

    @classmethod
    def at(cls, here: Destination, asking: Sequence[Message] = ()) -> "Reader":
        """Everybody who can read there."""
        others = (Space(*here.space.home, channel_id) for channel_id in here.recalls)
        return cls(
            here.space,
            [here.space.parent, *others],
            lambda message: may_see(here, Evidence.of(message).audience),
            asking[-1].author if asking else None,
            [id_of_the_request(message.id) for message in asking],
        )


@dataclass(frozen=True, kw_only=True)
class MessageHistory:
    outlet: Outlet
    clock: Clock
    rules: ChannelRules
    listener: ListenerWorker
    indexes: MessageIndexes
    ledger: QuestionLedger
    reader: HistoryReader
    rereader: Rereader
    records: RecordRepository
    members: MemberRepository
    confirmed: Callable[[Sequence[Message]], Awaitable[list[Message]]]
    _searching: Counter[Server] = field(default_factory=Counter)
    _turns: KeyedLocks = field(default_factory=KeyedLocks)

    def is_crowded(self, server: Server) -> bool:
        """Whether so many of its searches wait that each must be as cheap as it can."""
        return self._searching[server] > _A_CROWD

    def now(self, rules: Rules) -> datetime:
        return self.clock.now().astimezone(ZoneInfo(rules.time_zone))

    async def search(
        self, reader: Reader, text: str, now: datetime, most_seconds: float | None = None
    ) -> tuple[MessageQuery, list[MessageResult]]:
        """People and times in the text count for a message, and rule none out.

        With `most_seconds` it waits for no unread message, reads fewer closely, and may raise
        `TimeoutError`. An index that is being built is then finished in the background.
        """
        server = reader.here.home
        self._searching[server] += 1
        try:
            # One at a time, or in a burst none would end before all had.
            async with self._turns[server]:
                period, rest = await asyncio.to_thread(past_period, text, now)
                asking = partial(self._query, reader, rest, period)
                searching = self._search(reader, asking, waits_for_unread=most_seconds is None)
                if most_seconds is not None:
                    searching = asyncio.wait_for(asyncio.shield(searching), most_seconds)
                query, results = await searching
            if query.has_subject:
                most = MOST_READ_AGAIN if most_seconds is None else FEW_READ_AGAIN
                results = await self.rereader.read(text, results, self.is_crowded(server), most)
            return query, results
        finally:
            self._searching[server] -= 1

    async def search_within(
        self, reader: Reader, text: str, person: str, period: Period | None
    ) -> list[MessageResult]:
        """Only what that person said, in that period."""

        def asking(names: Mapping[str, str], encoder: "LineEncoder | None") -> MessageQuery:
            query = self._query(reader, text, period, names, encoder)
            if not person:
                return replace(query, is_strict=not query.people)
            return replace(query, people=people_called(person, names) or ["\0"], is_strict=True)

        _, results = await self._search(reader, asking, waits_for_unread=True)
        results = [r for r in results if not period or period.holds(r.found.message.time)]
        return messages_in(ranked([], await self.rereader.read(text, results), {}))

    async def questions(
        self, channels: Sequence[Space], since: datetime, seconds: float
    ) -> tuple[list[Question], bool]:
        """And whether that is all of them, after so many seconds."""
        return await self.ledger.of(channels, since, self.outlet.me, self.reader.read_all, seconds)

    async def revising(self, reader: Reader, line: StoredMessage) -> list[MessageResult]:
        """Later lines that may revise it. They share its words, and often none of a question's."""
        message = line.message
        asking = partial(self._query, reader, message.text[:_LONGEST_QUERY], None)
        _, found = await self._search(
            replace(reader, channels=[message.space.parent]), asking, waits_for_unread=False
        )
        return [r for r in found if r.signals["revises"] and _time(r.found) > message.time]

    async def read(
        self, reader: Reader, period: Period | None, most: int = LONGEST_STRETCH
    ) -> tuple[list[StoredMessage], bool]:
        """The latest of the period, oldest first, and whether that is all of it."""
        share = max(most // len(reader.channels), _LEAST_OF_A_CHANNEL)
        lines, is_whole = list[StoredMessage](), True
        for channel in reader.channels:
            own = await self._latest(reader, channel, share, period)
            lines += await self._usable(own, reader)
            is_whole &= len(own) < share
        return sorted(lines, key=_time)[-most:], is_whole and len(lines) <= most

    async def thread(self, reader: Reader, thread: Space) -> list[StoredMessage]:
        return await self._usable(await self._latest(reader, thread, LONGEST_STRETCH), reader)

    async def catch_up(
        self, reader: Reader, now: datetime, period: Period | None = None, is_personal: bool = True
    ) -> tuple[CatchUp, datetime]:
        """And when it starts. By default it is of the thread, or since they last spoke.

        A personal one leaves out the reader's own lines, and lists what is waiting for them.
        """
        me, member = self.outlet.me, reader.member
        is_in_a_thread = reader.here.thread and reader.here.parent in reader.channels
        lines = await self.thread(reader, reader.here) if is_in_a_thread else []
        # Slack starts a thread under each reply, and few have a subject of their own.
        others = [line for line in lines if line.message.author not in (me, member)]
        if is_of_thread := len(others) >= _LEAST_OF_A_THREAD:
            lines = [line for line in lines if not period or period.holds(_time(line))]
            since = period.start if period else _time(lines[0])
        else:
            lines, is_whole = await self.read(reader, period)
            if not period and member:
                lines = _missed(lines, member, me, now)
            since = period.start if period and is_whole else _time(lines[0]) if lines else now
        found = await self.chosen_from(lines, member if is_personal else None, is_of_thread)
        return found.only(await self.standing(found.lines)), since

    async def chosen_from(
        self, lines: Sequence[StoredMessage], member: Person | None, with_own: bool = False
    ) -> CatchUp:
        encoder, me = await self.listener.encoder(), self.outlet.me
        return await asyncio.to_thread(catch_up, lines, member, me, encoder, with_own=with_own)

    async def standing(self, lines: Sequence[StoredMessage]) -> list[StoredMessage]:
        """Those that are as they were. The platform confirms what is from before a gap."""
        confirmed = set(await self.confirmed([line.message for line in lines]))
        return [line for line in lines if line.message in confirmed]

    async def quoter(
        self, here: Space, now: datetime, language: str, channel_ids: Iterable[str] = ()
    ) -> MessageQuoter:
        names = await self._names(here, set(channel_ids) - {here.channel})
        return MessageQuoter(
            now, language, self.outlet.link_to, lambda space: names.get(space.channel, "")
        )

    def _query(
        self,
        reader: Reader,
        text: str,
        period: Period | None,
        names: Mapping[str, str],
        encoder: "LineEncoder | None",
    ) -> MessageQuery:
        asker_id, bot_id = reader.member.id if reader.member else "", self.outlet.me.id
        return message_query(
            text, period, names, encoder, asker_id=asker_id, bot_id=bot_id, own_ids=reader.own_ids
        )

    async def _search(
        self,
        reader: Reader,
        asking: Callable[[Mapping[str, str], "LineEncoder | None"], MessageQuery],
        waits_for_unread: bool,
    ) -> tuple[MessageQuery, list[MessageResult]]:
        for channel in reader.channels:
            if await self.indexes.has_unread(channel):
                if waits_for_unread and channel == reader.here.parent:
                    await self.reader.read_latest(channel)
                else:
                    self.reader.read_later(channel)
        query, found = await self.indexes.find(reader.here, reader.channels, asking)
        usable = [result for result in found if await self._is_usable(result.found, reader)]
        encoder = await self.listener.encoder()
        marked = await asyncio.to_thread(with_revisions_marked, usable, encoder)
        return query, with_signals_of_text(marked)

    async def _names(self, here: Space, ids: Collection[str]) -> Mapping[str, str]:
        return {
            key: f"#{plain_name(await self.rules.name(Space(*here.home, key)) or key)}"
            for key in ids
        }

    async def _latest(
        self, reader: Reader, space: Space, most: int, period: Period | None = None
    ) -> list[StoredMessage]:
        reads = await self.indexes.reader()
        await self.records.flush()
        lines = await self.records.latest(space, most, reads, period)
        if any(line.record.flags & Flag.UNREAD for line in lines):
            pages = 2 if space.parent == reader.here.parent else 1
            await self.reader.read_latest(space.parent, pages)
            lines = await self.records.latest(space, most, reads, period)
        return lines

    async def _usable(self, lines: Sequence[StoredMessage], reader: Reader) -> list[StoredMessage]:
        return [line for line in lines if await self._is_usable(line, reader)]

    async def _is_usable(self, line: StoredMessage, reader: Reader) -> bool:
        message = line.message
        is_the_request = message.id in reader.own_ids and message.space.parent == reader.here.parent
        return (
            not is_the_request and reader.may_see(message) and await self.members.may_keep(message)
        )


def _missed(
    lines: list[StoredMessage], member: Person, me: Person, now: datetime
) -> list[StoredMessage]:
    """For somebody who never spoke, the last day, or the last few lines if that holds fewer."""
    missed = since_last_spoke(lines, member, me, now)
    if not missed:
        today = [line for line in lines if now - _time(line) < _A_DAY]
        missed = today if missed is not None or len(today) >= _WHEN_NEW else lines[-_WHEN_NEW:]
    return list(missed)


def _time(line: StoredMessage) -> datetime:
    return line.message.time
