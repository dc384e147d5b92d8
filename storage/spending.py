"""The endpoint tokens that each server and member has used. A day ends at midnight UTC."""

from datetime import date, datetime

import sqlalchemy as sa

from core.conversation.events import Server
from storage.database import Database
from storage.schema import in_server, member_spending, spending


class SpendingRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def today(self, server: Server, person_id: str, now: datetime) -> tuple[int, int]:
        """The server's, and that member's."""
        totals = (
            sa.select(table.c.tokens).filter_by(**key, day=now.date()).scalar_subquery()
            for table, key in _rows_of(server, person_id)
        )
        ((by_server, by_member),) = await self._database.rows(sa.select(*totals))
        return by_server or 0, by_member or 0

    async def add(self, server: Server, person_id: str, now: datetime, tokens: int) -> None:
        """A member's are kept only for the day."""
        earlier = in_server(member_spending, server) & (member_spending.c.day < now.date())
        statements: list[sa.Executable] = [member_spending.delete().where(earlier)]
        for table, key in _rows_of(server, person_id):
            row = self._database.insert(table).values(**key, day=now.date(), tokens=tokens)
            more = {"tokens": table.c.tokens + tokens}
            statements.append(row.on_conflict_do_update(index_elements=[*key, "day"], set_=more))
        await self._database.run(*statements)

    async def by_day(self, server: Server) -> dict[date, int]:
        query = sa.select(spending.c.day, spending.c.tokens).where(in_server(spending, server))
        return {row.day: row.tokens for row in await self._database.rows(query)}


def _rows_of(server: Server, person_id: str) -> list[tuple[sa.Table, dict[str, str]]]:
    key = server._asdict()
    return [(spending, key), (member_spending, key | {"person_id": person_id})]
