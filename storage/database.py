"""Opening the database: check the key, then migrate, in one transaction."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from core.batching import Batcher
from storage.cipher import Cipher, new_key
from storage.engines import FAULTS, Location, engine_for, passing_cause
from storage.errors import StorageError, UnavailableError
from storage.keys import KeySource
from storage.ownership import Ownership, Use, in_use, lock_number
from storage.schema import encryption_keys
from storage.unwritten import Unwritten

_log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")
Row = Any
"""SQLAlchemy's, whose columns a type checker cannot know."""

_WRITES_AT_ONCE = 200


@dataclass(frozen=True)
class Database:
    engine: AsyncEngine
    cipher: Cipher
    ownership: Ownership
    is_durable: bool = True
    unwritten: Unwritten = field(default_factory=Unwritten)
    _batchers: list[Batcher[Any, Any]] = field(default_factory=list)

    @property
    def is_shared(self) -> bool:
        """Whether other processes may be using it."""
        return self.engine.name != "sqlite"

    @asynccontextmanager
    async def begin(self) -> AsyncIterator[AsyncConnection]:
        """A transaction. Raises `UnavailableError` for a fault that may pass."""
        try:
            if self.unwritten.messages:  # Apart, so that the caller's rollback does not undo it.
                async with self.engine.begin() as connection:
                    await self.unwritten.write(connection)
            async with self.engine.begin() as connection:
                yield connection
        except FAULTS as error:
            if cause := passing_cause(error):
                raise UnavailableError(
                    f"The database cannot be used ({cause}); check that it is running, that no "
                    "other program holds it, and that its disk has room."
                ) from error
            raise

    async def run(self, *statements: sa.Executable) -> None:
        """In one transaction."""
        async with self.begin() as connection:
            for statement in statements:
                await connection.execute(statement)

    async def rows(self, query: sa.Executable) -> Sequence[Row]:
        async with self.begin() as connection:
            return (await connection.execute(query)).all()

    def insert(self, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
        """With ON CONFLICT, which both engines spell alike."""
        return postgresql.insert(table) if self.is_shared else sqlite.insert(table)

    def batched(
        self, write: Callable[[Sequence[T]], Awaitable[Sequence[R]]], most: int = _WRITES_AT_ONCE
    ) -> Batcher[T, R]:
        """Writes that come together then share one commit, and its wait for the disk."""
        self._batchers.append(batcher := Batcher(write, most, (UnavailableError,)))
        return batcher

    async def settle(self) -> None:
        for batcher in self._batchers:
            await batcher.settle()

    async def check_integrity(self) -> None:
        """PostgreSQL looks after its own."""
        with suppress(sa.exc.DBAPIError):
            if self.is_shared or (await self.rows(sa.text("PRAGMA quick_check(1)")))[0][0] == "ok":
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
    location: Location, key: KeySource, *, use: Use = Use.SERVING, durable: bool = True
) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        async with opening(location):
            ownership = await stack.enter_async_context(in_use(location, use))
            engine = engine_for(location, durable)
            stack.push_async_callback(engine.dispose)
            async with engine.begin() as connection:
                cipher = await connection.run_sync(_prepare, location, key, use)
        database = Database(engine, cipher, ownership, durable)
        stack.push_async_callback(database.settle)
        yield database


@asynccontextmanager
async def opening(location: Location) -> AsyncIterator[None]:
    """Puts a failure to open into words."""
    try:
        yield
    except FAULTS as error:
        cure = (
            "check that it is Chimein's own file and can be written, or set data_dir elsewhere"
            if isinstance(location, Path)
            else "check that the server is running, and database_url"
        )
        cause = str(getattr(error, "orig", error)) or type(error).__name__
        raise StorageError(f"Cannot open the database {location} ({cause}); {cure}.") from error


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


def revision_of(connection: sa.Connection, location: object) -> str | None:
    """None for a new database."""
    revision = MigrationContext.configure(connection).get_current_revision()
    scripts = ScriptDirectory.from_config(migration_config()).walk_revisions()
    if revision is not None and revision not in {script.revision for script in scripts}:
        raise StorageError(f"{location} was written by a newer Chimein; upgrade to open it.")
    return revision


def migrate(connection: sa.Connection, revision: str = "head") -> None:
    config = migration_config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def _prepare(connection: sa.Connection, location: Location, key: KeySource, use: Use) -> Cipher:
    if use is not Use.LOOKING:
        _take_turn(connection, location)
    revision = revision_of(connection, location)
    key_ids = connection.scalars(sa.select(encryption_keys.c.key_id)).all() if revision else []
    cipher = key.cipher_for(location, key_ids)
    if use is not Use.LOOKING:
        migrate(connection)
        if not key_ids:
            connection.execute(encryption_keys.insert().values(key_id=cipher.key_id))
    return cipher


def _take_turn(connection: sa.Connection, location: Location) -> None:
    if isinstance(location, Path):
        revision_of(connection, location)  # First, so that a newer one is not touched at all.
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        # The driver starts no transaction for DDL, and a half-applied migration would be for ever.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(lock_number("migration"))))
