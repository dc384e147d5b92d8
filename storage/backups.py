"""A backup is one SQLite file, whichever engine it came from. It holds no key."""

import asyncio
import glob
import logging
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import sqlalchemy as sa

from core.files import replacing
from core.policy.decisions import Outcome
from storage import schema
from storage.carrying_over import carry_over
from storage.database import migrate, open_database, opening, revision_of
from storage.engines import Location, engine_for
from storage.errors import StorageError
from storage.keys import KeySource
from storage.ownership import Use, in_use

_log = logging.getLogger(__name__)

_ROWS_AT_ONCE = 2000


async def back_up(location: Location, target: Path) -> None:
    """A snapshot of one moment, while the bot runs on. An older revision is not migrated."""
    if await asyncio.to_thread(target.exists):
        raise StorageError(f"{target} exists; choose another name for the backup.")
    with replacing(target) as scratch:
        scratch.touch(mode=0o600)
        if isinstance(location, Path):
            await asyncio.to_thread(_copy_file, location, scratch)
            return
        engine = engine_for(location)
        try:
            async with opening(location), engine.connect() as connection:
                await connection.execution_options(isolation_level="REPEATABLE READ")
                await connection.run_sync(_dump, location, scratch)
        finally:
            await engine.dispose()


class Restored(NamedTuple):
    aside: Path | None
    """Where an SQLite database that was replaced now lies."""
    has_later_erasures: bool
    """Whether those of the replaced database could be carried over."""


async def restore(backup: Path, location: Location, key: KeySource, replace: bool) -> Restored:
    """The backup is checked, on a copy, before anything is changed."""
    with TemporaryDirectory(prefix="chimein-") as folder:
        copy = Path(folder, backup.name)
        await asyncio.to_thread(_copy_file, backup, copy)
        try:
            async with open_database(copy, key) as database:
                await database.check_integrity()
                # What it was about to answer then may have been answered since.
                waiting = schema.decisions.update().where(
                    schema.decisions.c.outcome == Outcome.WAITING
                )
                await database.run(
                    schema.presence.delete(), waiting.values(outcome=Outcome.TOO_LATE)
                )
        except StorageError as error:
            raise type(error)(str(error).replace(str(copy), str(backup))) from error
        async with opening(location), in_use(location, Use.ALONE):
            is_carried = replace and await _with_later_erasures(copy, location, key)
            if isinstance(location, Path):
                aside = await asyncio.to_thread(_put_in_place, copy, location, replace)
                return Restored(aside, is_carried)
            engine = engine_for(location)
            try:
                async with engine.begin() as connection:
                    await connection.run_sync(_load, copy, location, replace)
            finally:
                await engine.dispose()
    return Restored(None, is_carried)


async def _with_later_erasures(copy: Path, location: Location, key: KeySource) -> bool:
    """False if there is no database to replace, or it does not tell of all that was erased."""
    later = copy.with_name(f"later-{copy.name}")
    try:
        await back_up(location, later)
        async with open_database(copy, key) as database:
            return await carry_over(later, database)
    except (StorageError, sa.exc.DatabaseError):
        return False


def _copy_file(source: Path, target: Path) -> None:
    if not source.is_file():
        raise StorageError(f"There is no database at {source}; check the path.")
    try:
        with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
            reader.execute("SELECT key_id FROM encryption_keys")
            reader.backup(writer)
            writer.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        raise StorageError(
            f"Cannot copy {source} ({error}); check that it is Chimein's own, and that the disk "
            "has room."
        ) from error


def _put_in_place(copy: Path, path: Path, replace: bool) -> Path | None:
    if path.exists() and not replace:
        raise _not_empty(path)
    names = (path.with_name(f"{path.name}.replaced-{number}") for number in range(1, 10**6))
    aside = next(name for name in names if not name.exists()) if path.exists() else None
    with replacing(path) as scratch:
        scratch.touch(mode=0o600)
        _copy_file(copy, scratch)
        for ending in ("", "-wal", "-shm"):  # A log left beside another database would corrupt it.
            if (old := Path(f"{path}{ending}")).exists():
                old.replace(f"{aside}{ending}") if aside else old.unlink()
    if aside:
        aside.touch()  # Its time says when it was replaced, and so when it is to be erased.
    return aside


def replaced_copies(location: Location) -> dict[Path, datetime]:
    """The databases that `restore` has moved aside, each with when that was."""
    if not isinstance(location, Path):
        return {}
    found = location.parent.glob(f"{glob.escape(location.name)}.replaced-*")
    copies = sorted(path for path in found if path.name.rpartition("-")[2].isdecimal())
    return {path: datetime.fromtimestamp(path.stat().st_mtime, UTC) for path in copies}


def erase_replaced_copies(location: Location, before: datetime) -> None:
    """No erasure reaches into them, so they last no longer than the messages that they hold."""
    for path, replaced_at in replaced_copies(location).items():
        if replaced_at < before:
            for ending in ("-wal", "-shm", ""):
                Path(f"{path}{ending}").unlink(missing_ok=True)
            _log.info("Erased %s, the database that a restore replaced.", path)


def _dump(source: sa.Connection, location: Location, target: Path) -> None:
    if (revision := revision_of(source, location)) is None:
        raise StorageError(f"{location} holds nothing of Chimein's; check database_url.")
    with _file_engine(target).begin() as connection:
        migrate(connection, revision)
        _copy_rows(source, connection)


def _load(target: sa.Connection, copy: Path, location: Location, replace: bool) -> None:
    if revision_of(target, location) and not replace:
        raise _not_empty(location)
    migrate(target)
    with _file_engine(copy).connect() as source:
        _copy_rows(source, target)
    for table in schema.metadata.tables.values():
        if (counter := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, counter.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.max(counter))))


def _copy_rows(source: sa.Connection, target: sa.Connection) -> None:
    """Only the tables and columns that the target's revision has."""
    found = sa.inspect(target)
    for table in (t for t in schema.metadata.tables.values() if found.has_table(t.name)):
        columns = [table.c[column["name"]] for column in found.get_columns(table.name)]
        target.execute(table.delete())
        query = sa.select(*columns).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(query).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])


def _file_engine(path: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(path))
    return sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True)


def _not_empty(location: Location) -> StorageError:
    return StorageError(f"There is a database at {location}; add --replace to restore over it.")
