"""Erasing the bot's own words when something that they were made from is erased.

A reply may repeat its evidence, and a later reply may repeat that one, so the trail is followed to
its end. A post's id stays here, so that it can be retracted. `quotations` says which posts must be.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection

from core.conversation.events import Server, Space
from storage.schema import (
    MESSAGE_KEY,
    decisions,
    deletions,
    evidence,
    in_server,
    key_of,
    messages,
    posts,
    quotations,
    reviews,
)

T = TypeVar("T")

Key = tuple[str, str]
"""A channel's id and a message's."""
Erased = list[tuple[Space, str]]

_KEYS_AT_ONCE = 400


def among(table: sa.Table, server: Server, keys: Sequence[Key], *names: str) -> Any:
    """Rows whose two columns, by default the channel and the message, are one of `keys`."""
    channel, message = (table.c[name] for name in names or ("channel", "message_id"))
    # The first test is the one that an index can serve.
    found = message.in_([key[1] for key in keys]) & sa.tuple_(channel, message).in_(keys)
    return in_server(table, server) & channel.in_({key[0] for key in keys}) & found


def in_runs(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Few enough at a time for one statement's parameters."""
    return (items[start : start + _KEYS_AT_ONCE] for start in range(0, len(items), _KEYS_AT_ONCE))


async def keys_from(connection: AsyncConnection, query: sa.Executable) -> list[Key]:
    return [(row[0], row[1]) for row in (await connection.execute(query)).all()]


def replies_drawing_on(server: Server, *conditions: Any) -> Any:
    answered = sa.select(evidence.c.channel, evidence.c.message_id)
    return answered.where(in_server(evidence, server), *conditions).distinct()


async def erase_replies(
    connection: AsyncConnection, server: Server, answered: Sequence[Key], now: datetime
) -> Erased:
    """Erase the replies to these messages, and all that drew on them. Returns the bot's posts."""
    erased: Erased = []
    done: set[Key] = set()
    while answered := [key for key in dict.fromkeys(answered) if key not in done]:
        done.update(answered)
        later: list[Key] = []
        for run in in_runs(answered):
            drafts = among(decisions, server, run) & decisions.c.draft.is_not(None)
            await connection.execute(decisions.update().where(drafts).values(draft=None))
            unsettled = among(reviews, server, run) & reviews.c.body.is_not(None)
            await drop_reviews(connection, unsettled)
            await connection.execute(evidence.delete().where(among(evidence, server, run)))
            parts = sa.select(posts).where(among(posts, server, run, "channel", "answers_id"))
            if rows := (await connection.execute(parts)).all():
                own = [(Space(*server, row.channel, row.thread), row.message_id) for row in rows]
                later += await _erase_posts(connection, server, own, now)
                erased += own
        answered = later
    return erased


def withdraw_notices(of_reviews: sa.ColumnElement[bool]) -> sa.Executable:
    """Marks the posts that show those drafts to staff, so that they are deleted."""
    names = ("platform", "server", "notice_channel", "notice_id")
    notices = sa.select(*(reviews.c[name] for name in names)).where(of_reviews)
    own = sa.tuple_(*(quotations.c[name] for name in MESSAGE_KEY))
    return quotations.update().where(own.in_(notices)).values(is_withdrawn=True)


async def drop_reviews(connection: AsyncConnection, rows: sa.ColumnElement[bool]) -> None:
    await connection.execute(withdraw_notices(rows))
    await connection.execute(reviews.delete().where(rows))


async def _erase_posts(
    connection: AsyncConnection, server: Server, own: Erased, now: datetime
) -> list[Key]:
    """Returns the messages whose replies drew on them."""
    keys = [(space.channel, post_id) for space, post_id in own]
    for table in (messages, decisions, deletions):
        await connection.execute(table.delete().where(among(table, server, keys)))
    # Marked as deleted, since the platform's echo of a post may still be on its way.
    await connection.execute(deletions.insert(), [key_of(*p) | {"deleted_at": now} for p in own])
    drew = among(evidence, server, keys, "source_channel", "source_id")
    return await keys_from(connection, replies_drawing_on(server, drew))
