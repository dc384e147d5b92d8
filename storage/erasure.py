"""Deleting for good: a member's words, whatever has expired, or a whole server."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from core.conversation.events import Message, Server, Space
from core.conversation.redaction import without_names
from core.sources.answers import Standing
from core.sources.verdicts import Verdict
from storage import schema
from storage.database import Database, Row
from storage.derived import (
    Erased,
    among,
    drop_reviews,
    erase_replies,
    in_runs,
    keys_from,
    replies_drawing_on,
)
from storage.message_rows import from_row, positions_naming, to_row
from storage.notes import past_undoing
from storage.schema import (
    MESSAGE_KEY,
    answers,
    decisions,
    evidence,
    given_answers,
    in_channel,
    in_server,
    messages,
    open_questions,
    posts,
    same_message,
)

_log = logging.getLogger(__name__)

_AUDIT_LASTS = timedelta(days=365)
"""Whatever the retention, or an admin could clear the record of having shortened it."""
_QUOTATIONS_LAST = timedelta(days=365)
"""A post outlasts the retention, so the ids that let it be deleted do too."""
_ROWS_AT_ONCE, _ERASED_AT_ONCE = 4000, 1000
_SCRUB_WAITS_MILLISECONDS = 100
_BUDGETS_LOOK_BACK, _SPENDING_LASTS = timedelta(days=7), timedelta(days=90)


class Erasure:
    """Callers evict what they hold in memory afterwards."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._scrubs = database.batched(self._scrub_for_all)
        self.is_scrub_due = False
        """Another program was reading the database, so the last `scrub` must be tried again."""

    async def person(self, server: Server, person_id: str, now: datetime) -> int:
        """Their messages, the bot's that answer them or drew on them, and their name elsewhere.

        Returns how many messages went.
        """
        theirs = in_server(messages, server) & (messages.c.author_id == person_id)
        spoke_in = sa.select(messages.c.channel).where(theirs)
        is_recorded = sa.exists().where(
            in_server(evidence, server),
            evidence.c.channel == posts.c.channel,
            evidence.c.message_id == posts.c.answers_id,
        )
        to_or_about_them = sa.select(posts.c.channel, posts.c.answers_id).where(
            in_server(posts, server),
            (posts.c.addressee_id == person_id)
            | (posts.c.quoted_id == person_id)
            # Replies from before revision 7 have no record, and may have drawn on anybody there.
            | (~is_recorded & posts.c.channel.in_(spoke_in)),
        )
        drew_on_them = replies_drawing_on(server, evidence.c.author_id == person_id)
        involved = (answers.c.author_id == person_id) | (answers.c.asker_id == person_id)
        drafts = in_server(decisions, server) & decisions.c.draft.is_not(None)
        stored = sa.select(sa.func.count()).where(in_server(messages, server))
        async with self._database.begin() as connection:
            before = (await connection.execute(stored)).scalar_one()
            answered = await keys_from(connection, sa.union(to_or_about_them, drew_on_them))
            erased = await erase_replies(connection, server, answered, now)
            for run in in_runs([(space.channel, post_id) for space, post_id in erased]):
                await connection.execute(answers.delete().where(among(answers, server, run)))
            await connection.execute(decisions.update().where(drafts).values(draft=None))
            await connection.execute(answers.delete().where(in_server(answers, server) & involved))
            noted = in_server(schema.notes, server) & (schema.notes.c.author_id == person_id)
            await connection.execute(schema.notes.delete().where(noted))
            asked = in_server(given_answers, server) & (given_answers.c.asker_id == person_id)
            await connection.execute(given_answers.delete().where(asked))
            await erase_messages(connection, theirs)
            return before - (await connection.execute(stored)).scalar_one()

    async def name(self, server: Server, person_id: str) -> None:
        """Take their name out of other people's replies to them, a page of messages at a time."""
        channels = sa.select(messages.c.channel).where(in_server(messages, server)).distinct()
        # No index has a whole server in order, so each of its pages would need a sort.
        for row in await self._database.rows(channels):
            await self._name_in(Space(*server, row.channel), person_id)

    async def _name_in(self, channel: Space, person_id: str) -> None:
        cipher, position = self._database.cipher, -1
        page = sa.select(messages.c.position, messages.c.message_id, messages.c.body)
        page = page.where(in_channel(messages, channel)).order_by(messages.c.position)
        rewrite = messages.update().where(messages.c.position == sa.bindparam("at"))

        def unnamed(row: Row) -> dict[str, object]:
            message = without_names(from_row(row, cipher), lambda person: person.id == person_id)
            return {"at": row.position, "body": to_row(message, cipher)["body"]}

        while True:
            async with self._database.begin() as connection:
                after = page.where(messages.c.position > position).limit(_ROWS_AT_ONCE)
                if not (rows := (await connection.execute(after)).all()):
                    return
                if found := positions_naming(person_id, channel, rows, cipher):
                    theirs = sa.select(messages).where(messages.c.position.in_(found))
                    changes = self._database.readable(await connection.execute(theirs), unnamed)
                    await connection.execute(rewrite, changes)
            position = rows[-1].position

    async def replies_from(self, space: Space, message_id: str, now: datetime) -> Erased:
        """What the bot made from a message that was deleted, or that it said about it."""
        about = sa.select(posts.c.channel, posts.c.answers_id).where(
            in_channel(posts, space), posts.c.answers_id == message_id
        )
        drew = replies_drawing_on(space.home, *_is_source(space, message_id))
        return await self._erase_replies(space.home, sa.union(about, drew), now)

    async def replies_from_space(self, space: Space, now: datetime) -> Erased:
        """What the bot made, anywhere, from a thread or a channel that was deleted."""
        there = [evidence.c.source_channel == space.channel, evidence.c.source_id != ""]
        there += [evidence.c.source_thread == space.thread] if space.thread else []
        return await self._erase_replies(space.home, replies_drawing_on(space.home, *there), now)

    async def replies_repeating(
        self, space: Space, message_id: str, repeats: Callable[[str], bool], now: datetime
    ) -> Erased:
        """What the bot made from an edited message, as far as it `repeats` the old text."""
        drew = replies_drawing_on(space.home, *_is_source(space, message_id))
        if not (answered := [(channel, key) for channel, key in await self._database.rows(drew)]):
            return []
        cipher, server, unposted, repeating = self._database.cipher, space.home, set(answered), []
        async with self._database.begin() as connection:
            for run in in_runs(answered):
                said = sa.select(messages, posts.c.answers_id).join(posts, same_message(posts))
                said = said.where(among(posts, server, run, "channel", "answers_id"))
                for key, post in self._database.readable(
                    await connection.execute(said),
                    lambda row: ((row.channel, row.answers_id), from_row(row, cipher)),
                ):
                    unposted.discard(key)
                    repeating += [key] * repeats(post.text)
            # A draft made in shadow has no post, and goes whatever it says.
            return await erase_replies(connection, server, [*repeating, *unposted], now)

    async def reply_to(self, asked: Message, now: datetime) -> Erased:
        async with self._database.begin() as connection:
            return await erase_replies(
                connection, asked.space.home, [(asked.space.channel, asked.id)], now
            )

    async def expired(self, server: Server, before: datetime, now: datetime) -> int:
        """Approved answers stay, and so do pins and FAQ posts, which mirror the platform."""
        unapproved = answers.c.standing.in_([Standing.SUGGESTED, Standing.TRUSTED])
        old = (
            (answers, unapproved & (answers.c.sent_at < before)),
            (posts, posts.c.posted_at < before),
            (
                given_answers,
                (given_answers.c.given_at < before) & (given_answers.c.verdict != Verdict.BARRED),
            ),
            # A reply is posted a little after its record is made, which must not expire first.
            (evidence, evidence.c.recorded_at < before - timedelta(days=1)),
            (schema.deletions, schema.deletions.c.deleted_at < before),
            (schema.replies, schema.replies.c.claimed_at < min(before, now - _BUDGETS_LOOK_BACK)),
            (schema.notes, past_undoing(now)),
            (schema.member_spending, schema.member_spending.c.day < now.date()),
            (schema.spending, schema.spending.c.day < (now - _SPENDING_LASTS).date()),
            (schema.hushes, schema.hushes.c.until < now),
            (schema.audit, schema.audit.c.done_at < now - _AUDIT_LASTS),
            (schema.quotations, schema.quotations.c.posted_at < now - _QUOTATIONS_LAST),
        )
        for table, rows in old:
            await self._in_batches(table, in_server(table, server) & rows)
        too_old = in_server(messages, server) & (messages.c.sent_at < before)
        return await self._in_batches(messages, too_old)

    async def _in_batches(self, table: sa.Table, rows: sa.ColumnElement[bool]) -> int:
        """Each is a transaction, so other servers get their turn in between."""
        keys, count = list(table.primary_key), 0
        some = sa.select(*keys).where(rows).limit(_ERASED_AT_ONCE).correlate(None)
        while True:
            async with self._database.begin() as connection:
                if table is messages:
                    found = (await connection.scalars(some)).all()
                    erased = await erase_messages(connection, messages.c.position.in_(found))
                else:
                    doomed = table.delete().where(sa.tuple_(*keys).in_(some))
                    erased = (await connection.execute(doomed)).rowcount
            count += erased
            if erased < _ERASED_AT_ONCE:
                return count

    async def server(self, server: Server) -> None:
        await self._in_batches(messages, in_server(messages, server))
        tables = (t for t in schema.metadata.tables.values() if "server" in t.c)
        await self._database.run(*(t.delete().where(in_server(t, server)) for t in tables))

    async def servers(self) -> list[Server]:
        """Each that has anything that can expire."""
        tables = (
            messages,
            answers,
            posts,
            evidence,
            given_answers,
            schema.notes,
            schema.deletions,
            schema.replies,
            schema.audit,
            schema.quotations,
        )
        query = sa.union(*(sa.select(table.c.platform, table.c.server) for table in tables))
        return [Server(*row) for row in await self._database.rows(query)]

    async def scrub(self) -> bool:
        """SQLite has zeroed the deleted rows, but their old pages stay in its log until this.

        PostgreSQL keeps deleted rows, still sealed, until its vacuum reuses their space.
        """
        return self._database.is_shared or await self._scrubs.submit(None)

    async def _scrub_for_all(self, callers: Sequence[None]) -> list[bool]:
        async with self._database.begin() as connection:
            # Waiting for a reader would hold up every other use of the one connection.
            usual = (await connection.exec_driver_sql("PRAGMA busy_timeout")).scalar()
            await connection.exec_driver_sql(f"PRAGMA busy_timeout = {_SCRUB_WAITS_MILLISECONDS}")
            try:
                result = await connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                is_blocked = bool(result.scalar())
            finally:
                await connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual}")
        if is_blocked and not self.is_scrub_due:
            _log.warning("Another program is reading the database, so its log is cleared later.")
        self.is_scrub_due = is_blocked
        return [not is_blocked] * len(callers)

    async def _erase_replies(self, server: Server, query: sa.Executable, now: datetime) -> Erased:
        async with self._database.begin() as connection:
            answered = await keys_from(connection, query)
            return await erase_replies(connection, server, answered, now)


def _is_source(space: Space, message_id: str) -> list[sa.ColumnElement[bool]]:
    return [evidence.c.source_id == message_id, evidence.c.source_channel == space.channel]


async def erase_messages(connection: AsyncConnection, rows: sa.ColumnElement[bool]) -> int:
    def is_about_one(table: sa.Table) -> sa.ColumnElement[bool]:
        """For a small table, whose rows are then gone over in place of the messages."""
        return sa.exists().where(same_message(table), rows).correlate(table)

    keys = sa.select(*(messages.c[name] for name in MESSAGE_KEY)).where(rows)
    doomed = sa.tuple_(*(decisions.c[name] for name in MESSAGE_KEY)).in_(keys)
    await connection.execute(decisions.delete().where(doomed))
    await connection.execute(open_questions.delete().where(is_about_one(open_questions)))
    await drop_reviews(connection, is_about_one(schema.reviews))
    return (await connection.execute(messages.delete().where(rows))).rowcount
