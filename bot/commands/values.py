"""Reading arguments, and writing times and counts for people."""

import re
from datetime import UTC, datetime, timedelta

from bot.commands.spec import UsageError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = r"(\d{1,7}(?:\.\d+)?) ?(s|m|h|d|w)(?:ec(?:ond)?|in(?:ute)?|(?:ou)?r|ay|eek)?s? ?"
_LONGEST = timedelta(days=3650)


def duration(text: str) -> timedelta:
    if not re.fullmatch(f"(?:{_PART})+", text := text.strip().lower()):
        raise UsageError("That is not a length of time; write it like 30m, 2h or 1d.")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    return timedelta(seconds=min(seconds, _LONGEST.total_seconds()))


def moment(text: str, now: datetime) -> datetime:
    """A length of time ago, or a date and time, in UTC unless it has an offset."""
    try:
        time = datetime.fromisoformat(text.strip().upper())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        if re.fullmatch(f"(?:{_PART})+", ago := text.strip().lower().removesuffix(" ago")):
            return now - duration(ago)
    raise UsageError("That is not a time; write it like 2h, or like 2026-03-02T09:00 in UTC.")


def whole_number(text: str) -> int:
    if not re.fullmatch(r"#?[0-9]{1,9}", text):
        raise UsageError("That is not a whole number.")
    return int(text.lstrip("#"))


def when(time: datetime) -> str:
    return f"{time.day} {time:%b %H:%M} UTC"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
