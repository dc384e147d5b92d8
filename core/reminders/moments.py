"""From what was said of a time to the moments that it may mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from core.reminders.repeats import SHORTEST_GAP, WITHIN_A_DAY_LASTS, Repeat
from core.reminders.time_pieces import LAST_DAY, Date, Said
from core.reminders.zones import as_zone

_USUAL_HOUR, _STILL_NIGHT, _DAWN, _WAKING, _MOST_TIMES = 9, 4, 6, 7, 400
_HALF_A_DAY, _A_SMALL_MOVE = 12 * 60, 3 * 60
_MONTH_FIRST = ("America/", "Pacific/Honolulu", "Asia/Manila")


class Moment(NamedTuple):
    due: datetime
    repeat: Repeat | None = None


@dataclass(frozen=True)
class Setting:
    now: datetime
    """In the member's zone."""
    language: str = "en"
    is_own_zone: bool = False
    """If not, it is the server's, and says nothing of how they write dates."""
    due: datetime | None = None
    """That of a reminder which is being moved. What is left unsaid stays as it is there."""


def moments_for(said: Said, setting: Setting) -> list[Moment]:
    """None if it is past or makes no sense, and several if it could be read in several ways."""
    zone = as_zone(said.zone) if said.zone else setting.now.tzinfo
    there = replace(setting, now=setting.now.astimezone(zone))
    try:
        found = _repeating(said, there) if said.repeats else map(Moment, _single(said, there))
        earlier = said.earlier or relativedelta()
        moved = (each._replace(due=each.due.astimezone(UTC) - earlier) for each in found)
        is_sound = not (said.repeats and said.earlier)
        return [each for each in dict.fromkeys(moved) if each.due > setting.now and is_sound]
    except (ValueError, OverflowError):
        return []


def _single(said: Said, setting: Setting) -> list[datetime]:
    now, length = setting.now, said.length
    if said.until or said.times or len(said.weekdays or ()) > 1:
        return []
    if length and (said.clock or said.part) and not _is_whole_days(length):
        return []
    if length and not (said.clock or said.part or said.weekdays or said.date):
        # A change of the clocks does not alter a length in hours.
        return [now + length if _is_whole_days(length) else now.astimezone(UTC) + length]
    if (days := _days(said, setting)) is not None:
        return [each for day in days for each in _on(day, said, setting) if each > now]
    if not (said.clock or said.part):
        return []
    today = setting.due.astimezone(now.tzinfo).date() if setting.due else now.date()
    if said.clock and said.clock.is_open and not (said.part or setting.due):
        return _next_on_the_clock(said, setting)
    days = [today - timedelta(1), today] if not setting.due else [today]
    coming = [each for day in days for each in _on(day, said, setting) if each > now]
    return coming or _on(today + timedelta(1), said, setting)


def _is_whole_days(length: relativedelta) -> bool:
    return not (length.hours or length.minutes or length.seconds)


def _days(said: Said, setting: Setting) -> list[date] | None:
    """None if it names no day."""
    today, weekday = setting.now.date(), said.weekdays[0] if said.weekdays else None
    if said.date:
        days = _dates(said.date, said.months_on, setting)
    elif said.months_on is not None:
        return []
    elif said.day is not None:
        days = [today + timedelta(said.day)]
        # Just after midnight, "tomorrow" is often the day that has begun.
        days[:0] = [today] if said.day == 1 and setting.now.hour < _STILL_NIGHT else []
    elif said.length:
        days = [today + said.length]
    elif weekday is not None or said.week:
        return _days_of_the_week(weekday, said, setting)
    else:
        return None
    return [day for day in days if weekday in (None, day.weekday())]


def _days_of_the_week(weekday: int | None, said: Said, setting: Setting) -> list[date]:
    today = setting.now.date()
    this = today + timedelta((weekday or 0) - today.weekday())
    following = this + timedelta(7)
    if weekday is None or said.week == "next":
        return [following] if said.week == "next" else []
    if this == today and said.week == "this":
        return [this]
    if this < today or (this == today and (said.week or not (said.clock or said.part))):
        return [following]
    # On a Monday, "next Friday" is this week's to some, and next week's to others.
    return [this, following] if said.week == "either" or this == today else [this]


def _dates(given: Date, months_on: int | None, setting: Setting) -> list[date]:
    today, zone = setting.now.date(), str(setting.now.tzinfo)
    if given.month is None:
        months = months_on if months_on is not None else int(given.day < today.day)
        found = today + relativedelta(months=months, day=given.day)
        return [found] if given.day in (found.day, LAST_DAY) else []
    orders = [(given.month, given.day), (given.day, given.month)][: 1 + given.may_be_swapped]
    if given.may_be_swapped and setting.is_own_zone and "/" in zone:
        orders = [orders[zone.startswith(_MONTH_FIRST)]]
    days = []
    for month, day in orders:
        year = given.year or today.year + ((month, day) < (today.month, today.day))
        last = date(year, month, 1) + relativedelta(day=LAST_DAY)
        days.append(last if day == LAST_DAY else date(year, month, day))
    return sorted(days)


def _on(day: date, said: Said, setting: Setting) -> list[datetime]:
    midnight = datetime.combine(day, time(), setting.now.tzinfo)
    is_today = day == setting.now.date() and not said.repeats and not said.weekdays
    found = [midnight + timedelta(minutes=each) for each in _minutes(said, setting, is_today)]
    if is_today and not said.clock and said.part and found[0] <= setting.now:
        hours = (setting.now - found[0]) // timedelta(hours=1) + 1  # "Tonight", said at nine.
        return [found[0] + timedelta(hours=hours)] if hours <= 3 else []
    return [each for each in found if each > setting.now][:1] if is_today else found


