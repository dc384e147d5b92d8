"""The two engines. Each process has one connection, so its transactions come one at a time.

The repositories' caches rest on that, and grouped writes keep it from being the bottleneck.
"""

import logging
import sqlite3
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import asyncpg
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

_log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_STATEMENT_SECONDS = 300
_KEEPALIVES = {
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}
"""So that the server soon frees the locks of a machine that has vanished."""
_ONLY_FOR_LIBPQ = ("channel_binding", "connect_timeout", "keepalives", "gssencmode", "pgbouncer")
_PASSING_IN_SQLITE = ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "NOMEM")
_PASSING_IN_POSTGRES = ("08", "25006", "40", "53", "55P03", "57", "58")
"""SQLSTATEs: the connection, read-only, deadlock, resources, a lock, shutdown, and I/O."""


@dataclass(frozen=True)
class Postgres:
    url: str = field(repr=False)

    def __str__(self) -> str:
        """With no password."""
        parts = urlsplit(self.url)
        return f"postgresql://{parts.netloc.rpartition('@')[2]}{parts.path}"

    async def connect(self) -> Any:
        """A pooler refuses start-up parameters that it does not know, so the rest are set after."""
        connection = await asyncpg.connect(
            _for_asyncpg(self.url),
            timeout=_CONNECT_SECONDS,
            command_timeout=_STATEMENT_SECONDS,
            server_settings={"application_name": "chimein"},
        )
        await connection.execute("; ".join(f"SET {name} = {n}" for name, n in _KEEPALIVES.items()))
        return connection


@cache
def _for_asyncpg(url: str) -> str:
    """asyncpg sends the server any option that it does not know, and the server refuses libpq's."""
    address, _, query = url.partition("?")
    options = parse_qsl(query, keep_blank_values=True)
    if ("channel_binding", "require") in options and ("sslmode", "verify-full") not in options:
        _log.warning(
            "The PostgreSQL driver cannot do the channel binding that database_url asks for. To be "
            "sure of the server, set sslmode=verify-full there."
        )
    kept = [(name, value) for name, value in options if not name.startswith(_ONLY_FOR_LIBPQ)]
    return f"{address}?{urlencode(kept)}" if kept else address


Location = Path | Postgres

FAULTS = (sa.exc.SQLAlchemyError, asyncpg.PostgresError, asyncpg.InterfaceError, OSError)


def engine_for(location: Location, durable: bool = True) -> AsyncEngine:
    options: dict[str, Any] = {
        "pool_size": 1,
        "max_overflow": 0,
        "pool_reset_on_return": None,
        "hide_parameters": True,
    }
    if isinstance(location, Postgres):
        return create_async_engine(
            "postgresql+asyncpg://", async_creator=location.connect, **options
        )
    location.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not location.exists():
        location.touch(mode=0o600)
    engine = create_async_engine(
        sa.URL.create("sqlite+aiosqlite", database=str(location)), **options
    )

    @sa.event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        cursor = connection.cursor()
        cursor.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        cursor.execute("PRAGMA secure_delete = ON")
        cursor.close()

    return engine


def passing_cause(error: Exception) -> str | None:
    """For a fault that trying later may cure, its name, which quotes no data. Else None."""
    cause = getattr(error, "orig", None) or error
    if isinstance(cause, sqlite3.Error):
        name = getattr(cause, "sqlite_errorname", "")
        return name if name.removeprefix("SQLITE_").startswith(_PASSING_IN_SQLITE) else None
    if (state := getattr(cause, "sqlstate", None)) and state.startswith(_PASSING_IN_POSTGRES):
        return f"SQLSTATE {state}"
    is_lost = getattr(error, "connection_invalidated", False)
    is_passing = is_lost or isinstance(cause, OSError | sa.exc.TimeoutError)
    return type(cause).__name__ if is_passing else None
