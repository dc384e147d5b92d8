"""The drafts that wait for staff. A question has one at most, and it goes with its question."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta

import sqlalchemy as sa

from core.conversation.events import Message, Server, Space
from core.sources.reviews import Choice, Review, ReviewState
from storage.database import Database, Row
from storage.derived import drop_reviews, withdraw_notices
from storage.schema import MESSAGE_KEY, in_channel, in_server, is_message, key_of, messages, reviews

_POSTING_LASTS = timedelta(minutes=10)
"""After that, whoever was posting has crashed, and any post of theirs has been caught up on."""


class ReviewRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(
        self, question: Message, choices: Sequence[Choice], now: datetime
    ) -> Review | None:
        """It gives the one that is there already, if any. None if the question is gone."""
        space, place = question.space, key_of(question.space, question.id).values()
        body = self._database.cipher.seal_json([*map(asdict, choices)], "review", *place)
        given = {"state": ReviewState.WAITING, "notice_channel": "", "notice_id": ""}
        values = {**given, "changed_at": now, "body": body}
        # Selected from the message's own row, so that it cannot outlive a deletion.
        row = sa.select(
            *(messages.c[name] for name in (*MESSAGE_KEY, "thread")),
            *(sa.literal(value, reviews.c[name].type) for name, value in values.items()),
        ).where(is_message(messages, space, question.id))
        insert = self._database.insert(reviews).from_select([*MESSAGE_KEY, "thread", *values], row)
        await self._database.run(insert.on_conflict_do_nothing())
        return next(iter(await self._read(is_message(reviews, space, question.id))), None)

    async def numbered(self, server: Server, number: int) -> Review | None:
        row = in_server(reviews, server) & (reviews.c.number == number)
        return next(iter(await self._read(row)), None)

    async def waiting(self, server: Server, now: datetime, limit: int) -> list[Review]:
        """Latest first."""
        return await self._read(in_server(reviews, server) & _is_free(now), limit)

    async def dismissed(self, server: Server) -> set[tuple[str, str]]:
        """The channel and the id of each question."""
        query = sa.select(reviews.c.channel, reviews.c.message_id)
        query = query.where(in_server(reviews, server), reviews.c.state == ReviewState.DISMISSED)
        return {(channel, key) for channel, key in await self._database.rows(query)}

    async def take(self, review: Review, now: datetime) -> bool:
        """The right to settle it. Only one caller gets it."""
        change = reviews.update().where(reviews.c.number == review.number, _is_free(now))
        async with self._database.begin() as connection:
            taken = await connection.execute(
                change.values(state=ReviewState.POSTING, changed_at=now)
            )
            return bool(taken.rowcount)

    async def give_back(self, review: Review) -> None:
        change = reviews.update().where(reviews.c.number == review.number)
        await self._database.run(change.values(state=ReviewState.WAITING))

    async def settle(self, review: Review, state: ReviewState) -> None:
        row = reviews.c.number == review.number
        await self._database.run(
            withdraw_notices(row), reviews.update().where(row).values(state=state, body=None)
        )

    async def note_notice(self, review: Review, staff: Space, post_id: str) -> bool:
        """In place of an earlier one. False if the draft no longer waits."""
        row = (reviews.c.number == review.number) & (reviews.c.state == ReviewState.WAITING)
        change = reviews.update().where(row).values(notice_channel=staff.channel, notice_id=post_id)
        async with self._database.begin() as connection:
            await connection.execute(withdraw_notices(row))
            return bool((await connection.execute(change)).rowcount)

    async def lapse(
        self, space: Space, question_ids: Collection[str], settled_too: bool = False
    ) -> None:
        rows = in_channel(reviews, space) & reviews.c.message_id.in_(question_ids)
        rows &= reviews.c.state != ReviewState.POSTING
        rows &= sa.true() if settled_too else reviews.c.state == ReviewState.WAITING
        async with self._database.begin() as connection:
            await drop_reviews(connection, rows)

    async def _read(self, rows: sa.ColumnElement[bool], limit: int = 1) -> list[Review]:
        def review(row: Row) -> Review:
            place = ("review", *(getattr(row, name) for name in MESSAGE_KEY))
            choices = self._database.cipher.unseal_json(row.body, *place) if row.body else ()
            space = Space(row.platform, row.server, row.channel, row.thread)
            own = [Choice(**choice) for choice in choices]
            return Review(row.number, space, row.message_id, ReviewState(row.state), own)

        query = sa.select(reviews).where(rows).order_by(reviews.c.number.desc()).limit(limit)
        return self._database.readable(await self._database.rows(query), review)


def _is_free(now: datetime) -> sa.ColumnElement[bool]:
    is_left = (reviews.c.state == ReviewState.POSTING) & (
        reviews.c.changed_at < now - _POSTING_LASTS
    )
    return (reviews.c.state == ReviewState.WAITING) | is_left
