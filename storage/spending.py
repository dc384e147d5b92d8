"""The endpoint tokens that each server has used today. A day ends at midnight UTC."""

from datetime import datetime

import sqlalchemy as sa

from core.conversation.events import Server
from storage.database import Database
from storage.schema import in_server, spending


class SpendingRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def today(self, server: Server, now: datetime) -> int:
        query = sa.select(spending).where(in_server(spending, server), spending.c.day == now.date())
        return sum(row.tokens for row in await self._database.rows(query))

    async def add(self, server: Server, now: datetime, tokens: int) -> None:
        row = self._database.insert(spending).values(
            **server._asdict(), day=now.date(), tokens=tokens
        )
        await self._database.run(
            spending.delete().where(in_server(spending, server), spending.c.day < now.date()),
            row.on_conflict_do_update(
                index_elements=["platform", "server", "day"],
                set_={"tokens": spending.c.tokens + tokens},
            ),
        )
