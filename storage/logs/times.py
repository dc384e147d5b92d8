"""Times as exporters, people and spreadsheets spell them. Without a zone, a time is in UTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum

from dateutil import parser, tz

from storage.logs.errors import BadRowError

_YEARS = range(1970, 9000)
_NUMBER = re.compile(r"[0-9]{1,19}(?:[.,][0-9]{1,12})?")
_DIGITS_ALONE = re.compile(r"\d{8}(?:\d{6})?|20\d{10}")
"""20260302, or 20260302091504."""
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d\d){1,2}(?![\d:])")
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_ZONE_NAME_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)|(?<=[+-]\d{4}) \([\w ]+\)$")
_DOTTED_TIME = re.compile(r"(?<=\d[ T])\d\d?(?:\.\d\d){1,2}(?![\d:])")
_ALL_IN_PAIRS = re.compile(r"\d\d-\d\d-\d\d\b")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = (32_000, 80_000)
_DEFAULTS = [datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC)]


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Times:
    """Reads one file's times. A date such as 01/02/2026 is settled by the file's other dates."""

    def __init__(self, order: DateOrder | None, all_times: Callable[[], Iterable[str]]) -> None:
        self._order, self._is_given = order, order is not None
        self._all_times = all_times

    def read(self, text: str, field: str) -> datetime:
        with suppress(ValueError, ArithmeticError):
            time = self._parse(text.strip())
            if time.year in _YEARS:
                return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        raise BadRowError(f'"{field}" is {text[:40]!r}; write it like 2026-03-02T09:15:04Z')

    def _parse(self, text: str) -> datetime:
        if _NUMBER.fullmatch(text) and not _DIGITS_ALONE.fullmatch(text):
            return _counted(float(text.replace(",", ".")))
        text = _DOTTED_TIME.sub(lambda time: time[0].replace(".", ":"), text)
        if _ALL_IN_PAIRS.match(text) and not self._is_given:
            raise BadRowError(
                f"{text[:8]} may start with its year; write years in full, or give --dates"
            )
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper())
        if len(text) > 80:
            raise ValueError
        # dateutil would read GMT+2 as POSIX does, two hours behind.
        text, day_first = _ZONE_NAME_BEFORE_OFFSET.sub("", text), self._is_day_first(text)
        one, other = (
            parser.parse(text, default=d, dayfirst=day_first, tzinfos=_zone) for d in _DEFAULTS
        )
        if one != other:  # Part of the date is missing.
            raise ValueError
        return one

    def _is_day_first(self, text: str) -> bool:
        date = _DAY_AND_MONTH.search(text)
        if not date or _YEAR_FIRST.match(text) or int(date[1]) == int(date[3]):
            return False
        own = _order_shown_by(text)
        self._order = (
            self._order or own or next(filter(None, map(_order_shown_by, self._all_times())), None)
        )
        if self._order is None:
            raise BadRowError(
                f"{date[0]} could be day first or month first, and no other date settles it; "
                "give --dates day-first or --dates month-first"
            )
        if own and own is not self._order and date[2] != ".":
            raise BadRowError(f"{date[0]} is not {self._order}, as the others are; write all alike")
        return self._order is DateOrder.DAY_FIRST


def _order_shown_by(text: str) -> DateOrder | None:
    if not (date := _DAY_AND_MONTH.search(text)):
        return None
    if int(date[3]) > 12:
        return DateOrder.MONTH_FIRST
    return DateOrder.DAY_FIRST if int(date[1]) > 12 or date[2] == "." else None


def _counted(number: float) -> datetime:
    """A spreadsheet's days, or Unix time in seconds or any thousandth of them."""
    if _SPREADSHEET_DAYS[0] < number < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    if number < 1e8:
        raise ValueError
    while number >= 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name and offset is None:
        raise BadRowError(f"the zone {name} means several things; write an offset, like +01:00")
    return tz.tzoffset(None, offset or 0)
