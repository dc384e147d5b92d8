"""The console's links and sessions. They are held in memory, and only as digests."""

import hashlib
import secrets
from collections.abc import Callable
from time import monotonic
from typing import Any

from cachetools import TTLCache

LINK_MINUTES = 5
_SESSION_SECONDS = 8 * 3600
_MOST = 1000


class ConsoleKeys:
    """A key stands for whatever it was issued for: the use of a command, with its caller."""

    def __init__(self, timer: Callable[[], float] = monotonic) -> None:
        self.address = ""
        """Of the console, while it is served."""
        self._links: TTLCache[bytes, Any] = TTLCache(_MOST, 60 * LINK_MINUTES, timer)
        self._sessions: TTLCache[bytes, Any] = TTLCache(_MOST, _SESSION_SECONDS, timer)

    def link_for(self, grant: object) -> str:
        """A browser sends no server what follows the "#", so it is in no log."""
        return f"{self.address}#key={_issued(self._links, grant)}"

    def session_from(self, link_key: str) -> str | None:
        """Once only."""
        grant = self._links.pop(_digest(link_key), None)
        return None if grant is None else _issued(self._sessions, grant)

    def grant_of(self, session: str) -> Any:
        return self._sessions.get(_digest(session))

    def end(self, session: str) -> None:
        self._sessions.pop(_digest(session), None)


def _issued(keys: TTLCache[bytes, Any], grant: object) -> str:
    keys[_digest(key := secrets.token_hex(24))] = grant
    return key


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
