"""Opening the database: check the key, then migrate, in one transaction."""

import logging
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from storage.cipher import Cipher, new_key
from storage.errors import StorageError
from storage.keys import KeySource
from storage.schema import encryption_keys

_log = logging.getLogger(__name__)

T = TypeVar("T")
Row = Any
"""SQLAlchemy's, whose columns a type checker cannot know."""


@dataclass(frozen=True)
class Database:
    engine: AsyncEngine
    cipher: Cipher

    async def run(self, *statements: sa.Executable) -> None:
        """In one transaction."""
        async with self.engine.begin() as connection:
            for statement in statements:
                await connection.execute(statement)

    async def rows(self, query: sa.Executable) -> Sequence[Row]:
        async with self.engine.begin() as connection:
            return (await connection.execute(query)).all()

    async def check_integrity(self) -> None:
        with suppress(sa.exc.DBAPIError):
            if (await self.rows(sa.text("PRAGMA quick_check(1)")))[0][0] == "ok":
                return
        raise StorageError("The database is damaged; restore it from a backup, or move it aside.")

    @staticmethod
    def readable(rows: Iterable[Row], unseal: Callable[[Row], T]) -> list[T]:
        """One damaged row must not silence a channel. It is skipped, and stays for a restore."""
        found = []
        for row in rows:
            try:
                found.append(unseal(row))
            except StorageError:
                where = getattr(row, "message_id", None) or f"in server {row.server}"
                _log.warning("Stored row %s is damaged and was skipped.", where)
        return found


@asynccontextmanager
async def open_database(
    path: Path, key: KeySource, *, durable: bool = True
) -> AsyncIterator[Database]:
    engine = _sqlite_engine(path, durable)
    try:
        try:
            async with engine.begin() as connection:
                cipher = await connection.run_sync(_prepare, path, key)
        except sa.exc.DBAPIError as error:
            raise StorageError(
                f"Cannot open the database {path} ({error.orig}); check that it is Chimein's "
                "own file and can be written, or set data_dir to another folder."
            ) from error
        yield Database(engine, cipher)
    finally:
        await engine.dispose()


@asynccontextmanager
async def scratch_database() -> AsyncIterator[Database]:
    """A database that is removed afterwards, under a key that is never written down."""
    with TemporaryDirectory(prefix="chimein-") as name:
        key = KeySource(Path(name, "unused"), new_key())
        async with open_database(Path(name, "scratch.db"), key, durable=False) as database:
            yield database


def migration_config() -> Config:
    config = Config()
    location = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    return config


def _sqlite_engine(path: Path, durable: bool) -> AsyncEngine:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    # SQLite has one writer at a time, so one connection makes the queue fair and lock-free.
    engine = create_async_engine(
        sa.URL.create("sqlite+aiosqlite", database=str(path)),
        pool_size=1,
        max_overflow=0,
        pool_reset_on_return=None,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        cursor = connection.cursor()
        cursor.execute("PRAGMA journal_mode = WAL")
        cursor.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        cursor.execute("PRAGMA secure_delete = ON")
        cursor.close()

    return engine


def _prepare(connection: sa.Connection, path: Path, key: KeySource) -> Cipher:
    # The driver starts no transaction for DDL, and a half-applied migration would be for ever.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    config = migration_config()
    revision = MigrationContext.configure(connection).get_current_revision()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if revision is not None and revision not in known:
        raise StorageError(f"{path} was written by a newer Chimein; upgrade to open it.")
    key_ids = connection.scalars(sa.select(encryption_keys.c.key_id)).all() if revision else []
    cipher = key.cipher_for(path, key_ids)
    config.attributes["connection"] = connection
    command.upgrade(config, "head")
    if not key_ids:
        connection.execute(encryption_keys.insert().values(key_id=cipher.key_id))
    return cipher
