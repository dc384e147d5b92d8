"""Checking the time that a large model gives for a reminder."""

import re
from datetime import UTC, date, datetime, time, timedelta

from core.answering import tools
from core.reminders.moments import Moment
from core.reminders.notes import FURTHEST
from core.reminders.repeats import SHORTEST_GAP, WITHIN_A_DAY_LASTS, Repeat
from core.reminders.zones import as_zone, zone_called

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_EVERY = re.compile(r"(?:every )?([1-9]\d{0,2})? ?(minute|hour|day|week|month|year)s?")
_UNITS = {"hour": ("minute", 60), "year": ("month", 12)}
_SAID_ALSO = {
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
    "weekdays": "mon,tue,wed,thu,fri",
}


class BadTimeError(Exception):
    """The message is for the model."""


def moment_in(call: tools.Timed, now: datetime) -> Moment:
    """`now` is on the asker's clock."""
    if not (zone := zone_called(call.zone) if call.zone else str(now.tzinfo)):
        raise BadTimeError("write zone like Asia/Tokyo")
    try:
        if call.at:
            due = datetime.fromisoformat(call.at)
            due = due if due.tzinfo else due.replace(tzinfo=as_zone(zone))
        else:
            due = now.astimezone(UTC) + timedelta(minutes=call.in_minutes or 0)
        if not now < due <= now + FURTHEST:
            raise BadTimeError("give at or in_minutes, for a time within the next year")
        repeat = _repeat(call, due, zone, now) if isinstance(call, tools.SetReminder) else None
    except (ValueError, OverflowError):
        raise BadTimeError("write at as YYYY-MM-DD HH:MM, and until as YYYY-MM-DD") from None
    return Moment(due.astimezone(UTC), repeat)


def _repeat(call: tools.SetReminder, first: datetime, zone: str, now: datetime) -> Repeat | None:
    if not (said := (call.repeat or "").lower().strip()):
        return None
    said, local = _SAID_ALSO.get(said, said), first.astimezone(as_zone(zone))
    until = call.until and datetime.combine(date.fromisoformat(call.until), time.max, local.tzinfo)
    if until and until < first:
        raise BadTimeError("until is before the first time")
    if every := _EVERY.fullmatch(said):
        unit, scale = _UNITS.get(every[2], (every[2], 1))
        count = int(every[1] or 1) * scale
        if unit == "minute" and timedelta(minutes=count) < SHORTEST_GAP:
            raise BadTimeError(f"a repeat is at least {SHORTEST_GAP.seconds // 60} minutes apart")
        until = until or (now + WITHIN_A_DAY_LASTS if unit == "minute" else None)
        return Repeat(unit, count, first, zone, (), local.day * (unit == "month"), until)
    days = [name[:3] for name in re.findall("[a-z]+", said)]
    if not days or not set(days) <= set(_WEEKDAYS) or _WEEKDAYS[local.weekday()] not in days:
        raise BadTimeError("write repeat like day, 2 weeks or mon,thu, with at on one of its days")
    weekdays = tuple(sorted(set(map(_WEEKDAYS.index, days))))
    return Repeat("week", 1, first, zone, weekdays, until=until or None)
