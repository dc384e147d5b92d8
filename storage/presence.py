"""Until when each server is known to have been heard, which is where a catch-up starts."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from core.conversation.events import Server
from storage.database import Database
from storage.schema import encryption_keys, in_server, presence


class PresenceRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def heard_until(self, server: Server) -> datetime | None:
        rows = await self._database.rows(sa.select(presence).where(in_server(presence, server)))
        return rows[0].heard_until if rows else None

    async def note(self, servers: Collection[Server], time: datetime) -> None:
        """With no servers it still writes, and so shows that writing works.

        It may move back, so that a clock that was once ahead spoils no later catch-up.
        """
        insert = self._database.insert(presence)
        upsert = insert.on_conflict_do_update(
            index_elements=["platform", "server"],
            set_={"heard_until": insert.excluded.heard_until},
        )
        async with self._database.begin() as connection:
            if rows := [{**server._asdict(), "heard_until": time} for server in servers]:
                await connection.execute(upsert, rows)
            else:
                await connection.execute(
                    encryption_keys.update().values(key_id=encryption_keys.c.key_id)
                )

    async def served_since(self, time: datetime) -> set[Server]:
        """By any process. Empty where there can be no other."""
        query = sa.select(presence.c.platform, presence.c.server).where(
            presence.c.heard_until > time
        )
        rows = await self._database.rows(query) if self._database.is_shared else ()
        return {Server(*row) for row in rows}
