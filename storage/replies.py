"""The record of replies. It keeps a message from being answered twice, and budgets rest on it."""

from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Space
from core.policy.agenda import Intent
from core.policy.budgets import MESSAGES_IN_SHARE, PastReply, Usage
from core.policy.decisions import Reason
from storage.database import Database
from storage.schema import hushes, in_channel, is_message, key_of, messages, replies


class ReplyState(StrEnum):
    WRITING = "writing"
    SENDING = "sending"
    """After a crash the post may or may not exist, and only the platform can say."""
    STREAMING = "streaming"
    """After a crash, whatever was posted is unfinished."""
    SENT = "sent"
    FAILED = "failed"
    SHADOW = "shadow"


class ReplyRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def claim(self, intent: Intent, state: ReplyState, now: datetime) -> bool:
        """Commit the right to answer the intent's message. False if it was claimed before."""
        statement = replies.insert().values(
            **key_of(intent.space, intent.message.id),
            thread=intent.space.thread,
            addressee_id=intent.addressee.id,
            relay=intent.addressee.relay,
            reason=intent.reason,
            state=state,
            claimed_at=now,
        )
        try:
            await self._database.run(statement)
        except sa.exc.IntegrityError:
            return False
        intent.claimed_at = now
        return True

    async def begin_sending(self, intent: Intent, state: ReplyState = ReplyState.SENDING) -> bool:
        """False if the claim is no longer this one: another process has taken over meanwhile."""
        async with self._database.begin() as connection:
            change = replies.update().where(_own_claim(intent)).values(state=state)
            return bool((await connection.execute(change)).rowcount)

    async def mark(self, intent: Intent, state: ReplyState, posted_id: str | None = None) -> None:
        statement = replies.update().where(is_message(replies, intent.space, intent.message.id))
        await self._database.run(statement.values(state=state, posted_id=posted_id))

    async def release(self, intent: Intent) -> None:
        """Take back the intent's claim, under which nothing was sent."""
        row = _own_claim(intent)
        is_unsent = replies.c.state.in_(
            [ReplyState.WRITING, ReplyState.SENDING, ReplyState.STREAMING]
        )
        await self._database.run(replies.delete().where(row, is_unsent))

    async def hush(self, space: Space, until: datetime) -> None:
        here = in_channel(hushes, space) & (hushes.c.thread == space.thread)
        place = {"platform": space.platform, "server": space.server, "channel": space.channel}
        await self._database.run(
            hushes.delete().where(here),
            hushes.insert().values(**place, thread=space.thread, until=until),
        )

    async def usage(
        self, space: Space, since: datetime, now: datetime, message_id: str = ""
    ) -> Usage:
        given = replies.c
        past = sa.select(
            given.claimed_at, given.reason, given.channel, given.addressee_id, given.relay
        ).where(
            given.platform == space.platform, given.server == space.server, given.claimed_at > since
        )
        authors = (
            sa.select(messages.c.sent_at, messages.c.author_id)
            .where(in_channel(messages, space))
            .order_by(messages.c.position.desc())
            .limit(MESSAGES_IN_SHARE)
        )
        async with self._database.begin() as connection:
            rows = await connection.execute(past)
            return Usage(
                replies=[PastReply(time, Reason(why), *rest) for time, why, *rest in rows],
                authors=[(time, author) for time, author in await connection.execute(authors)],
                hushed=await connection.scalar(_hush_on(space, message_id, now)) is not None,
            )

    async def is_hushed(self, space: Space, now: datetime, message_id: str = "") -> bool:
        return bool(await self._database.rows(_hush_on(space, message_id, now)))

    async def hushed_until(self, space: Space, now: datetime) -> datetime | None:
        rows = await self._database.rows(_hush_on(space, "", now))
        return max((row.until for row in rows), default=None)


def _hush_on(space: Space, message_id: str, now: datetime) -> sa.Select[Any]:
    """A hush may be on the thread that a reply to the message would open."""
    return sa.select(hushes.c.until).where(
        in_channel(hushes, space),
        hushes.c.thread.in_(["", space.thread, message_id]),
        hushes.c.until > now,
    )


def _own_claim(intent: Intent) -> sa.ColumnElement[bool]:
    row = is_message(replies, intent.space, intent.message.id)
    return row & (replies.c.claimed_at == intent.claimed_at)
