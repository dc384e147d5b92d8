"""When a reminder is for. If the words could be read two ways, or only in part, there is no time.

Pieces that stand together make a phrase, such as "on Friday at 3". A request may hold several, as
"in 10 minutes about the 3pm meeting" does, and then only one of them says when.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil.relativedelta import relativedelta

from core.reminders.time_words import (
    LANGUAGES,
    SECONDS,
    WEEKDAYS,
    ZONES,
    Found,
    Piece,
    Vocabulary,
    in_figures,
    month_of,
    vocabulary_of,
)
from core.text.language import likeliest_among

_HOURS_OF_A_SMALL_MOVE = 3
_LONGEST = 400
_BETWEEN_PIECES = re.compile(
    r"(?:[\s,(]|\b(?:on|the|this|in|at|by|of|am|um|de|do|da|las?|el|le|du|à|a|na|no|в|во|op)\b|[のに])*"
)
_WORDS_OF_A_REQUEST = 5
"""A phrase within so many words of the start follows "remind me", or the like."""
_USUAL_HOUR, _WAKING_HOURS = 9, range(7, 24)
_DAYS = (Piece.DATE, Piece.DAY, Piece.WEEKDAY, Piece.NEXT_WEEK)


class UnclearTimeError(Exception):
    pass


class RepeatsError(UnclearTimeError):
    """It asks for more than one time."""


def future_moment(text: str, now: datetime) -> datetime:
    """In the zone of `now`. A day alone means nine o'clock. Raises `UnclearTimeError`."""
    return _read(text, now).moment()


def moved_moment(text: str, due: datetime, now: datetime) -> datetime:
    """Where the text moves a reminder to. What it leaves unsaid, the day or the time, stays."""
    moment = _read(text, now, due).moment()
    if moment == due:
        raise UnclearTimeError
    return moment


