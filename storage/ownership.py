"""Which process may use the database, and which one serves each shard and workspace."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from storage.engines import FAULTS, Location, Postgres
from storage.errors import StorageError

_POLL_SECONDS = 1.0
_ANSWER_SECONDS = 10.0


class Use(Enum):
    SERVING = auto()
    """Beside other such processes on PostgreSQL, and alone on SQLite."""
    ALONE = auto()
    LOOKING = auto()
    """Beside anybody. Nothing is migrated or written."""


def lock_number(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"chimein {name}".encode()).digest()[:8], signed=True)


class Ownership:
    """For SQLite, where the one process owns everything."""

    def __init__(self) -> None:
        self._held: dict[str, asyncio.Event] = {}

    @asynccontextmanager
    async def owning(
        self, name: str, on_waiting: Callable[[], None]
    ) -> AsyncIterator[asyncio.Event]:
        """Waits for its owner to let go. The event is set if another process takes it later."""
        if not await self._take(name):
            on_waiting()
            while not await self._take(name):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
        try:
            yield self._held[name]
        finally:
            del self._held[name]
            await self._release(name)

    async def _take(self, name: str) -> bool:
        is_free = name not in self._held
        self._held.setdefault(name, asyncio.Event())
        return is_free

    async def _release(self, name: str) -> None:
        pass


class _AdvisoryLocks(Ownership):
    """They last as long as one session, so the server frees those of a process that dies."""

    def __init__(self, server: Postgres, use: Use) -> None:
        super().__init__()
        self._server, self._use = server, use
        self._session: Any = None
        self._turn = asyncio.Lock()

    async def open(self) -> None:
        self.close()
        self._session = await self._server.connect()
        sharing = "_shared" if self._use is Use.SERVING else ""
        if not await self._ask(f"pg_try_advisory_lock{sharing}", "database"):
            self.close()
            raise _in_use(self._server)
        for name, lost in list(self._held.items()):
            if not await self._ask("pg_try_advisory_lock", name):
                lost.set()

    def close(self) -> None:
        if self._session:
            self._session.terminate()
        self._session = None

    async def keep(self) -> None:
        """After a restart of the server, take the locks again, or learn that they are lost."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            async with self._turn:
                try:
                    if self._session:
                        await self._session.fetchval("SELECT 1", timeout=_ANSWER_SECONDS)
                    else:
                        await self.open()
                except Exception:  # asyncpg has several families of them.
                    self.close()

    async def _take(self, name: str) -> bool:
        async with self._turn:
            with suppress(*FAULTS):
                if self._session and name not in self._held:
                    return await self._ask("pg_try_advisory_lock", name) and await super()._take(
                        name
                    )
        return False

    async def _release(self, name: str) -> None:
        async with self._turn:
            with suppress(*FAULTS):
                if self._session:
                    await self._ask("pg_advisory_unlock", name)

    async def _ask(self, function: str, name: str) -> bool:
        query = f"SELECT {function}($1)"
        return bool(await self._session.fetchval(query, lock_number(name), timeout=_ANSWER_SECONDS))


@asynccontextmanager
async def in_use(location: Location, use: Use) -> AsyncIterator[Ownership]:
    if use is Use.LOOKING:
        yield Ownership()
    elif isinstance(location, Path):
        lock = _file_lock(location)
        try:
            yield Ownership()
        finally:
            lock.release()
    else:
        locks = _AdvisoryLocks(location, use)
        await locks.open()
        keeper = asyncio.create_task(locks.keep())
        try:
            yield locks
        finally:
            keeper.cancel()
            await asyncio.wait([keeper])
            locks.close()


def _file_lock(path: Path) -> FileLock:
    """The system frees it when its process ends, however that ends."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(f"{path.resolve()}.lock", mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise _in_use(path) from None
    return lock


def _in_use(location: Location) -> StorageError:
    others = "; for several at once, use PostgreSQL" if isinstance(location, Path) else ""
    return StorageError(f"Another Chimein is using {location}; stop it first{others}.")
