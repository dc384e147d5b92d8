"""Logging that holds no token and no message text."""

import json
import logging
import re
import traceback
from collections.abc import Sequence
from datetime import UTC, datetime
from types import TracebackType

from core.errors import ChimeinError
from core.progress import PROGRESS

_SOCKET_TICKET = re.compile(r"(?<=ticket=)[\w-]+")
_ExceptionInfo = (
    tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]
)


class DiscreetFormatter(logging.Formatter):
    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None
        return self._hidden(super().format(record))

    def _hidden(self, line: str) -> str:
        for secret in self._secrets:
            line = line.replace(secret, "[secret]")
        return _SOCKET_TICKET.sub("[secret]", line)

    def formatException(self, ei: _ExceptionInfo) -> str:
        """Where it happened and its type. Another library's message may quote a member."""
        _, error, frames = ei
        cause = getattr(error, "orig", None) or error  # SQLAlchemy wraps the driver's error.
        codes = (
            getattr(cause, name, None) for name in ("sqlite_errorname", "sqlstate", "strerror")
        )
        detail = next(filter(None, codes), None)
        said = cause if isinstance(cause, ChimeinError) else detail or "(details withheld)"
        return "".join([*traceback.format_tb(frames), f"{type(error).__name__}: {said}"])


class JsonFormatter(DiscreetFormatter):
    """One object on each line."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._hidden(record.getMessage()),
        }
        if record.exc_info:
            entry["exception"] = self._hidden(self.formatException(record.exc_info))
        return json.dumps(entry)


def configure_logging(level: str, secrets: Sequence[str], style: str = "text") -> None:
    """Libraries stay at warnings whatever the level: below that they print whole payloads."""
    handler = logging.StreamHandler()
    handler.setFormatter((JsonFormatter if style == "json" else DiscreetFormatter)(secrets))
    root_level = max(logging.WARNING, logging.getLevelNamesMapping()[level.upper()])
    logging.basicConfig(level=root_level, handlers=[handler], force=True)
    for package in ("bot", "core", "storage"):
        logging.getLogger(package).setLevel(level.upper())
    logging.getLogger(PROGRESS).setLevel(logging.ERROR if level == "error" else logging.INFO)
