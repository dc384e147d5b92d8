"""The record of what admins changed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Person, Server
from storage.database import Database
from storage.schema import audit, in_server


@dataclass(frozen=True)
class Change:
    time: datetime
    actor: Person
    channel: str
    """Empty for the whole server."""
    what: str


class AuditRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(self, server: Server, change: Change) -> None:
        place = ("audit", *server, change.channel, change.actor.id)
        body = self._database.cipher.seal_json([change.actor.name, change.what], *place)
        row = {"channel": change.channel, "actor_id": change.actor.id, "done_at": change.time}
        await self._database.run(audit.insert().values(**server._asdict(), **row, body=body))

    async def latest(self, server: Server, limit: int) -> list[Change]:
        query = sa.select(audit).where(in_server(audit, server)).order_by(audit.c.number.desc())
        return self._database.readable(await self._database.rows(query.limit(limit)), self._change)

    def _change(self, row: sa.Row[Any]) -> Change:
        place = ("audit", row.platform, row.server, row.channel, row.actor_id)
        name, what = self._database.cipher.unseal_json(row.body, *place)
        return Change(row.done_at, Person(row.actor_id, name), row.channel, what)
