"""The grammar of a time: which runs of tokens mean a day, an hour, a length or a repeat.

The patterns here are over the letters of `time_tokens.LETTERS`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from core.reminders.time_tokens import Token

WORKDAYS, WEEKEND = (0, 1, 2, 3, 4), (5, 6)
LAST_DAY = 31
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_LENGTH = r"(?:[nk](?:&h)?[uH]|[uH]|T)(?:&?[hq]|[&,]?n[uH]|(?<=H)n(?![a-zA-Z]))*u?"


class Clock(NamedTuple):
    minutes: int
    """After midnight, as it is written. It may pass 24 hours."""
    is_open: bool
    """Whether it may mean twelve hours later."""
    is_formal: bool = False
    """It is written as timetables are, such as 6:30 or 6h."""


class Date(NamedTuple):
    day: int
    month: int | None = None
    year: int | None = None
    may_be_swapped: bool = False
    """It is written in figures, and 3/4 is in March to some people."""


@dataclass(frozen=True)
class Said:
    """What some words say of a time. None is for what they leave unsaid."""

    length: relativedelta | None = None
    earlier: relativedelta | None = None
    day: int | None = None
    """So many after today."""
    date: Date | None = None
    weekdays: tuple[int, ...] | None = None
    week: str | None = None
    """"this", "next", or "either" for the "next" of "next Friday"."""
    months_on: int | None = None
    clock: Clock | None = None
    part: int | None = None
    zone: str | None = None
    repeats: bool | None = None
    every: relativedelta | None = None
    until: "Said | None" = None
    times: int | None = None

    @property
    def given(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def has_day(self) -> bool:
        return bool({"day", "date", "weekdays", "week", "length", "repeats"} & set(self.given))

    def joined(self, other: "Said") -> "Said | None":
        """None if the two are of different times."""
        own, more = self.given, other.given
        names = {*own, *more}
        if any(own[name] != more[name] for name in own.keys() & more.keys()):
            return None
        is_doubled = "day" in names and names & {"date", "length"}
        is_doubled = is_doubled or ("length" in names and names & {"date", "weekdays"})
        return None if is_doubled else replace(self, **more)


@dataclass(frozen=True)
class Piece:
    said: Said
    start: int
    end: int
    """These two are places among the tokens."""
    is_weak: bool = False
    """Alone it is more often something else, as "2", "the evening" and "10 minutes" are."""


Run = Sequence[Token]


def pieces_in(tokens: Run, language: str) -> list[Piece]:
    """In order."""
    kinds, found = "".join(token.kind for token in tokens), list[Piece]()
    for pattern, read, is_weak in _GRAMMAR:
        for match in re.finditer(pattern, kinds):
            if (said := read(tokens[match.start() : match.end()], language)) is not None:
                found.append(Piece(said, *match.span(), is_weak))
                kinds = kinds[: match.start()] + "#" * len(match[0]) + kinds[match.end() :]
    return _with_ends(sorted(found, key=lambda piece: piece.start), kinds)


def _with_ends(pieces: list[Piece], kinds: str) -> list[Piece]:
    """After a repeat, "until Friday" and "for two weeks" say when it stops."""
    if not any(piece.said.repeats for piece in pieces):
        return pieces
    for place, piece in enumerate(pieces):
        lead = re.search(r"U[_t@>]*$" if not piece.is_weak else "F$", kinds[: piece.start])
        if lead and piece.said.has_day and not piece.said.repeats:
            pieces[place] = Piece(Said(until=piece.said), lead.start(), piece.end)
    return pieces


def _of(run: Run, kinds: str) -> list[str]:
    return [token.value for token in run if token.kind in kinds]


def _number(value: str) -> float:
    return float(value.replace(",", "."))


def _length_of(run: Run) -> relativedelta | None:
    total, count, unit = relativedelta(), None, "minute"

    def more(number: float, name: str) -> relativedelta:
        if name in _SECONDS:
            return relativedelta(seconds=round(number * _SECONDS[name]))
        return relativedelta(months=round(number * (12 if name == "year" else 1)))

    for place, token in enumerate(run):
        if token.kind == "T":
            if not (parts := re.fullmatch(r"(\d+)[hu:](\d\d)", token.value)):
                return None
            total += relativedelta(hours=int(parts[1]), minutes=int(parts[2]))
        elif token.kind in "nk":
            count = _number(token.value or "1")
        elif token.kind in "hq" and count is not None:
            count += 0.5
        elif token.kind in "hq":
            total += more(0.5 if token.kind == "h" else 0.25, unit)
        elif token.kind in "uH" and (count is not None or not _of(run[:place], "uHT")):
            unit = token.value or "hour"
            total, count = total + more(1 if count is None else count, unit), None
    return (total + more(count, "minute") if count else total) or None


def _length(run: Run, language: str) -> Said | None:
    return Said(length=length) if (length := _length_of(run)) else None


def _length_backwards(run: Run, language: str) -> Said | None:
    """Russian says "minutes in 40" for about 40 minutes."""
    return _length(run[::-1], language) if language == "ru" else None


def _bare_minutes(run: Run, language: str) -> Said | None:
    return _length(run, language) if 5 <= _number(run[-1].value) <= 90 else None


def _earlier(run: Run, language: str) -> Said | None:
    return Said(earlier=length) if (length := _length_of(run)) else None


def _every(run: Run, language: str) -> Said | None:
    length = _length_of(run)
    return Said(repeats=True, every=length * (2 if _of(run, "2") else 1)) if length else None


def _on_days(run: Run, language: str) -> Said:
    days = {*map(int, _of(run, "w")), *(WORKDAYS * len(_of(run, "B")))}
    days |= set(WEEKEND * len(_of(run, "K")))
    every = relativedelta(weeks=2) if _of(run, "2") else None
    return Said(repeats=True, every=every, weekdays=tuple(sorted(days)))


def _weekday(run: Run, language: str) -> Said:
    days = tuple(map(int, _of(run, "w"))) or WEEKEND[:1]
    week = "next" if _of(run, "A") else "either" if _of(run, "N") else None
    return Said(weekdays=days, week=week or ("this" if _of(run, "S") else None))


def _next_unit(run: Run, language: str) -> Said | None:
    is_next, unit = bool(_of(run, "N")), _of(run, "u")[0]
    if _of(run, "z"):
        ends = {
            "month": Said(date=Date(LAST_DAY), months_on=1 if is_next else None),
            "week": Said(weekdays=(4,), week="next" if is_next else "this"),
        }
        return ends.get(unit)
    week = Said(week="next" if is_next else "this")
    return {"week": week, "month": Said(months_on=int(is_next))}.get(unit)


def _date_in_figures(run: Run, language: str) -> Said:
    numbers = [int(part) for part in re.findall(r"\d+", _of(run, "D")[0])]
    if numbers[0] > 999:
        return Said(date=Date(numbers[2], numbers[1], numbers[0]))
    day, month, *year = numbers
    if month > 12 or (language in ("zh", "ja") and day <= 12):
        day, month = month, day
    is_open = language == "en" and day <= 12 and day != month and "." not in _of(run, "D")[0]
    return Said(date=Date(day, month, year[0] % 2000 + 2000 if year else None, is_open))


def _date(run: Run, language: str) -> Said | None:
    numbers = [int(_number(value)) for value in _of(run, "n")]
    years = [number for number in numbers if 2000 <= number < 2100]
    numbers = [number for number in numbers if number not in years]
    month = numbers.pop(0) if _of(run, "c") else next(map(int, _of(run, "M")), None)
    day = LAST_DAY if _of(run, "z") else numbers[0] if len(numbers) == 1 else 0
    return Said(date=Date(day, month, next(iter(years), None))) if 0 < day <= LAST_DAY else None


def _day_number(run: Run, language: str) -> Said | None:
    """In English, "the 3" needs its "rd"."""
    return None if language in ("en", "nl") else _date(run, language)


def _clock_of(hour: Token, run: Run, more_minutes: int = 0) -> Said | None:
    written = re.fullmatch(r"(\d\d?)\D?(\d\d)?\.?", hour.value)
    if not written or int(written[1]) > 29 or int(written[2] or 0) > 59:
        return None
    number, minutes = int(written[1]), int(written[2] or 0) + more_minutes
    if half_day := _of(run, "a"):
        number = number if number > 12 else number % 12 + 12 * (half_day[0] == "pm")
        return Said(clock=Clock(60 * number + minutes, is_open=False))
    is_named = hour.kind == "T" and not written[2]
    is_open = 0 < number <= 12 and not (hour.value.startswith("0") or is_named)
    is_formal = bool(written[2] or _of(run, "H"))
    return Said(clock=Clock(60 * number + minutes, is_open, is_formal))


def _minutes_in(run: Run) -> int:
    """Those of "half", "a quarter" or a number."""
    values = ({"h": 30, "q": 15}.get(t.kind) or _number(t.value) for t in run if t.kind in "hqn")
    return int(next(values, 0))


def _clock(run: Run, language: str) -> Said | None:
    """The hour comes first."""
    place = next(n for n, token in enumerate(run) if token.kind in "nTk")
    hour, rest = replace(run[place], value=run[place].value or "1"), run[place + 1 :]
    minutes = _minutes_in(rest)
    is_a_count = _of(rest, "n") and minutes % 5 and not _of(rest, "ua")
    if is_a_count or minutes > 59 or _of(rest, "u") not in ([], ["minute"] * (language != "de")):
        return None
    return _clock_of(hour, run, -minutes if _of(rest, "m") else minutes)


def _clock_backwards(run: Run, language: str) -> Said | None:
    """The hour comes last: "ten past four", and "halb vier" for half past three."""
    place = max(n for n, token in enumerate(run) if token.kind in "nT")
    lead = [token for token in run[:place] if token.kind != "@"]
    if (_of(lead, "i") and language != "nl") or (_of(lead, ">") and language != "en"):
        return None
    if _of(lead, "u") not in ([], ["minute"]):
        return None
    is_half_to = lead[-1].kind == "h"
    minutes = _minutes_in(lead[:-1] if is_half_to else lead) * (-1 if _of(lead, "m>") else 1)
    if _of(lead, ">") and minutes not in (-5, -10, -20, -25):
        return None
    return _clock_of(run[place], run, minutes - 30 * is_half_to) if abs(minutes) <= 30 else None


def _one_o_clock(run: Run, language: str) -> Said | None:
    return Said(clock=Clock(60, is_open=True)) if language == "ru" else None


def _part(run: Run, language: str) -> Said:
    return Said(part=int(_of(run, "P")[0]), day=0 if _of(run, "S") else None)


_Reader = Callable[[Run, str], Said | None]
_DAYS = r"[wBK](?:[&,]+[E_@t]*[wBK])*"
_GRAMMAR: Sequence[tuple[str, _Reader, bool]] = (
    (rf"E+2?{_DAYS}", _on_days, False),
    (rf"E2?{_LENGTH}|{_LENGTH}C", _every, False),
    (r"E(?=[_t]*(?:P|nO|z)|t)", lambda run, language: Said(repeats=True), False),
    (r"F?nX", lambda run, language: Said(times=int(_number(_of(run, "n")[0]))), True),
    (r"(?<!n)[uH]in(?![uH])", _length_backwards, False),
    (
        r"@(?:nu?[pm>i]h?|[hq][pm])[nT][oH]?a?|[hq][pm][nT][oH]?a?|nu?[pm]h?no?a?",
        _clock_backwards,
        False,
    ),
    (rf"i_*{_LENGTH}l?|{_LENGTH}l(?![w@])", _length, False),
    (rf"(?<![@nT]){_LENGTH}(?<!T)[bm](?!q)|v{_LENGTH}", _earlier, False),
    (r"@?(?:(?<![noHT])m[qn]u?n|(?<![&noHu])hnO?)[oH]?a?", _clock_backwards, False),
    (r"t?D", _date_in_figures, False),
    (
        r"(?:nu)?nc(?:_?nO?|z)|t?(?:nO?|z)[_>t]*M(?:[_>,]?n(?![aoH]))??(?=[^n]|n[aoH]|$)",
        _date,
        False,
    ),
    (
        r"t?nO?[_>t]*M|Mt?n(?![aoH])O?(?:,?n(?![aoH]))??(?=[^n]|n[aoH]|$)|Mt?n(?![aoH])O?",
        _date,
        False,
    ),
    (r"t?z[_>t]*[SN]?uN?|[SN]uz?|uN", _next_unit, False),
    (r"t?(?:[NSA]_?)?(?:K|w(?:[&]_?w)*)N?", _weekday, False),
    (r"t?nO(?:[_>]t?u)?", _date, False),
    (r"d", lambda run, language: Said(day=int(run[0].value)), False),
    (r"(?:@[nTk]|[nk](?=[oa])|T)[oH]?(?:&?[hq]|m[qn]u?|&?n(?![aoH])u?|n(?=a))o?a?", _clock, False),
    (r"@[nT](?!u)[oH]?a?|[nT][oH]?a|[nT]o|TH?|@kH", _clock, False),
    (r"@H(?=P|[^n]|$)", _one_o_clock, False),
    (r"tn(?![uH])", _day_number, False),
    (r"SP", _part, False),
    (r"P", _part, True),
    (r"Z", lambda run, language: Said(zone=run[0].value), True),
    (r"in(?=[>%<,]|$)", _bare_minutes, False),
    (r"nH(?:&[hq])?", _clock, True),
    (rf"(?=[nk]){_LENGTH}", _length, True),
    (r"n(?:&[hq])?", _clock, True),
    (r"n", lambda run, language: Said(), True),
)
"""In the order in which they are looked for, each with whether it is weak."""
