"""The messages whose way was cut short, by a crash or by a fault of the database."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from core.conversation.events import Message, Server, Space
from core.policy.decisions import Decision, Outcome, Reason
from storage.database import Database, Row
from storage.message_rows import from_row
from storage.replies import ReplyState
from storage.schema import decisions, in_channel, in_server, messages, replies, same_message


@dataclass(frozen=True)
class Unfinished:
    message: Message
    decision: Decision | None
    """WAITING or PART_OF_BURST. None if the message was stored and no more."""
    decided_at: datetime
    claim: ReplyState | None
    claimed_at: datetime


class UnfinishedRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def of(
        self, place: Server | Space, planned_since: datetime, stored_since: datetime
    ) -> list[Unfinished]:
        """In order of arrival."""
        here = (
            in_channel(messages, place) if isinstance(place, Space) else in_server(messages, place)
        )
        is_planned = decisions.c.outcome.in_([Outcome.WAITING, Outcome.PART_OF_BURST])
        is_undecided = decisions.c.outcome.is_(None) & (messages.c.sent_at > stored_since)
        decided = (decisions.c[name] for name in ("outcome", "reason", "scores", "decided_at"))
        query = (
            sa.select(messages, *decided, replies.c.state, replies.c.claimed_at)
            .outerjoin(decisions, same_message(decisions))
            .outerjoin(replies, same_message(replies))
            .where(here, messages.c.sent_at > planned_since, is_planned | is_undecided)
        )
        rows = sorted(await self._database.rows(query), key=lambda row: row.position)
        return self._database.readable(rows, self._unfinished)

    def _unfinished(self, row: Row) -> Unfinished:
        message = from_row(row, self._database.cipher)
        reason = Reason(row.reason) if row.reason else None
        return Unfinished(
            message,
            Decision(message, Outcome(row.outcome), reason, row.scores) if row.outcome else None,
            row.decided_at or message.time,
            ReplyState(row.state) if row.state else None,
            row.claimed_at or message.time,
        )
