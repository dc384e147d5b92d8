"""The record of decisions: one row for each stored message, holding the latest."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from core.policy.decisions import Decision, Outcome
from storage.database import Database
from storage.schema import MESSAGE_KEY, decisions, key_of, messages

_VALUES = ("decided_at", "outcome", "reason", "scores", "cause")


def _is_bound_message(table: sa.Table) -> sa.ColumnElement[bool]:
    return sa.and_(*(table.c[name] == sa.bindparam(name) for name in MESSAGE_KEY))


_DELETE = decisions.delete().where(_is_bound_message(decisions))
# Selected from the message's own row, so that no decision outlives a deletion.
_INSERT = decisions.insert().from_select(
    [*MESSAGE_KEY, "thread", *_VALUES],
    sa.select(
        *(messages.c[name] for name in (*MESSAGE_KEY, "thread")),
        *(sa.bindparam(name, type_=decisions.c[name].type) for name in _VALUES),
    ).where(_is_bound_message(messages)),
)


class DecisionRepository:
    def __init__(self, database: Database) -> None:
        self._engine = database.engine

    async def record(self, made: Sequence[Decision], now: datetime) -> None:
        if not made:
            return
        async with self._engine.begin() as connection:
            for decision in made:
                key = key_of(decision.message.space, decision.message.id)
                scores = {name: round(score, 3) for name, score in decision.scores.items()}
                values = (now, decision.outcome, decision.reason, scores, decision.cause)
                await connection.execute(_DELETE, key)
                await connection.execute(_INSERT, key | dict(zip(_VALUES, values, strict=True)))

    async def give_up_waiting(self) -> None:
        """Plans live in memory, so those that an earlier run left are never carried out."""
        left = decisions.update().where(decisions.c.outcome == Outcome.WAITING)
        async with self._engine.begin() as connection:
            await connection.execute(left.values(outcome=Outcome.TOO_LATE))

    async def counts(self) -> dict[Outcome, int]:
        """How many messages came to each outcome, commonest first."""
        count = sa.func.count()
        query = sa.select(decisions.c.outcome, count).group_by(decisions.c.outcome)
        async with self._engine.begin() as connection:
            rows = await connection.execute(query.order_by(count.desc(), decisions.c.outcome))
            return {Outcome(outcome): number for outcome, number in rows}
