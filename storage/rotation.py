"""Sealing everything again under a new key, in one transaction."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from storage import schema
from storage.cipher import Cipher
from storage.database import Row, open_database
from storage.engines import Location
from storage.erasure import Erasure
from storage.errors import StorageError
from storage.keys import KeySource
from storage.ownership import Use

_ROWS_AT_ONCE = 2000


def _key(row: Row) -> tuple[str, ...]:
    return tuple(getattr(row, name) for name in schema.MESSAGE_KEY)


PLACES: dict[sa.Column[bytes], Callable[[Row], tuple[str, ...]]] = {
    schema.messages.c.body: _key,
    schema.messages.c.record: lambda row: ("record", *_key(row)),
    schema.notes.c.body: _key,
    schema.decisions.c.draft: lambda row: ("draft", *_key(row)),
    schema.reviews.c.body: lambda row: ("review", *_key(row)),
    schema.answers.c.body: lambda row: ("answer", *_key(row)),
    schema.given_answers.c.body: lambda row: ("given", *_key(row)),
    schema.evidence.c.label: lambda row: ("evidence", *_key(row)),
    schema.overrides.c.body: lambda row: ("overrides", row.platform, row.server),
    schema.audit.c.body: lambda row: ("audit", row.platform, row.server, row.channel, row.actor_id),
}
"""What each repository binds its sealed values to. Documents and vectors are dealt with apart."""


@dataclass
class Rotated:
    values: int = 0
    damaged: int = 0
    """These could not be read, and are left as they were."""
    old_key: Path | None = None


async def rotate_key(location: Location, key: KeySource) -> Rotated:
    """The new key is on disk before it is used, so a crash at any point loses nothing."""
    async with open_database(location, key, use=Use.ALONE) as database:
        new = key.prepare_next()
        async with database.begin() as connection:
            rotated = await connection.run_sync(_reseal, database.cipher, new)
        rotated.old_key = key.adopt_next()
        await Erasure(database).scrub()
    return rotated


def _reseal(connection: sa.Connection, old: Cipher, new: Cipher) -> Rotated:
    rotated = Rotated()
    for column, place_of in PLACES.items():
        key = list(column.table.primary_key)
        update = column.table.update().where(*(c == sa.bindparam(f"key_{c.name}") for c in key))
        page = (
            sa.select(column.table).where(column.is_not(None)).order_by(*key).limit(_ROWS_AT_ONCE)
        )
        rows = connection.execute(page).all()
        while rows:
            changes = []
            for row in rows:
                place = json.dumps(place_of(row)).encode()
                try:
                    sealed = new.seal(old.unseal(getattr(row, column.name), place), place)
                except StorageError:
                    rotated.damaged += 1
                    continue
                changes.append(
                    {column.name: sealed, **{f"key_{c.name}": getattr(row, c.name) for c in key}}
                )
            if changes:
                connection.execute(update, changes)
            rotated.values += len(changes)
            last = sa.tuple_(*(getattr(rows[-1], c.name) for c in key))
            rows = connection.execute(page.where(sa.tuple_(*key) > last)).all()
    _reseal_documents(connection, old, new, rotated)
    connection.execute(schema.folder_vectors.delete())  # They are made again from the folders.
    connection.execute(schema.encryption_keys.update().values(key_id=new.key_id))
    return rotated


def _reseal_documents(
    connection: sa.Connection, old: Cipher, new: Cipher, rotated: Rotated
) -> None:
    """A document's row is named by a fingerprint, which changes with the key."""
    table = schema.documents
    for found in connection.execute(sa.select(*table.primary_key)).mappings().all():
        row = dict(found)
        body = connection.execute(sa.select(table.c.body).filter_by(**row)).scalar_one()
        try:
            document = old.unseal_json(body, "document", *row.values())
        except StorageError:
            rotated.damaged += 1
            continue
        renamed = new.fingerprint(document[0])
        body = new.seal_json(document, "document", row["platform"], row["server"], renamed)
        connection.execute(table.update().filter_by(**row).values(fingerprint=renamed, body=body))
        rotated.values += 1
