"""Deleting for good: a member's words, whatever has expired, or a whole server."""

import logging
from datetime import datetime, timedelta

import sqlalchemy as sa

from core.conversation.events import Server
from core.knowledge.answers import Standing
from storage import schema
from storage.database import Database
from storage.schema import (
    MESSAGE_KEY,
    answers,
    decisions,
    in_server,
    messages,
    open_questions,
    posts,
    same_message,
)

_log = logging.getLogger(__name__)

_AUDIT_LASTS = timedelta(days=365)
"""Whatever the retention, or an admin could clear the record of having shortened it."""
_BUDGETS_LOOK_BACK = timedelta(days=7)


class Erasure:
    """Callers let go of what they hold in memory afterwards."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def person(self, server: Server, person_id: str) -> int:
        """Their messages, and those of the bot's that answer or quote them."""
        about = (posts.c.addressee_id == person_id) | (posts.c.quoted_id == person_id)
        to_them = sa.exists().where(same_message(posts), about)
        theirs = in_server(messages, server) & (messages.c.author_id == person_id)
        drafts = in_server(decisions, server)  # Any of them might repeat anybody.
        involved = (answers.c.author_id == person_id) | (answers.c.asker_id == person_id)
        return await self._erase(
            theirs | (in_server(messages, server) & to_them),
            decisions.update().where(drafts & decisions.c.draft.is_not(None)).values(draft=None),
            answers.delete().where(in_server(answers, server) & involved),
        )

    async def expired(self, server: Server, before: datetime, now: datetime) -> int:
        """Approved answers stay, and so do pins and FAQ posts, which mirror the platform."""
        unapproved = answers.c.standing.in_([Standing.SUGGESTED, Standing.TRUSTED])
        old = (
            (answers, unapproved & (answers.c.sent_at < before)),
            (posts, posts.c.posted_at < before),
            (schema.deletions, schema.deletions.c.deleted_at < before),
            (schema.replies, schema.replies.c.claimed_at < min(before, now - _BUDGETS_LOOK_BACK)),
            (schema.hushes, schema.hushes.c.until < now),
            (schema.audit, schema.audit.c.done_at < now - _AUDIT_LASTS),
        )
        return await self._erase(
            in_server(messages, server) & (messages.c.sent_at < before),
            *(table.delete().where(in_server(table, server) & rows) for table, rows in old),
        )

    async def server(self, server: Server) -> None:
        tables = (t for t in schema.metadata.tables.values() if "server" in t.c)
        await self._database.run(*(t.delete().where(in_server(t, server)) for t in tables))

    async def servers(self) -> list[Server]:
        """Each that has anything that can expire."""
        tables = (messages, answers, posts, schema.deletions, schema.replies, schema.audit)
        query = sa.union(*(sa.select(table.c.platform, table.c.server) for table in tables))
        return [Server(*row) for row in await self._database.rows(query)]

    async def scrub(self) -> bool:
        """SQLite has zeroed the deleted rows, but their old pages stay in its log until this.

        PostgreSQL keeps deleted rows, still sealed, until its vacuum reuses their space.
        """
        if self._database.is_shared:
            return True
        async with self._database.begin() as connection:
            result = await connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            is_blocked = result.scalar()
        if is_blocked:
            _log.warning("Another program is reading the database, so its log is cleared later.")
        return not is_blocked

    async def _erase(self, rows: sa.ColumnElement[bool], *first: sa.Executable) -> int:
        async with self._database.begin() as connection:
            for statement in first:
                await connection.execute(statement)
            for table in (decisions, open_questions):
                keys = sa.select(*(messages.c[name] for name in MESSAGE_KEY)).where(rows)
                doomed = sa.tuple_(*(table.c[name] for name in MESSAGE_KEY)).in_(keys)
                await connection.execute(table.delete().where(doomed))
            return (await connection.execute(messages.delete().where(rows))).rowcount
