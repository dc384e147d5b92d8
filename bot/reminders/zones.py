"""Each member's time zone: the one that they gave, else the platform's, else the server's."""

from dataclasses import dataclass

from bot.outlet import Outlet
from core.clock import Clock
from core.conversation.events import Person, Server
from core.policy.rules import Rules
from core.reminders.wording import NoteWriter
from core.reminders.zones import as_zone, zone_called
from storage.members import MemberRepository


@dataclass(frozen=True)
class MemberZones:
    outlet: Outlet
    members: MemberRepository
    clock: Clock

    async def writer_for(
        self, person: Person, server: Server, rules: Rules, language: str = "en"
    ) -> NoteWriter:
        statuses = [await self.members.status(each, person.id) for each in self._homes(server)]
        given = next(filter(None, (status.time_zone for status in statuses)), None)
        own = given or zone_called(await self.outlet.time_zone_of(person) or "")
        now = self.clock.now().astimezone(as_zone(own or rules.time_zone))
        return NoteWriter(now, bool(own), language, self.outlet.shows_local_times())

    async def set(self, person: Person, server: Server, zone: str) -> None:
        """It also holds in their DMs. With no zone, the one that they gave is dropped."""
        for each in self._homes(server):
            await self.members.change(each, person.id, time_zone=zone)

    def _homes(self, server: Server) -> list[Server]:
        return list(dict.fromkeys((server, self.outlet.dm_server(server))))
