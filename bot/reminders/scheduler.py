"""When each reminder, standing request and digest is due. A driver runs them then."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from bot.reminders.digests import Digests
from bot.reminders.reminders import TRY_AGAIN_AFTER, Reminders, next_try
from bot.rules import ChannelRules, Rulebook
from core.clock import Clock
from core.conversation.events import Server, Space
from core.recaps.schedules import Schedule
from core.reminders.zones import as_zone
from storage.notes import NoteRepository

_DIGEST_MAY_BE_LATE = timedelta(hours=12)
_REPEATS_PLAYED = 3


class _Digest(NamedTuple):
    due: datetime
    next_try: datetime


@dataclass(frozen=True, kw_only=True)
class Scheduler:
    """Serves one connection, and the servers that it has been told to `refresh`."""

    clock: Clock
    notes: NoteRepository
    rules: ChannelRules
    rulebook: Rulebook
    reminders: Reminders
    digests: Digests
    _dues: dict[tuple[Server, bool], datetime] = field(default_factory=dict)
    """For each server, of its next reminder and, under True, of its next standing request."""
    _digests: dict[Space, _Digest] = field(default_factory=dict)
    _known: set[Server] = field(default_factory=set)

    @property
    def next_due(self) -> datetime | None:
        tries = (digest.next_try for digest in self._digests.values())
        return min((*self._dues.values(), *tries), default=None)

    async def last_due(self) -> datetime | None:
        """Of all reminders, for playing them out. Only the first few times of a repeat count."""
        dues = []
        for server in self._known:
            for note in await self.notes.reminders(server):
                repeat = note.details.repeat
                dues += [
                    next_try(note),
                    *(islice(repeat.moments(), _REPEATS_PLAYED) if repeat else ()),
                ]
        return max(dues, default=None)

    async def watch(self, server: Server) -> None:
        """A digest that fell due some hours before, while the bot was down, is still posted."""
        if server not in self._known:
            await self.refresh(server, _DIGEST_MAY_BE_LATE)

    def leave(self, server: Server) -> None:
        self._known.discard(server)
        for is_a_request in (False, True):
            self._dues.pop((server, is_a_request), None)
        for channel in [channel for channel in self._digests if channel.home == server]:
            del self._digests[channel]

    async def refresh(self, server: Server, may_be_late: timedelta = timedelta()) -> None:
        """For when its reminders or its settings have changed."""
        timetable = {}
        for channel_id in await self.rulebook.channels_with(server, "digest"):
            rules = await self.rules.at(channel := Space(*server, channel_id))
            if rules.digest:
                timetable[channel] = Schedule.parse(rules.digest), as_zone(rules.time_zone)
        notes, now, digests = await self.notes.reminders(server), self.clock.now(), {}
        for channel, (schedule, zone) in timetable.items():
            last, held = schedule.latest(now.astimezone(zone)), self._digests.get(channel)
            due = (last if now - last < may_be_late else last + schedule.period).astimezone(UTC)
            digests[channel] = held if held and held.due == last else _Digest(due, due)
        self.leave(server)
        self._known.add(server)
        self._digests.update(digests)
        for note in notes:
            key, due = (server, note.details.is_a_request), next_try(note).astimezone(UTC)
            self._dues[key] = min(self._dues.get(key, due), due)

    async def run_reminders(self) -> None:
        await self._run(is_a_request=False)

    async def run_the_rest(self) -> None:
        """Standing requests and digests take a while, and must not hold up a reminder."""
        await self._run(is_a_request=True)
        now = self.clock.now()
        for channel, (due, at) in list(self._digests.items()):
            if at <= now:
                wait = max(TRY_AGAIN_AFTER, (now - due) / 2)
                self._digests[channel] = _Digest(due, now + wait)  # Should anything here fail.
                if now - due > _DIGEST_MAY_BE_LATE or await self.digests.post(channel, due):
                    self._digests.pop(channel, None)
                    await self.refresh(channel.home)

    async def _run(self, is_a_request: bool) -> None:
        now = self.clock.now()
        for (server, kind), due in list(self._dues.items()):
            if kind is is_a_request and due <= now:
                self._dues[server, kind] = now + TRY_AGAIN_AFTER  # Should anything here fail.
                for note in await self.notes.reminders(server):
                    if note.details.is_a_request is kind and next_try(note) <= now:
                        await self.reminders.post(note)
                if server in self._known:
                    await self.refresh(server)
