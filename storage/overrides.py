"""The settings that a server's admins have changed, as one sealed value for each server."""

from typing import Any

import sqlalchemy as sa

from core.conversation.events import Server
from storage.database import Database
from storage.schema import in_server, overrides

Stored = dict[str, dict[str, Any]]
"""By scope, then by setting."""


class OverrideRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def load(self, server: Server) -> Stored:
        rows = await self._database.rows(sa.select(overrides).where(in_server(overrides, server)))
        return self._database.cipher.unseal_json(rows[0].body, "overrides", *server) if rows else {}

    async def save(self, server: Server, stored: Stored) -> None:
        body = self._database.cipher.seal_json(stored, "overrides", *server)
        await self._database.run(
            overrides.delete().where(in_server(overrides, server)),
            overrides.insert().values(**server._asdict(), body=body),
        )
