"""The repository of knowledge from chat."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa
from cachetools import LRUCache

from core.conversation.events import Person, Server, Space
from core.evidence import Post
from core.sources.answers import LEARNT, Answer, Standing
from storage.database import Database
from storage.schema import answers, in_channel, in_server, in_space, is_message, key_of

_SEALED = ("text", "question", "is_private", "trusted_as", "as_posted", "is_hearsay", "rests_on")


class AnswerRepository:
    """A server's answers are read once and then held. Each change makes a new list."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: LRUCache[Server, Sequence[Answer]] = LRUCache(1000)

    async def of(self, server: Server) -> Sequence[Answer]:
        """Oldest first."""
        if (held := self._held.get(server)) is None:
            query = sa.select(answers).where(in_server(answers, server)).order_by(answers.c.number)
            async with self._database.begin() as connection:
                rows = await connection.execute(query)
                held = self._database.readable(rows, self._answer)
                self._held[server] = held
        return held

    def evict(self, server: Server) -> None:
        """For when rows have been deleted from outside."""
        self._held.pop(server, None)

    async def put(self, answer: Answer) -> int:
        """In place of what the message was before. Returns its number."""
        post = answer.post
        same = LEARNT if answer.standing in LEARNT else [answer.standing]
        before = is_message(answers, post.space, post.id) & answers.c.standing.in_(same)
        async with self._database.begin() as connection:
            if post.id:
                await connection.execute(answers.delete().where(before))
            insert = answers.insert().values(self._row(answer)).returning(answers.c.number)
            number: int = (await connection.execute(insert)).scalar_one()
            self._held.pop(post.space.home, None)
        return number

    async def mirror(self, space: Space, standing: Standing, found: Sequence[Answer]) -> None:
        """Make the space's pins, or its FAQ posts, just these."""
        here = in_space(answers, space) & (answers.c.standing == standing)
        if standing is Standing.PINNED:  # A thread has pins of its own.
            here &= answers.c.thread == space.thread
        inserts = (answers.insert().values(self._row(answer)) for answer in found)
        await self._change(space.home, answers.delete().where(here), *inserts)

    async def approve(self, server: Server, number: int) -> None:
        row = in_server(answers, server) & (answers.c.number == number)
        await self._change(server, answers.update().where(row).values(standing=Standing.APPROVED))

    async def drop(self, server: Server, numbers: Collection[int]) -> None:
        if numbers:
            rows = in_server(answers, server) & answers.c.number.in_(numbers)
            await self._change(server, answers.delete().where(rows))

    async def drop_space(self, space: Space) -> None:
        """An answer that an admin typed in there belongs to the server, and stays."""
        opener = in_channel(answers, space) & (answers.c.question_id == (space.thread or None))
        rows = (in_space(answers, space) | opener) & (answers.c.message_id != "")
        await self._change(space.home, answers.delete().where(rows))

    async def _change(self, server: Server, *statements: sa.Executable) -> None:
        async with self._database.begin() as connection:
            for statement in statements:
                await connection.execute(statement)
            self._held.pop(server, None)

    def _row(self, answer: Answer) -> dict[str, Any]:
        post = answer.post
        key = key_of(post.space, post.id)
        body = {"author": post.author.name} | {name: getattr(answer, name) for name in _SEALED}
        return key | {
            "thread": post.space.thread,
            "standing": answer.standing,
            "author_id": post.author.id,
            "question_id": answer.question_id,
            "asker_id": answer.asker_id,
            "sent_at": post.time,
            "body": self._database.cipher.seal_json(body, "answer", *key.values()),
        }

    def _answer(self, row: sa.Row[Any]) -> Answer:
        space = Space(row.platform, row.server, row.channel, row.thread)
        place = ("answer", *key_of(space, row.message_id).values())
        body = self._database.cipher.unseal_json(row.body, *place)
        post = Post(space, row.message_id, Person(row.author_id, body.pop("author")), row.sent_at)
        body["rests_on"] = tuple(body.get("rests_on", ()))
        ids = {"question_id": row.question_id, "asker_id": row.asker_id, "number": row.number}
        return Answer(Standing(row.standing), post, **ids, **body)
