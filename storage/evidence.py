"""The record of what each reply drew on. It holds ids, and none of the evidence's text."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Person, Server, Space
from core.evidence import Evidence, Kind, Post
from storage.database import Database, Row
from storage.schema import evidence, in_server, is_message, key_of


@dataclass(frozen=True)
class Recorded:
    kind: Kind
    space: Space | None
    """With `message_id`, where it was said. None for what is no message."""
    message_id: str
    label: str


class EvidenceRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(
        self, space: Space, answered_id: str, pieces: Iterable[Evidence], now: datetime
    ) -> None:
        """In place of what an earlier try at the same reply recorded."""
        key = key_of(space, answered_id)
        rows = [
            key | {"place": place, "recorded_at": now} | self._columns(piece, key)
            for place, piece in enumerate(dict.fromkeys(pieces))
        ]
        async with self._database.begin() as connection:
            await connection.execute(
                evidence.delete().where(is_message(evidence, space, answered_id))
            )
            if rows:
                await connection.execute(evidence.insert(), rows)

    async def of(self, space: Space, answered_id: str) -> list[Recorded]:
        query = sa.select(evidence).where(is_message(evidence, space, answered_id))
        rows = await self._database.rows(query.order_by(evidence.c.place))
        return self._database.readable(rows, self._recorded)

    async def quoted_posts(self, server: Server) -> list[Post]:
        """Each message that was a reply's source, with the time of its first use for its own."""
        ids = [evidence.c[f"source_{name}"] for name in ("channel", "thread", "id")]
        query = sa.select(*ids, evidence.c.author_id, sa.func.min(evidence.c.recorded_at))
        query = query.where(in_server(evidence, server), evidence.c.kind == Kind.SOURCE)
        query = query.where(evidence.c.source_id != "").group_by(*ids, evidence.c.author_id)
        return [
            Post(Space(*server, channel, thread), key, Person(author, ""), used)
            for channel, thread, key, author, used in await self._database.rows(query)
        ]

    def _columns(self, piece: Evidence, key: dict[str, str]) -> dict[str, Any]:
        origin = piece.origin
        if isinstance(origin, Post):
            ids = (origin.space.channel, origin.space.thread, origin.id, origin.author.id)
            label = None
        else:
            ids = ("", "", "", "")
            label = self._database.cipher.seal_json(origin.name, "evidence", *key.values())
        names = ("source_channel", "source_thread", "source_id", "author_id")
        return {"kind": piece.kind, "label": label, **dict(zip(names, ids, strict=True))}

    def _recorded(self, row: Row) -> Recorded:
        place = ("evidence", row.platform, row.server, row.channel, row.message_id)
        label = self._database.cipher.unseal_json(row.label, *place) if row.label else ""
        space = Space(row.platform, row.server, row.source_channel, row.source_thread)
        return Recorded(Kind(row.kind), space if row.source_id else None, row.source_id, label)
