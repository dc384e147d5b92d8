"""When a channel's digest is due."""

import re
from datetime import datetime, time, timedelta
from typing import NamedTuple

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SCHEDULE = re.compile(rf"(?:({'|'.join(_DAYS)}) +)?([01]?\d|2[0-3]):([0-5]\d)")


class Schedule(NamedTuple):
    at: time
    weekday: int | None

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        if not (found := _SCHEDULE.fullmatch(text.strip().lower())):
            raise ValueError('it is not a schedule; write it like "09:00" or "monday 09:00"')
        return cls(time(int(found[2]), int(found[3])), _DAYS.index(found[1]) if found[1] else None)

    @property
    def period(self) -> timedelta:
        return timedelta(1 if self.weekday is None else 7)

    def latest(self, now: datetime) -> datetime:
        """The last time that it fell due, in the zone of `now`."""
        days_ago = 0 if self.weekday is None else (now.weekday() - self.weekday) % 7
        due = datetime.combine(now - timedelta(days_ago), self.at, now.tzinfo)
        return due if due <= now else due - self.period


def checked_schedule(text: str) -> str:
    if text:
        Schedule.parse(text)
    return text.strip().lower()
