"""The record of replies, which is what keeps a message from being answered twice."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa

from core.policy.intents import Intent
from storage.database import Database
from storage.schema import is_message, key_of, replies


class ReplyState(StrEnum):
    SENDING = "sending"
    """Also what a crash leaves behind. The post may or may not exist, so it is not retried."""
    SENT = "sent"
    FAILED = "failed"
    WITHDRAWN = "withdrawn"


class ReplyRepository:
    def __init__(self, database: Database) -> None:
        self._engine = database.engine

    async def claim(self, intent: Intent, now: datetime) -> bool:
        """Commit the right to answer the intent's message. False if it was claimed before."""
        statement = replies.insert().values(
            **key_of(intent.space, intent.message.id),
            thread=intent.space.thread,
            addressee_id=intent.addressee.id,
            reason=intent.reason,
            state=ReplyState.SENDING,
            claimed_at=now,
        )
        try:
            async with self._engine.begin() as connection:
                await connection.execute(statement)
        except sa.exc.IntegrityError:
            return False
        return True

    async def settle(self, intent: Intent, state: ReplyState, posted_id: str | None = None) -> None:
        statement = replies.update().where(is_message(replies, intent.space, intent.message.id))
        async with self._engine.begin() as connection:
            await connection.execute(statement.values(state=state, posted_id=posted_id))
