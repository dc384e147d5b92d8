"""A reminder that comes again and again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count, islice, takewhile
from typing import Any

from dateutil import rrule

from core.reminders.zones import as_zone

SHORTEST_GAP = timedelta(minutes=15)
WITHIN_A_DAY_LASTS = timedelta(days=1)
"""A repeat of less than a day stops by itself, unless it was given an end."""
_FREQUENCIES: dict[str, Any] = {"day": rrule.DAILY, "week": rrule.WEEKLY, "month": rrule.MONTHLY}
_SHORTEST_MONTH = 28


@dataclass(frozen=True)
class Repeat:
    unit: str
    """minute, day, week or month. All but the first keep to the clock when it changes."""
    every: int
    first: datetime
    zone: str
    weekdays: tuple[int, ...] = ()
    day_of_month: int = 0
    """In a month that is too short for it, the last day is taken."""
    until: datetime | None = None

    def after(self, moment: datetime) -> datetime | None:
        """None once it has ended."""
        return next((each for each in self.moments(moment) if each > moment), None)

    def moments(self, near: datetime | None = None) -> Iterator[datetime]:
        """In order and in UTC. Some from before `near` may be left out."""
        return takewhile(lambda each: not self.until or each <= self.until, self._endless(near))

    def from_then(self, first: datetime) -> "Repeat":
        """The same series, moved so that it starts then."""
        local = first.astimezone(as_zone(self.zone))
        weekdays = (local.weekday(),) if len(self.weekdays) == 1 else self.weekdays
        coming = self.after(local.replace(hour=0, minute=0)) or local
        has_moved_day = coming.astimezone(local.tzinfo).date() != local.date()
        day = local.day if self.day_of_month and has_moved_day else self.day_of_month
        return replace(self, first=first, weekdays=weekdays, day_of_month=day)

    def last_of(self, times: int) -> datetime:
        return list(islice(self._endless(None), times))[-1]

    def _endless(self, near: datetime | None) -> Iterator[datetime]:
        first, zone = self.first.astimezone(UTC), as_zone(self.zone)
        if self.unit == "minute":
            gap = timedelta(minutes=self.every)
            return (first + n * gap for n in count(max(((near or first) - first) // gap, 0)))
        days = range(min(self.day_of_month, _SHORTEST_MONTH), self.day_of_month + 1)
        rule = rrule.rrule(
            _FREQUENCIES[self.unit],
            first.astimezone(zone).replace(tzinfo=None),
            self.every,
            wkst=rrule.MO,
            byweekday=self.weekdays or None,
            bymonthday=days if self.day_of_month else None,
            bysetpos=-1 if self.day_of_month else None,
        )
        return (each.replace(tzinfo=zone).astimezone(UTC) for each in rule)
