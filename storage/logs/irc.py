"""IRC logs in Ubuntu's layout: `[HH:MM] <nick> text`.

A message's id is its line number counted from 0, as in the reply links of Kummerfeld et al.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from core.conversation.events import Content, Message, Person, Space
from core.conversation.roster import name_key
from storage.logs.lines import PLATFORM, Line, line_error

UNDATED = datetime(2000, 1, 1, tzinfo=UTC)
"""The day on which a log starts when neither its path nor its lines give one."""

_STAMP = re.compile(
    r"\[(?:(?P<date>\d{4}-\d\d-\d\d)[ T])?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?"
    r"(?: ?(?P<half>[AaPp])[Mm])?\]\s*"
)
_SPEECH = re.compile(r"<[ @+%~&]?(?P<nick>[^>]+)>\s?|\* (?P<actor>\S+)\s?")
_RENAME = re.compile(r"=== (\S+) is now known as (\S+)")
_PATH_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_]?(\d\d)[-/_]?(\d\d)(?!\d)")
_FORMATTING = re.compile(r"\x03(?:\d\d?(?:,\d\d?)?)?|[\x00-\x08\x0b-\x1f]")
_CHANNEL_BOTS = re.compile(
    r"ubot+u\w*|ubot\d\S*|floodbot\w*|lubotu\d*|chanserv|meetingology|queuebot|_?mup_?|kubotu"
    r"|uvirtbot\W?|ubuntulog\w*|classbot|darthrobot|maaz|twobottux|supybot|dpkg",
    re.IGNORECASE,
)


def recognises(line: str) -> bool:
    stamp = _STAMP.match(line)
    return bool(_SPEECH.match(line, stamp.end())) if stamp else line.startswith("=== ")


def read(path: Path, lines: Iterable[Line]) -> Iterator[Message]:
    """Yield speech and actions. Joins, quits and other notices are skipped."""
    space = Space(PLATFORM, "", path.stem if path.stem.startswith("#") else "main")
    clock = _WallClock(_day_in(path))
    ids: dict[str, str] = {}
    for number, line in lines:
        if rename := _RENAME.match(line):
            ids[name_key(rename[2])] = ids.pop(name_key(rename[1]), rename[1])
        stamp = _STAMP.match(line)
        if not stamp:
            if _SPEECH.search(line, 0, 80) and line.startswith("["):
                raise line_error(path, number, "the time is unreadable; write it like [12:30]")
            continue
        if not (speech := _SPEECH.match(line, stamp.end())):
            continue
        try:
            time = clock.read(stamp)
        except ValueError:
            problem = f"{stamp[0].strip()} is not a real time; write it like [12:30]"
            raise line_error(path, number, problem) from None
        nick = (speech["nick"] or speech["actor"]).strip()
        author = Person(
            ids.setdefault(name_key(nick), nick), nick, bool(_CHANNEL_BOTS.fullmatch(nick))
        )
        text = _FORMATTING.sub("", line[speech.end() :]).strip()
        yield Message(space, str(number - 1), time, author, Content(text))


def _day_in(path: Path) -> datetime:
    """The date in the file's name, or else in the folders just above it."""
    for match in reversed(list(_PATH_DATE.finditer("/".join(path.absolute().parts[-4:])))):
        with suppress(ValueError):
            return datetime(int(match[1]), int(match[2]), int(match[3]), tzinfo=UTC)
    return UNDATED


class _WallClock:
    """Turns times of day into instants, counting midnights, and noons on a 12-hour clock."""

    _JITTER = timedelta(hours=1)

    def __init__(self, day: datetime) -> None:
        self._start = day
        self._latest = day
        self._period = timedelta(hours=12)

    def read(self, stamp: re.Match[str]) -> datetime:
        hour, minute, second = int(stamp["hour"]), int(stamp["minute"]), int(stamp["second"] or 0)
        if stamp["half"]:
            hour = hour % 12 + (12 if stamp["half"] in "Pp" else 0)
        if stamp["date"]:
            day = datetime.fromisoformat(stamp["date"])
            return day.replace(hour=hour, minute=minute, second=second, tzinfo=UTC)
        if stamp["half"] or not 1 <= hour <= 12:
            self._period = timedelta(hours=24)
            self._start = self._start.replace(hour=0)
        UNDATED.replace(hour=hour, minute=minute, second=second)  # Raises if out of range.
        offset = timedelta(hours=hour, minutes=minute, seconds=second)
        while self._start + offset < self._latest - self._JITTER:
            self._start += self._period
        self._latest = self._start + offset
        return self._latest
