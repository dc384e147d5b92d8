"""The record of decisions: one row for each stored message, holding the latest."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Server, Space
from core.policy.decisions import Decision, Outcome, Reason
from storage.database import Database
from storage.message_rows import from_row
from storage.schema import (
    MESSAGE_KEY,
    decisions,
    in_channel,
    in_server,
    is_message,
    key_of,
    messages,
    same_message,
)

_VALUES = ("decided_at", "outcome", "reason", "scores", "cause", "draft")
# Selected from the message's own row, so that no decision outlives a deletion.
_NEW_ROW = sa.select(
    *(messages.c[name] for name in (*MESSAGE_KEY, "thread")),
    *(sa.bindparam(name, type_=decisions.c[name].type) for name in _VALUES),
).where(*(messages.c[name] == sa.bindparam(name) for name in MESSAGE_KEY))
_WITH_MESSAGES = (
    sa.select(messages, *(decisions.c[name] for name in _VALUES))
    .join(decisions, same_message(decisions))
    .order_by(messages.c.position.desc())
)


class DecisionRepository:
    def __init__(self, database: Database) -> None:
        self._database = database
        insert = database.insert(decisions).from_select(
            [*MESSAGE_KEY, "thread", *_VALUES], _NEW_ROW
        )
        self._upsert = insert.on_conflict_do_update(
            index_elements=MESSAGE_KEY, set_={name: insert.excluded[name] for name in _VALUES}
        )
        self._records = database.batched(self._record_all)

    async def record(self, made: Sequence[Decision], now: datetime) -> None:
        rows, unwritten = [], self._database.unwritten
        for row in (self._row(decision, now) for decision in made):
            if message := unwritten.messages.get(key := tuple(row[name] for name in MESSAGE_KEY)):
                unwritten.decisions[key] = row | {"thread": message["thread"]}
            else:
                rows.append(row)
        if rows:
            await self._records.submit(rows, made[0].message.space.home)

    async def about(self, space: Space, message_id: str) -> Decision | None:
        return next(iter(await self._read(is_message(messages, space, message_id), 1)), None)

    async def latest(self, space: Space) -> Decision | None:
        """About the last message that a person wrote there."""
        by_people = decisions.c.outcome.not_in([Outcome.OWN_MESSAGE, Outcome.FROM_A_BOT])
        here = in_channel(messages, space) & (messages.c.thread == space.thread)
        return next(iter(await self._read(here & by_people, 1)), None)

    async def in_shadow(self, server: Server, since: datetime, limit: int) -> list[Decision]:
        """Latest first."""
        shadowed = (decisions.c.outcome == Outcome.SHADOW) & (decisions.c.decided_at > since)
        return await self._read(in_server(messages, server) & shadowed, limit)

    async def counts(self) -> dict[Outcome, int]:
        """How many messages came to each outcome, commonest first."""
        count = sa.func.count()
        query = sa.select(decisions.c.outcome, count).group_by(decisions.c.outcome)
        rows = await self._database.rows(query.order_by(count.desc(), decisions.c.outcome))
        return {Outcome(outcome): number for outcome, number in rows}

    async def tally(
        self, server: Server, since: datetime
    ) -> list[tuple[Space, Outcome, Reason | None, int]]:
        kinds = (decisions.c.channel, decisions.c.outcome, decisions.c.reason)
        query = sa.select(*kinds, sa.func.count()).group_by(*kinds)
        query = query.where(in_server(decisions, server), decisions.c.decided_at > since)
        return [
            (Space(*server, channel), Outcome(outcome), Reason(reason) if reason else None, count)
            for channel, outcome, reason, count in await self._database.rows(query)
        ]

    def _row(self, decision: Decision, now: datetime) -> dict[str, Any]:
        key = key_of(decision.message.space, decision.message.id)
        scores = {name: round(score, 3) for name, score in decision.scores.items()}
        draft = decision.draft
        sealed = self._database.cipher.seal_json(draft, "draft", *key.values()) if draft else None
        values = (now, decision.outcome, decision.reason, scores, decision.cause, sealed)
        return key | dict(zip(_VALUES, values, strict=True))

    async def _record_all(self, records: Sequence[Sequence[dict[str, Any]]]) -> list[None]:
        async with self._database.begin() as connection:
            await connection.execute(self._upsert, [row for rows in records for row in rows])
        return [None] * len(records)

    async def _read(self, rows: sa.ColumnElement[bool], limit: int) -> list[Decision]:
        found = await self._database.rows(_WITH_MESSAGES.where(rows).limit(limit))
        return self._database.readable(found, self._decision)

    def _decision(self, row: sa.Row[Any]) -> Decision:
        cipher = self._database.cipher
        message = from_row(row, cipher)
        place = ("draft", *key_of(message.space, message.id).values())
        draft = cipher.unseal_json(row.draft, *place) if row.draft else None
        reason = Reason(row.reason) if row.reason else None
        return Decision(message, Outcome(row.outcome), reason, row.scores, row.cause, draft)
