"""Keeping a restore from bringing back what members have erased since the backup."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Server, Space
from storage import schema
from storage.database import Database
from storage.erasure import Erasure, erase_messages
from storage.members import MemberRepository
from storage.quotations import QuotationRepository
from storage.schema import MESSAGE_KEY, is_message

Key = tuple[str, ...]


async def carry_over(later: Path, restored: Database) -> None:
    """`later` is a copy of the database that is being replaced. Only its ids and times are read."""
    rows, now = await asyncio.to_thread(_rows_in, later), datetime.now(UTC)
    erasure, members = Erasure(restored), MemberRepository(restored)
    quotations = QuotationRepository(restored)
    for row in rows["members"]:
        server, person_id = Server(row.pop("platform"), row.pop("server")), row.pop("person_id")
        before = await members.status(server, person_id)
        if row["forgotten_at"] and row["forgotten_at"] != before.forgotten_at:
            await quotations.withdraw_person(server, person_id)
            await erasure.person(server, person_id, now)
            await erasure.name(server, person_id)
        await members.change(server, person_id, **row)

    deleted = set(map(_key, rows["deletions"]))
    edits = {_key(row): row["edited_at"] for row in rows["messages"]}
    noted = {_key(row) for row in rows["notes"] if row.get("change") not in ("dropped", "over")}
    gone: set[Key] = set()
    for row in await restored.rows(sa.select(*_columns(schema.messages, "edited_at"))):
        key = tuple(row[:-1])
        if key in deleted or (edits.get(key) and edits[key] != row.edited_at):
            gone.add(key)
    for table in (schema.answers, schema.notes):
        gone |= deleted.intersection(map(tuple, await restored.rows(sa.select(*_columns(table)))))
    for *place, message_id in gone:
        space = Space(*place)
        async with restored.begin() as connection:
            await erase_messages(connection, is_message(schema.messages, space, message_id))
            for table in (schema.answers, schema.notes):
                await connection.execute(table.delete().where(is_message(table, space, message_id)))
        await erasure.replies_from(space, message_id, now)
    # A note whose request is still there was dropped, or posted, and not lost.
    for *place, message_id in map(tuple, await restored.rows(sa.select(*_columns(schema.notes)))):
        if (key := (*place, message_id)) in edits and key not in noted:
            rows_of_it = is_message(schema.notes, Space(*place), message_id)
            await restored.run(schema.notes.delete().where(rows_of_it))
    async with restored.begin() as connection:
        for table in (schema.deletions, schema.quotations):
            if rows[table.name]:
                await connection.execute(
                    restored.insert(table).on_conflict_do_nothing(), rows[table.name]
                )


def _rows_in(path: Path) -> dict[str, list[dict[str, Any]]]:
    """Of the tables and columns that its revision has."""
    wanted = {
        schema.members: list(schema.members.c),
        schema.deletions: list(schema.deletions.c),
        schema.quotations: list(schema.quotations.c),
        schema.messages: _columns(schema.messages, "edited_at"),
        schema.notes: _columns(schema.notes, "change"),
    }
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), poolclass=sa.NullPool)
    found: dict[str, list[dict[str, Any]]] = {table.name: [] for table in wanted}
    with engine.connect() as connection:
        held = sa.inspect(connection)
        for table in (table for table in wanted if held.has_table(table.name)):
            names = {column["name"] for column in held.get_columns(table.name)}
            query = sa.select(*(column for column in wanted[table] if column.name in names))
            found[table.name] = list(map(dict, connection.execute(query).mappings()))
    return found


def _columns(table: sa.Table, *more: str) -> list[sa.Column[Any]]:
    return [table.c[name] for name in (*MESSAGE_KEY, *more)]


def _key(row: dict[str, Any]) -> Key:
    return tuple(row[name] for name in MESSAGE_KEY)