def _minutes(said: Said, setting: Setting, is_today: bool = False) -> Sequence[int]:
    """After midnight."""
    clock, part, due = (
        said.clock,
        said.part,
        setting.due and setting.due.astimezone(setting.now.tzinfo),
    )
    if clock is None:
        return [60 * part if part else 60 * due.hour + due.minute if due else 60 * _USUAL_HOUR]
    early = clock.minutes % _HALF_A_DAY
    if part and part >= 19 and early < 60 * _DAWN - 60 and clock.minutes < 13 * 60:
        return [early + 2 * _HALF_A_DAY]  # The small hours of "tonight" have tomorrow's date.
    if not clock.is_open:
        is_late = part and part >= 15 and clock.minutes < _HALF_A_DAY
        return [clock.minutes + _HALF_A_DAY * bool(is_late)]
    both = [early, early + _HALF_A_DAY]
    if part:
        return [min(both, key=lambda minutes: abs(minutes - 60 * part))]
    if due and (near := [m for m in both if abs(m - 60 * due.hour - due.minute) <= _A_SMALL_MOVE]):
        return near
    if is_today:
        return [minutes for minutes in both if minutes >= 60 * _WAKING] + [early]
    hour = (clock.minutes + 29) // 60
    if _is_literal(said, setting) and clock.minutes // 60 >= _DAWN - 1:
        return [clock.minutes]
    return (
        both[1:]
        if hour < _DAWN or hour >= 12 > 1 + early // 60
        else both
        if hour == _DAWN
        else both[:1]
    )


def _is_literal(said: Said, setting: Setting) -> bool:
    """Outside English, 6:30 is in the morning."""
    return bool(said.clock and said.clock.is_formal and setting.language != "en")


def _next_on_the_clock(said: Said, setting: Setting) -> list[datetime]:
    """For "at 8" with no day."""
    assert said.clock
    now, early = setting.now, said.clock.minutes % _HALF_A_DAY
    midnight = datetime.combine(now.date(), time(), now.tzinfo)
    coming = (midnight + timedelta(minutes=early + n * _HALF_A_DAY) for n in range(4))
    first, second, *_ = (each for each in coming if each > now)
    if first.hour < _DAWN - 1 and first - now > timedelta(hours=_STILL_NIGHT):
        return [second]
    is_past_as_written = _is_literal(said, setting) and first.hour >= 12 + _DAWN
    return [first, second] if is_past_as_written else [first]


def _repeating(said: Said, setting: Setting) -> list[Moment]:
    now, every, zone = setting.now, said.every, str(setting.now.tzinfo)
    if every and not _is_whole_days(every):
        gap = timedelta(every.days, hours=every.hours, minutes=every.minutes)
        starts = _single(replace(said, until=None, times=None), setting) if said.clock else None
        if gap < SHORTEST_GAP or said.weekdays or said.part:
            return []
        firsts = [now.astimezone(UTC) + gap] if starts is None else starts
        repeats = [Repeat("minute", gap // timedelta(minutes=1), each, zone) for each in firsts]
    else:
        repeats = [
            each for m in _minutes(said, setting) if (each := _by_calendar(said, m, setting))
        ]
    return [Moment(each.first, _with_its_end(each, said, setting)) for each in repeats]


def _by_calendar(said: Said, minutes: int, setting: Setting) -> Repeat | None:
    now, every = setting.now, said.every or relativedelta()
    months = 12 * every.years + every.months
    is_monthly = months or (said.date and not every)
    starts = _days(replace(said, weekdays=None), setting) if said.week is None else None
    start = starts[-1] if starts else now.date()
    if said.week == "next":
        start += timedelta(7 - start.weekday())
    first = datetime.combine(start, time(), now.tzinfo) + timedelta(minutes=minutes)
    weekdays = tuple((day + minutes // (2 * _HALF_A_DAY)) % 7 for day in said.weekdays or ())
    zone = str(now.tzinfo)
    if is_monthly:
        if weekdays or not said.date:
            return None  # "The first Monday" is not read, and "monthly" alone names no day.
        repeat = Repeat("month", 1, first, zone, day_of_month=said.date.day)
    elif weekdays and every.days != 1 and every.days % 7:
        return None
    elif weekdays:
        repeat = Repeat("week", 1, first, zone, weekdays)
    elif every.days == 7 and not starts:
        return None
    else:
        repeat = Repeat("day", 1, first, zone)
    steps = {"month": months, "week": every.days // 7, "day": every.days}[repeat.unit]
    coming = repeat.after(now)
    return replace(repeat, first=coming, every=steps or 1) if coming else None


def _with_its_end(repeat: Repeat, said: Said, setting: Setting) -> Repeat:
    """Raises `ValueError` if the end cannot be read."""
    if said.times:
        return replace(repeat, until=repeat.last_of(min(said.times, _MOST_TIMES)))
    if said.until is None:
        is_brief = repeat.unit == "minute"
        return replace(repeat, until=setting.now + WITHIN_A_DAY_LASTS) if is_brief else repeat
    if said.until.length:
        until = setting.now + said.until.length
    else:
        until = datetime.combine(
            max(_days(said.until, setting) or []), time.max, setting.now.tzinfo
        )
    if until < repeat.first:
        raise ValueError("It ends before it begins.")
    return replace(repeat, until=until)
