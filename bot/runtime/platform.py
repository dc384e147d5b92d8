"""What a platform registers, in `bot/plugins.py` or by an entry point."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass

from bot.findings import Finding
from bot.runtime.supervising import Connection
from bot.settings import Settings


@dataclass(frozen=True)
class Platform:
    name: str
    connections: Callable[[Settings], Sequence[Connection]]
    """It gives none if the settings do not ask for the platform. It raises `SettingsError`."""
    check: Callable[[Settings], AsyncIterator[Finding]] | None = None
    """For `chimein doctor`. It is called only if there are connections."""
