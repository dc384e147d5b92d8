"""Time is passed in, so that a day's log replays in moments and tests never sleep."""

from datetime import UTC, datetime
from typing import Protocol


class Clock(Protocol):
    def now(self) -> datetime: ...


class SystemClock:
    def now(self) -> datetime:
        return datetime.now(UTC)


class ManualClock:
    def __init__(self, start: datetime = datetime.fromtimestamp(0, UTC)) -> None:  # noqa: B008
        self._now = start

    def now(self) -> datetime:
        return self._now

    def advance_to(self, time: datetime) -> None:
        """Never runs backwards, though the times in a log may."""
        self._now = max(self._now, time)
