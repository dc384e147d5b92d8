"""Reading quiet hours as people write them: "22:00-08:00 Europe/Berlin"."""

import re
from datetime import time
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from core.policy.rules import QuietHours

_TIME = r"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?"
_SPAN = re.compile(rf"{_TIME} *(?:-|–|to) *{_TIME}(?: +(\S+))?")


def parse_quiet_hours(value: object) -> QuietHours | None:
    """An empty value means none, which lets one channel lift the server's. Raises ValueError."""
    if value is None or isinstance(value, QuietHours):
        return value
    if not str(value).strip():
        return None
    span = _SPAN.fullmatch(str(value).strip())
    if not span:
        raise ValueError('write it like "22:00-08:00 Europe/Berlin", on a 24-hour clock')
    start, end = (time(int(span[n]) % 24, int(span[n + 1] or 0)) for n in (1, 3))
    if start == end:
        raise ValueError("it starts when it ends; for quiet all day, set unprompted_per_hour = 0")
    try:
        return QuietHours(start, end, ZoneInfo(span[5] or "UTC"))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{span[5]} is not a time zone; use one like Europe/Berlin") from None
