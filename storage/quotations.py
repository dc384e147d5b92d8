"""Which of the bot's posts quote which messages. It holds ids, and none of their text."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from core.conversation.events import Person, Server, Space
from core.evidence import Kind, Post
from storage.database import Database
from storage.schema import (
    deletions,
    evidence,
    in_server,
    in_space,
    is_message,
    key_of,
    members,
    quotations,
)

_WITHDRAW = quotations.update().values(is_withdrawn=True)


class QuotationRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(
        self, space: Space, post_id: str, quoted: Sequence[Post], asked_at: datetime, now: datetime
    ) -> bool:
        """False if one of them was erased while the post was on its way."""
        if not (sources := {(post.space.channel, post.id): post for post in quoted if post.id}):
            return True
        own = key_of(space, post_id) | {"thread": space.thread, "posted_at": now}
        async with self._database.begin() as connection:
            rows = [
                own
                | {"source_channel": channel, "source_id": key, "source_thread": post.space.thread}
                | {
                    "author_id": post.author.id,
                    "is_withdrawn": await connection.scalar(_is_erased(post, asked_at)),
                }
                for (channel, key), post in sources.items()
            ]
            insert = self._database.insert(quotations).on_conflict_do_nothing()
            await connection.execute(insert, rows)
        return not any(row["is_withdrawn"] for row in rows)

    async def add_from_evidence(self, space: Space, post_id: str, asked: Post) -> None:
        """For a post that is found after a crash. It is taken to quote all that was found."""
        query = sa.select(evidence).where(
            is_message(evidence, asked.space, asked.id),
            evidence.c.kind.in_([Kind.PAST, Kind.SOURCE]),
        )
        quoted = [
            Post(
                Space(*space.home, row.source_channel, row.source_thread),
                row.source_id,
                Person(row.author_id, ""),
                row.recorded_at,
            )
            for row in await self._database.rows(query)
        ]
        await self.add(space, post_id, quoted, asked.time, asked.time)

    async def withdraw_message(self, space: Space, message_id: str) -> None:
        rows = (quotations.c.source_id == message_id, quotations.c.source_channel == space.channel)
        await self._database.run(
            _WITHDRAW.where(in_server(quotations, space.home), *rows),
            quotations.delete().where(is_message(quotations, space, message_id)),
        )

    async def withdraw_post(self, space: Space, post_id: str) -> None:
        await self._database.run(_WITHDRAW.where(is_message(quotations, space, post_id)))

    async def withdraw_space(self, space: Space) -> None:
        there = [quotations.c.source_channel == space.channel]
        there += [quotations.c.source_thread == space.thread] if space.thread else []
        await self._database.run(
            _WITHDRAW.where(in_server(quotations, space.home), *there),
            quotations.delete().where(in_space(quotations, space)),
        )

    async def withdraw_person(self, server: Server, person_id: str) -> None:
        theirs = in_server(quotations, server) & (quotations.c.author_id == person_id)
        await self._database.run(_WITHDRAW.where(theirs))

    async def withdrawn(self, server: Server) -> list[tuple[Space, str]]:
        """The posts that are still to be deleted."""
        query = sa.select(quotations.c.channel, quotations.c.thread, quotations.c.message_id)
        query = query.where(in_server(quotations, server), quotations.c.is_withdrawn.is_(True))
        rows = await self._database.rows(query.distinct())
        return [(Space(*server, channel, thread), key) for channel, thread, key in rows]

    async def remove(self, space: Space, post_id: str) -> None:
        await self._database.run(quotations.delete().where(is_message(quotations, space, post_id)))


def _is_erased(post: Post, since: datetime) -> sa.Select[tuple[bool]]:
    """An earlier mark of deletion is that of a `reset`, which a saved answer outlasts."""
    is_gone = members.c.opted_out | (members.c.forgotten_at >= post.time)
    by_them = in_server(members, post.space.home) & (members.c.person_id == post.author.id)
    is_deleted = sa.exists().where(
        is_message(deletions, post.space, post.id), deletions.c.deleted_at >= since
    )
    return sa.select(is_deleted | sa.exists().where(by_them, is_gone))
