"""The answers that the bot gave, each with the room's verdict."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from core.conversation.events import Message, Server, Space
from core.sources.verdicts import Given, Verdict
from storage.database import Database, Row
from storage.schema import given_answers, in_server, is_message, key_of


class Mark(NamedTuple):
    channel: str
    message_id: str
    """The question's."""
    given_at: datetime
    verdict: Verdict


class GivenAnswerRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, question: Message, given: Given, now: datetime) -> None:
        key = key_of(question.space, question.id)
        body = self._database.cipher.seal_json(
            [given.sections, given.terms, given.messages], "given", *key.values()
        )
        row = {"asker_id": given.asker_id, "verdict": given.verdict, "given_at": now, "body": body}
        insert = self._database.insert(given_answers).values(**key, **row)
        await self._database.run(insert.on_conflict_do_nothing())

    async def to(self, space: Space, question_id: str) -> Given | None:
        return next(iter(await self._read(is_message(given_answers, space, question_id))), None)

    async def barred(self, server: Server) -> list[Given]:
        is_barred = given_answers.c.verdict == Verdict.BARRED
        return await self._read(in_server(given_answers, server) & is_barred)

    async def judge(self, space: Space, question_id: str, verdict: Verdict) -> None:
        row = is_message(given_answers, space, question_id)
        await self._database.run(given_answers.update().where(row).values(verdict=verdict))

    async def since(self, server: Server, time: datetime) -> list[Mark]:
        query = sa.select(*(given_answers.c[name] for name in Mark._fields))
        query = query.where(in_server(given_answers, server), given_answers.c.given_at > time)
        return [
            Mark(channel, key, at, Verdict(verdict))
            for channel, key, at, verdict in await self._database.rows(query)
        ]

    async def _read(self, rows: sa.ColumnElement[bool]) -> list[Given]:
        def given(row: Row) -> Given:
            place = ("given", row.platform, row.server, row.channel, row.message_id)
            sections, terms, *later = self._database.cipher.unseal_json(row.body, *place)
            return Given(sections, terms, Verdict(row.verdict), row.asker_id, *later)

        return self._database.readable(
            await self._database.rows(sa.select(given_answers).where(rows)), given
        )
