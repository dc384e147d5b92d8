"""The ids of what the bot has posted, so that it can be retracted, and is not said twice."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from core.conversation.events import Message, Server, Space
from storage.database import Database
from storage.schema import in_channel, in_server, in_space, is_message, key_of, notices, posts

_ONE_REPLY_TAKES = timedelta(seconds=30)


@dataclass(frozen=True)
class OwnPost:
    space: Space
    id: str
    answers_id: str
    posted_at: datetime | None = None

    def came_with(self, time: datetime | None) -> bool:
        """The parts of one reply come together. Staff may answer the same question later."""
        return not (self.posted_at and time) or abs(self.posted_at - time) <= _ONE_REPLY_TAKES


class PostRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(
        self, space: Space, post_id: str, about: Message, now: datetime, quoted_id: str = ""
    ) -> None:
        """It is erased with the author of the message that it is about, or of its source."""
        row = {"thread": space.thread, "answers_id": about.id, "addressee_id": about.author.id}
        await self._database.run(
            posts.delete().where(is_message(posts, space, post_id)),
            posts.insert().values(
                **key_of(space, post_id), **row, quoted_id=quoted_id, posted_at=now
            ),
        )

    async def reply_holding(self, space: Space, message_id: str) -> list[OwnPost]:
        """Every part of the reply that the message is part of, or that answers it."""
        asked = sa.select(posts.c.answers_id).where(is_message(posts, space, message_id))
        parts = posts.c.answers_id.in_(asked.correlate(None)) | (posts.c.answers_id == message_id)
        return await self._read(in_channel(posts, space) & parts)

    async def answered_by(self, space: Space, post_id: str) -> str | None:
        """The id of the message that the post is about, if it is on record."""
        return next(
            (p.answers_id for p in await self._read(is_message(posts, space, post_id))), None
        )

    async def since(self, place: Space | Server, time: datetime) -> list[OwnPost]:
        """Latest first."""
        here = in_space(posts, place) if isinstance(place, Space) else in_server(posts, place)
        return await self._read(here & (posts.c.posted_at >= time))

    async def latest(
        self, server: Server, channel_ids: Collection[str], skipped: int, limit: int
    ) -> list[OwnPost]:
        rows = in_server(posts, server) & (posts.c.channel + "").in_(channel_ids)
        return await self._read(rows, limit, skipped)  # The sum makes SQLite go by the time.

    async def remove(self, post: OwnPost) -> None:
        await self._database.run(posts.delete().where(is_message(posts, post.space, post.id)))

    async def claim_notice(self, server: Server, channel: str, kind: str) -> bool:
        """True the first time only."""
        try:
            await self._database.run(
                notices.insert().values(**server._asdict(), channel=channel, kind=kind)
            )
        except sa.exc.IntegrityError:
            return False
        return True

    async def claim_daily_notice(self, server: Server, kind: str, now: datetime) -> bool:
        """True the first time in a day. The day takes the place of the channel."""
        day = now.date().isoformat()
        older = in_server(notices, server) & (notices.c.kind == kind) & (notices.c.channel != day)
        if is_first := await self.claim_notice(server, day, kind):
            await self._database.run(notices.delete().where(older))
        return is_first

    async def has_daily_notice(self, server: Server, kind: str, now: datetime) -> bool:
        query = sa.select(notices).filter_by(
            **server._asdict(), kind=kind, channel=now.date().isoformat()
        )
        return bool(await self._database.rows(query))

    async def notice_of(self, server: Server, kind: str) -> str | None:
        """What stands in the place of its channel."""
        query = sa.select(notices.c.channel).filter_by(**server._asdict(), kind=kind)
        return next((row.channel for row in await self._database.rows(query)), None)

    async def drop_notices(self, server: Server, kind: str) -> None:
        await self._database.run(notices.delete().filter_by(**server._asdict(), kind=kind))

    async def noticed(self, platform: str, kind: str) -> list[Server]:
        query = sa.select(notices.c.server).filter_by(platform=platform, kind=kind)
        return [Server(platform, row.server) for row in await self._database.rows(query)]

    async def _read(
        self, rows: sa.ColumnElement[bool], limit: int | None = None, skipped: int | None = None
    ) -> list[OwnPost]:
        query = sa.select(posts).where(rows).order_by(posts.c.posted_at.desc())
        query = query.offset(skipped).limit(limit)
        return [
            OwnPost(
                Space(r.platform, r.server, r.channel, r.thread),
                r.message_id,
                r.answers_id,
                r.posted_at,
            )
            for r in await self._database.rows(query)
        ]
