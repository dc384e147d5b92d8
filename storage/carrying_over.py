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
from storage.schema import MESSAGE_KEY, in_space, is_message

Rows = dict[str, list[dict[str, Any]]]
"""By table."""

_OF_A_MESSAGE = (*MESSAGE_KEY, "position", "sent_at", "edited_at")
_TABLES = ("members", "deletions", "quotations", "notes", "notices", "encryption_keys")


async def carry_over(replaced: Path, restored: Database) -> bool:
    """`replaced` is a copy of the database that is being replaced. Nothing of it is unsealed.

    False unless it went on from the backup, since it may then lack some of what was erased.
    """
    later, now = await asyncio.to_thread(_rows_in, replaced), datetime.now(UTC)
    query = sa.select(*(schema.messages.c[name] for name in _OF_A_MESSAGE))
    earlier = [row._asdict() for row in await restored.rows(query)]
    await _members(later, restored, now)
    await _deletions(later, earlier, restored, now)
    if not _goes_on_from(earlier, later):
        return False
    await _edits(later, earlier, restored, now)
    await _notes(later, restored)
    known = {(row["platform"], row["server"]) for n in ("messages", "notices") for row in later[n]}
    had_notices = await restored.rows(sa.select(schema.notices.c.platform, schema.notices.c.server))
    for server in {tuple(row) for row in had_notices} - known:
        await Erasure(restored).server(Server(*server))
    return True


def _goes_on_from(earlier: list[dict[str, Any]], later: Rows) -> bool:
    """It is not older, and it was not started afresh: its messages keep their numbers."""
    if not earlier:
        return True
    kept = {(row["position"], _key(row)) for row in later["messages"]}
    has_moved_on = bool(kept) and min(kept)[0] > max(row["position"] for row in earlier)
    times = [row["sent_at"] for row in later["messages"]]
    times += [row["deleted_at"] for row in later["deletions"]]
    times += [row["forgotten_at"] for row in later["members"] if row["forgotten_at"]]
    is_as_new = bool(times) and max(times) >= max(row["sent_at"] for row in earlier)
    return is_as_new and (has_moved_on or any((r["position"], _key(r)) in kept for r in earlier))


async def _members(later: Rows, restored: Database, now: datetime) -> None:
    erasure, members = Erasure(restored), MemberRepository(restored)
    for row in map(dict, later["members"]):
        server, person_id = Server(row.pop("platform"), row.pop("server")), row.pop("person_id")
        before, forgotten_at = (
            (await members.status(server, person_id)).forgotten_at,
            row["forgotten_at"],
        )
        if forgotten_at and (before is None or forgotten_at > before):
            await QuotationRepository(restored).withdraw_person(server, person_id)
            await erasure.person(server, person_id, now)
            await erasure.name(server, person_id)
            await members.change(server, person_id, **row)
        elif forgotten_at == before and (refusals := {k: v for k, v in row.items() if v is True}):
            await members.change(server, person_id, **refusals)


async def _deletions(
    later: Rows, earlier: list[dict[str, Any]], restored: Database, now: datetime
) -> None:
    erasure, held = Erasure(restored), set(map(_key, earlier))
    for table in (schema.answers, schema.notes):
        held |= set(map(tuple, await restored.rows(sa.select(*(table.c[n] for n in MESSAGE_KEY)))))
    for row in later["deletions"]:
        *place, key = _key(row)
        if key.startswith("*"):  # A channel or a thread was reset, or deleted.
            space, until = Space(*place).thread_from(key[1:]), row["deleted_at"]
            async with restored.begin() as connection:
                messages, notes = schema.messages, schema.notes
                await erase_messages(
                    connection, in_space(messages, space) & (messages.c.sent_at <= until)
                )
                await connection.execute(
                    notes.delete().where(in_space(notes, space), notes.c.sent_at <= until)
                )
        elif _key(row) in held:
            await _erase(restored, Space(*place), key, schema.answers, schema.notes)
            await erasure.replies_from(Space(*place), key, now)
    async with restored.begin() as connection:
        for table in (schema.deletions, schema.quotations):
            if rows := later[table.name]:
                await connection.execute(restored.insert(table).on_conflict_do_nothing(), rows)


async def _edits(
    later: Rows, earlier: list[dict[str, Any]], restored: Database, now: datetime
) -> None:
    """The old text goes. The new is from after the backup, and so is not restored."""
    edits = {_key(row): row["edited_at"] for row in later["messages"] if row["edited_at"]}
    for row in earlier:
        if edits.get(_key(row), row["edited_at"]) != row["edited_at"]:
            *place, key = _key(row)
            await _erase(restored, Space(*place), key, schema.answers)
            await Erasure(restored).replies_from(Space(*place), key, now)


async def _notes(later: Rows, restored: Database) -> None:
    """Where a request is still there, its notes were not lost, so they stand as they now are."""
    notes, requests = schema.notes, set(map(_key, later["messages"]))
    keys = {row.key_id for row in await restored.rows(sa.select(schema.encryption_keys))}
    can_be_read = keys >= {row["key_id"] for row in later["encryption_keys"]}
    held = set(map(tuple, await restored.rows(sa.select(*(notes.c[n] for n in MESSAGE_KEY)))))
    for *place, key in held & requests:
        rows = [row for row in later["notes"] if _key(row) == (*place, key)]
        if can_be_read or all(row.get("change") in ("dropped", "over") for row in rows):
            added = (notes.insert().values(row) for row in rows if can_be_read)
            await restored.run(notes.delete().where(is_message(notes, Space(*place), key)), *added)


async def _erase(restored: Database, space: Space, key: str, *copies: sa.Table) -> None:
    async with restored.begin() as connection:
        await erase_messages(connection, is_message(schema.messages, space, key))
        for table in copies:
            await connection.execute(table.delete().where(is_message(table, space, key)))


def _rows_in(path: Path) -> Rows:
    """Of the tables and columns that its revision has."""
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), poolclass=sa.NullPool)
    found: Rows = {name: [] for name in ("messages", *_TABLES)}
    with engine.connect() as connection:
        held = sa.inspect(connection)
        for name in filter(held.has_table, found):
            names = {column["name"] for column in held.get_columns(name)}
            names &= set(_OF_A_MESSAGE) if name == "messages" else names
            columns = (c for c in schema.metadata.tables[name].c if c.name in names)
            found[name] = list(map(dict, connection.execute(sa.select(*columns)).mappings()))
    return found


def _key(row: dict[str, Any]) -> tuple[str, ...]:
    return tuple(row[name] for name in MESSAGE_KEY)