def _read(text: str, now: datetime, due: datetime | None = None) -> "_Time":
    """A short text's language is hard to tell, so the one that reads most of it is taken."""
    readings, text = [], text[:_LONGEST]
    for place, language in enumerate(dict.fromkeys(("en", *likeliest_among(text, LANGUAGES)[:2]))):
        vocabulary, figures = vocabulary_of(language), in_figures(text, language)
        phrases = _phrases(vocabulary.pieces_in(figures), figures, is_a_move=bool(due))
        readings.append((sum(map(len, phrases)), -place, phrases, figures, vocabulary))
    *_, phrases, figures, vocabulary = max(readings, key=lambda reading: reading[:2])
    read = _Time(vocabulary, now, due)
    try:
        for found in _meant(phrases, figures, is_a_move=bool(due)):
            read.take(found)
    except (ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
        raise UnclearTimeError from None
    return read


def _phrases(pieces: Sequence[Found], text: str, is_a_move: bool) -> list[list[Found]]:
    phrases: list[list[Found]] = []
    for found in pieces:
        if phrases and _BETWEEN_PIECES.fullmatch(
            text, phrases[-1][-1].match.end(), found.match.start()
        ):
            phrases[-1].append(found)
        else:
            phrases.append([found])
    return [phrase for phrase in phrases if _is_a_time(phrase, text, is_a_move)]


def _is_a_time(phrase: Sequence[Found], text: str, is_a_move: bool) -> bool:
    """Alone, "2" is a count, "sat" a verb, and "the evening" may be part of the subject."""
    if all(each.piece in (Piece.ZONE, Piece.UNREAD) for each in phrase):
        return False
    if len(phrase) > 1:
        return True
    piece, match = phrase[0].piece, phrase[0].match
    if piece is Piece.CLOCK:
        is_last = not re.search(r"\w{8}|\w \w+ \w", text[match.end() :])
        return _is_marked(match) or (is_a_move and is_last)
    if piece is Piece.WEEKDAY and len(match["name"]) <= 3 and match["name"].isascii():
        return bool(match["next"] or re.search(r"\b(?:on|this|me|to) $", text[: match.start()]))
    return True


def _meant(phrases: Sequence[list[Found]], text: str, is_a_move: bool) -> list[Found]:
    """The phrase that says when to remind. The others belong to the subject."""
    if any(found.piece is Piece.REPEAT for phrase in phrases[:1] for found in phrase):
        raise RepeatsError
    phrases = [phrase for phrase in phrases if phrase[0].piece is not Piece.REPEAT]
    if earlier := [each for each in phrases if [f.piece for f in each] == [Piece.EARLIER]]:
        # "My call is at 4, so ping me 10 minutes before."
        phrases = [[*phrases[0], *phrases[1]]] if (len(earlier), len(phrases)) == (1, 2) else []
    if not phrases:
        raise UnclearTimeError
    first, last = phrases[0], phrases[-1]
    if first is last:
        return first
    ends_it = not re.search(r"\w{7}|\w \w", text[last[-1].match.end() :])
    if is_a_move and ends_it:  # "Move the 3pm one to 4."
        return last
    starts_it = len(text[: first[0].match.start()].split()) <= _WORDS_OF_A_REQUEST
    has_day, has_hour = (_has(first, *_DAYS), _has(first, Piece.CLOCK, Piece.PART_OF_DAY))
    if starts_it and (_has(first, Piece.LENGTH) or (has_day and has_hour)):
        return first
    if starts_it and has_day:  # "Tomorrow, to ring mum at 5" has one time, in two places.
        is_its_hour = (
            last[0].piece is Piece.CLOCK and last[0].match["at"] and not _has(last, *_DAYS)
        )
        return [*first, *last] if is_its_hour else first
    if starts_it and not _has(last, *_DAYS) and _is_introduced(first):
        return first
    if ends_it and not _is_introduced(first) and not has_day:
        return last
    raise UnclearTimeError


def _has(phrase: Sequence[Found], *pieces: Piece) -> bool:
    return any(found.piece in pieces for found in phrase)


def _is_introduced(phrase: Sequence[Found]) -> bool:
    """As "at 3pm" is, and the "3pm" of "the 3pm meeting" is not."""
    return any(found.piece is not Piece.CLOCK or found.match["at"] for found in phrase)


def _is_marked(clock: re.Match[str]) -> bool:
    has_mark = clock["mark"] in ("時", "点") or (clock["mark"] in (":", "h") and clock["minute"])
    return bool(clock["at"] or clock["half"] or has_mark or clock["word"] in ("uhr", "o'clock"))


@dataclass
class _Time:
    """What has been read so far."""

    vocabulary: Vocabulary
    now: datetime
    due: datetime | None
    """That of the reminder which is being moved."""
    days: list[date] = field(default_factory=list)
    weekday: int | None = None
    is_next_week: bool = False
    clocks: list[time] = field(default_factory=list)
    """Each time of day that it may mean."""
    part: int | None = None
    length: relativedelta | None = None
    earlier: relativedelta = field(default_factory=relativedelta)
    zone: tzinfo | None = None

    def take(self, found: Found) -> None:
        match, meanings, today = found.match, self.vocabulary.meanings, self.now.date()
        match found.piece:
            case Piece.LENGTH:
                self.length = self._length(match[0])
            case Piece.EARLIER:
                self.earlier = self._length(match[0])
            case Piece.DATE:
                self.days.append(_date(match, self.vocabulary, today))
            case Piece.DAY:
                self.days.append(today + timedelta(int(re.sub(r"\D", "", meanings[match[0]]))))
            case Piece.WEEKDAY if self.weekday is None:
                self.weekday = WEEKDAYS.index(meanings[match["name"]])
                # On a Monday, "next Friday" is this week's to some, and next week's to others.
                is_open = match["next"] and self.weekday > today.weekday()
                self.is_next_week |= (
                    bool(match["next"])
                    and not match["next"].isascii()
                    and match["next"][0] in "来下"
                )
                if is_open and not self.is_next_week:
                    raise UnclearTimeError
            case Piece.NEXT_WEEK:
                self.is_next_week = True
            case Piece.PART_OF_DAY:
                self.part = int((match.lastgroup or "").removeprefix("at"))
            case Piece.CLOCK if not self.clocks:
                self.clocks = _clocks(match)
            case Piece.ZONE:
                self.zone = _zone(match)
            case Piece.CLOCK if not _is_marked(match):
                pass
            case _:
                raise UnclearTimeError

    def moment(self) -> datetime:
        try:
            moment = (self._moment().astimezone(UTC) - self.earlier).astimezone(self.now.tzinfo)
        except (ValueError, OverflowError):
            raise UnclearTimeError from None
        if moment <= self.now:
            raise UnclearTimeError
        return moment

    def _moment(self) -> datetime:
        now = self.now.astimezone(self.zone or self.now.tzinfo)
        if self.length and not (self.clocks or self.part or self.days):
            if self.length.days or self.length.months:
                return now + self.length
            return now.astimezone(UTC) + self.length  # A change of the clocks does not alter it.
        days, times = self._days(now), self._times()
        # Midnight, and the small hours of "tonight", are on the next day's date.
        is_night = (self.part or 0) >= 20
        moments = (
            datetime.combine(day + timedelta(is_night and each.hour < 6), each, now.tzinfo)
            for day in days
            for each in times
        )
        return min(moment for moment in moments if moment > now)

    def _days(self, now: datetime) -> list[date]:
        today, days = now.date(), set(self.days)
        if self.length:
            days.add((now + self.length).date())
        if self.is_next_week:
            days.add(today + timedelta(7 - today.weekday() + (self.weekday or 0)))
        if len(days) > 1 or any(self.weekday not in (None, day.weekday()) for day in days):
            raise UnclearTimeError
        if days:
            return list(days)
        if self.weekday is not None:
            return [today + timedelta((self.weekday - today.weekday() - 1) % 7 + 1)]
        return [self.due.date()] if self.due else [today, today + timedelta(1)]

    def _times(self) -> list[time]:
        if not self.clocks:
            usual = self.due.time() if self.due else time(_USUAL_HOUR)
            return [time(self.part % 24) if self.part else usual]
        near = self.part or (self.due and self.due.hour)
        if near and len(self.clocks) > 1:
            gaps = {c: min((c.hour - near) % 24, (near - c.hour) % 24) for c in self.clocks}
            # A reminder that moves by many hours says nothing of which half of the day is meant.
            if self.part or min(gaps.values()) <= _HOURS_OF_A_SMALL_MOVE:
                return [min(gaps, key=gaps.__getitem__)]
        return [each for each in self.clocks if each.hour in _WAKING_HOURS] or self.clocks

    def _length(self, text: str) -> relativedelta:
        total = relativedelta()
        for number, unit in self.vocabulary.lengths_in(text):
            if unit == "month":
                total += relativedelta(months=number)  # type: ignore[arg-type]
            else:
                total += relativedelta(seconds=round(number * SECONDS[unit]))
        return total


def _clocks(clock: re.Match[str]) -> list[time]:
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if clock["half"]:
        return [time(hour % 12 + 12 * (clock["half"] == "p"), minute)]
    is_open = 0 < hour <= 12 and not clock["hour"].startswith("0")
    return [time(each % 24, minute) for each in ([hour, hour + 12] if is_open else [hour])]


def _date(match: re.Match[str], vocabulary: Vocabulary, today: date) -> date:
    if match["iso"]:
        return date.fromisoformat(match["iso"])
    if match["alone"]:
        day = int(match["alone"])
        month = today + relativedelta(months=day < today.day)
        return month.replace(day=day)
    if name := match["month"] or match["month_first"]:
        day, month_number = (
            int(match["day"] or match["day_after"]),
            month_of(vocabulary.meanings[name]),
        )
    elif match["cjk_month"]:
        day, month_number = int(match["cjk_day"]), int(match["cjk_month"])
    else:
        day, month_number = int(match["first"]), int(match["second"])
        if not match["dot"] and day != month_number and max(day, month_number) <= 12:
            raise UnclearTimeError  # 3/4 is in March to some people, and in April to others.
        if month_number > 12:
            day, month_number = month_number, day
    if year := match["year"] or match["in_year"] or match["of_year"]:
        return date(int(year), month_number, day)
    found = date(today.year, month_number, day)
    return found if found >= today else found.replace(year=today.year + 1)


def _zone(match: re.Match[str]) -> tzinfo:
    if match["offset"]:
        return timezone(timedelta(hours=int(match["offset"])))
    named = (
        name
        for name, short in ZONES.items()
        if (match["zone"] or "").upper() in short.upper().split()
    )
    return ZoneInfo(match["place"] or next(named))
