"""Past times as people write them: "yesterday", "vor zwei Tagen", "since 3".

dateparser finds the days and the lengths of time. The time of day is read here, since dateparser
takes the 3 of "at 3" for a day of the month.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from core.text.language import NAMES, likeliest_language

_LONGEST = 400
_CLOCK = re.compile(
    r"(?P<at>(?:\b(?:at|by|around|um|gegen|à|às|a las?|alle|om|kl\.?|в)|@) ?)?"
    r"(?<![\d.:/-])(?P<hour>\d{1,2})(?:(?P<mark>[:.h時点])(?P<minute>[0-5]\d)?分?)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?| ?(?P<word>uhr|uur|o'?clock)\b)?(?![\d/-]|[a-z]|[.:]\d)",
    re.IGNORECASE,
)
_PARTS_OF_DAY = {
    "morning": 9, "noon": 12, "midday": 12, "lunchtime": 12, "afternoon": 15, "evening": 19,
    "tonight": 20, "night": 21, "früh": 8, "mittag": 12, "nachmittag": 15, "abend": 19, "matin": 9,
    "soir": 19, "tarde": 16, "noche": 21, "noite": 21, "stasera": 20, "vanavond": 20, "утром": 9,
    "вечером": 19, "午前": 9, "午後": 15, "上午": 9, "下午": 15, "晚上": 20,
}  # fmt: skip
_PART_OF_DAY = re.compile(
    rf"(?:\b(?:this|in the|at|ce|esta) )?(?<![a-z])({'|'.join(_PARTS_OF_DAY)})(?![a-z])", re.I
)
_SPELT_OUT = (
    (r"(?:(?<=day)|(?<=week)|(?<=month)|(?<=year)|(?<=night)|(?<=ning)|(?<=end))['’]s\b", ""),
    (r"\b(?:half an hour|einer halben stunde|media hora|une demi-heure)\b", "30 minutes"),
    (r"\ban hour and a half\b", "90 minutes"),
    (r"\ba couple(?: of)?\b", "2"),
    (r"\blast night\b", "yesterday"),
    (r"\b(?:tmrw?|tmw)\b", "tomorrow"),
    (r"\b(last|this|past) wk\b", r"\1 week"),
    (r"\b(?:last|over the|this(?: past)?|at the) weekend\b", "saturday to sunday"),
    (r"\b(in|en|dans|last|past) (\d+) ?h(?:rs?)?(?![a-z])", r"\1 \2 hours "),
    (r"(?<=\d) ?m(?:ins?)?\b", " minutes"),
    (r"(?<=\d)d\b", " days"),
    (r"\bin (\d+) ?s(?:ecs?)?\b", r"in \1 seconds"),
)
_SATURDAY = 5
_WEEKEND = re.compile(
    r"\b(?:(?P<earlier>last|this past)|this|(?:over|at) the) weekend\b(?:['’]s)?", re.I
)
_UNTIL_NOW = re.compile(r"\b(?:last|past) \d", re.IGNORECASE)
_SINCE = re.compile(r"\b(?:since|seit|desde|depuis|sinds|dal?|с|со)\b[^.?!,]{0,16}$|自从?$", re.I)
_ONWARDS = re.compile("以来|以降")
_DAY_OF_THE_MONTH = re.compile(
    r"(?:(?<=since )|(?<=from )|(?<=until )|(?<= to )|(?<= on ))the (\d\d?)(?:st|nd|rd|th)\b",
    re.IGNORECASE,
)
_BARE_ORDINAL = re.compile(r"(?:(?:since|from|until|to|on|the) )*\d\d?(?:st|nd|rd|th)\W*", re.I)
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+\.(?!20\d\d\b)\d+(?:\.\d+)*")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Period(NamedTuple):
    start: datetime
    end: datetime

    def holds(self, moment: datetime) -> bool:
        return self.start <= moment < self.end


class _Found(NamedTuple):
    words: str
    time: datetime
    """With no zone."""
    unit: str
    """As dateparser names it: time, day, week, month or year."""


def past_period(text: str, now: datetime) -> tuple[Period | None, str]:
    """The stretch of the past that the text names, in the zone of `now`, and the other words."""
    if now.weekday() >= _SATURDAY and (weekend := _WEEKEND.search(text := text[:_LONGEST])):
        # dateparser takes today's name for a week ago.
        back = now.weekday() - _SATURDAY + 7 * bool(weekend["earlier"])
        start = datetime.combine(now - timedelta(back), time(), now.tzinfo)
        is_open = bool(_SINCE.search(text[: weekend.start()]))
        return Period(start, now if is_open else start + timedelta(2)), _WEEKEND.sub(" ", text)
    rest, clock, part = _without_time_of_day(text)
    found = list(_dates_in(rest, now))[:2] or list(_days_of_the_month(rest, now))
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if not found:
        is_since = clock and (start := max(_on(midnight, c) for c in _past(clock, now))) < now
        return (
            (Period(start if is_since else midnight, now), rest)
            if is_since or part
            else (None, text)
        )
    if found[0].time.replace(tzinfo=now.tzinfo) > now + timedelta(seconds=1):
        return None, text  # "Who drives tomorrow?" is about the day, not from it.
    is_open = bool(_SINCE.search(rest.partition(found[0].words)[0]) or _ONWARDS.search(rest))
    periods = [_period_of(each, text, clock, now) for each in found]
    for each in found:
        rest = rest.replace(each.words, " ", 1)
    start, end = min(period.start for period in periods), max(period.end for period in periods)
    return Period(start, max(end, now) if is_open and len(found) == 1 else end), rest


def _period_of(found: _Found, text: str, clock: list[time], now: datetime) -> Period:
    start = found.time.replace(tzinfo=now.tzinfo)
    day = datetime.combine(start, time(), now.tzinfo)
    match "time" if _UNTIL_NOW.search(text) and found.words[0].isdigit() else found.unit:
        case "time":
            return Period(start, now)
        case "week":
            start = day - timedelta(day.weekday())
            return Period(start, start + timedelta(7))
        case "month" | "year":
            start = day.replace(day=1, month=1 if found.unit == "year" else day.month)
            after = start + timedelta(366 if found.unit == "year" else 31)
            return Period(start, after.replace(day=1))
    return Period(_on(day, clock[0]) if clock else day, day + timedelta(1))


def _past(clock: list[time], now: datetime) -> list[time]:
    """In the evening, "since 7" means 19:00."""
    return [each for each in clock if each < now.time()] or clock


def _days_of_the_month(text: str, now: datetime) -> Iterator[_Found]:
    """The 8th is the latest one. Unless it follows a word like "since", it may count anything."""
    for day in _DAY_OF_THE_MONTH.finditer(text):
        days = (now.replace(tzinfo=None) - timedelta(back) for back in range(62))
        if meant := next((each for each in days if each.day == int(day[1])), None):
            yield _Found(day[0], meant, "day")


def _on(day: datetime, clock: time) -> datetime:
    return datetime.combine(day, clock, day.tzinfo)


def _without_time_of_day(text: str) -> tuple[str, list[time], int | None]:
    """The other words, each time that a clock in them may mean, and the hour of "tonight"."""
    text, times, hour_of_part = text[:_LONGEST], [], None
    for short, long in _SPELT_OUT:
        text = re.sub(short, long, text, flags=re.IGNORECASE)
    if part := _PART_OF_DAY.search(text):
        text, hour_of_part = text.replace(part[0], " ", 1), _PARTS_OF_DAY.get(part[1].lower())
    for clock in _CLOCK.finditer(text):
        hour, minute, half = int(clock["hour"]), int(clock["minute"] or 0), clock["half"]
        has_mark = clock["mark"] in ("時", "点") or (clock["mark"] == ":" and clock["minute"])
        if hour < 24 and (clock["at"] or half or clock["word"] or has_mark):
            if half:
                hours = [hour % 12 + 12 * (half.lower() == "p")]
            else:
                is_open = 0 < hour < 12 and not clock["hour"].startswith("0")
                hours = [hour, hour + 12] if is_open else [hour]
            text, times = text.replace(clock[0], "\n", 1), [time(each, minute) for each in hours]
            break
    return text, times, hour_of_part


def _dates_in(text: str, now: datetime) -> Iterator[_Found]:
    from dateparser.date import DateDataParser  # It takes a second to import.
    from dateparser.search import search_dates

    base = now.replace(tzinfo=None)
    settings: Any = {"RELATIVE_BASE": base, "PREFER_DATES_FROM": "past"}
    guessed = likeliest_language(text)
    for language in dict.fromkeys(("en", guessed if guessed in NAMES else "en")):
        parser = DateDataParser([language], settings=settings | {"RETURN_TIME_AS_PERIOD": True})
        with suppress(ValueError, OverflowError):
            for words, _ in search_dates(_VERSION.sub("x", text), [language], settings) or ():
                found = parser.get_date_data(words)
                if found.date_obj and _is_meant(
                    words, moment := found.date_obj.replace(tzinfo=None), base
                ):
                    yield _Found(words, moment, found.period or "day")


def _is_meant(words: str, moment: datetime, base: datetime) -> bool:
    """Many a short word is also short for a day or a month, and many a number could be a date."""
    letters = re.findall(r"[^\W\d_]+", words)
    if _BARE_ORDINAL.fullmatch(words):  # dateparser takes "the 2nd" for February.
        return False
    if not letters:
        return bool(_ISO_DAY.search(words))
    is_relative_day = moment.time() == base.time() and words.lower() != "now"
    has_number = bool(re.search(r"\d", words))
    return is_relative_day or not words.isascii() or max(map(len, letters)) > 3 - has_number
