"""Who has opted out, is ignored, or has asked to be forgotten, and what else they chose."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from cachetools import LRUCache

from core.conversation.events import Message, Server
from core.conversation.redaction import people_named_by, redacted, without_names
from core.text.secrets import without_secrets
from storage.database import Database
from storage.schema import in_server, members


@dataclass(frozen=True)
class Status:
    opted_out: bool = False
    ignored: bool = False
    forgotten_at: datetime | None = None
    """Nothing of theirs from before this is taken in again, from pins or from history."""
    time_zone: str = ""
    refuses_reminders: bool = False
    """Those that other members would set for them."""


_USUAL = Status()


class MemberRepository:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: LRUCache[Server, Mapping[str, Status]] = LRUCache(5000)

    async def of(self, server: Server) -> Mapping[str, Status]:
        if (held := self._held.get(server)) is None:
            async with self._database.begin() as connection:
                rows = await connection.execute(
                    sa.select(members).where(in_server(members, server))
                )
                names = [field.name for field in fields(Status)]
                held = {r.person_id: Status(*(getattr(r, n) for n in names)) for r in rows}
                self._held[server] = held
        return held

    async def status(self, server: Server, person_id: str) -> Status:
        return (await self.of(server)).get(person_id, _USUAL)

    async def may_keep(self, message: Message) -> bool:
        status = await self.status(message.space.home, message.author.id)
        is_forgotten = status.forgotten_at is not None and message.time <= status.forgotten_at
        return not (status.opted_out or status.ignored or is_forgotten)

    async def admitted(self, messages: Iterable[Message]) -> list[Message]:
        """Those that may be kept, less their secrets. Every message passes here first."""
        kept = []
        for message in messages:
            if await self.may_keep(message):
                clean, title = (
                    redacted(message.content),
                    message.title and without_secrets(message.title),
                )
                is_clean = clean is message.content and title == message.title
                own = message if is_clean else replace(message, content=clean, title=title)
                kept.append(await self.without_opted_out(own))
        return kept

    async def without_opted_out(self, message: Message) -> Message:
        """A reply to somebody who has opted out would otherwise bring their name back."""
        statuses = await self.of(message.space.home)
        gone = [p for p in people_named_by(message) if statuses.get(p.id, _USUAL).opted_out]
        return without_names(message, gone.__contains__) if gone else message

    async def change(self, server: Server, person_id: str, **changes: Any) -> None:
        key = {**server._asdict(), "person_id": person_id}
        async with self._database.begin() as connection:
            update = members.update().filter_by(**key).values(**changes)
            if not (await connection.execute(update)).rowcount:
                status = asdict(replace(Status(), **changes))
                await connection.execute(members.insert().values(**key, **status))
            self._held.pop(server, None)

    def evict(self, server: Server) -> None:
        self._held.pop(server, None)
