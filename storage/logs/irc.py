"""IRC logs, as Ubuntu's archive, irssi, WeeChat and ZNC write them.

A message's id is its place among the lines that are not blank, counted from 0, as in the reply
links of Kummerfeld et al.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from dateutil import parser

from core.conversation.events import Content, Message, Person, Space, id_behind
from core.conversation.roster import name_key
from storage.logs.errors import line_error
from storage.logs.lines import PLATFORM, read_lines
from storage.logs.sources import Source

UNDATED = datetime(2000, 1, 1, tzinfo=UTC)
"""The day on which a log starts when neither its path nor its lines give one."""

_STAMP = re.compile(
    r"\[?(?:(?P<date>\d{4}[-/.]\d\d[-/.]\d\d)[ T])?(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?(?: ?(?P<half>[AaPp])\.?[Mm]\.?)?"
    r"(?P<zone> ?(?:Z|UTC)|[+-]\d\d:?\d\d)?(?:\]|(?=\s))"
)
_SPEECH = re.compile(
    r"\t *[@+%~&]?(?P<column>[^\s<>*=-]\S*)\t"  # WeeChat's.
    r"|\s*(?:<[ @+%~&]?(?P<nick>[^>\t]+)>|\*[ \t](?P<actor>\S+))\s?"
)
_NOTICE = re.compile(r"\s*(?:===|\*\*\*|-!-|-->|<--|--|\* (?:Joins|Parts|Quits):)\s")
_BARE_NOTICE = re.compile(
    r"=== \S+ .{0,200}?\b(?:has (?:joined|left|quit)|is now known as|changed the topic)\b"
)
_BRIDGED = re.compile(
    r"(?:\[[\w -]{1,20}\] ?)?(?:<@?(?P<name>[^<>]{1,40})>|\[(?P<other>[^\[\]]{1,40})\]:?) (?=\S)"
)
_BRIDGE_NAME = re.compile(r"bridge|relay|discord|matrix|slack|telegram|gitter", re.IGNORECASE)
_NOT_OF_A_NAME = re.compile("#\\d{4}$|[\u200b-\u200d\u2060\ufeff]")
_ODDLY_STAMPED = re.compile(r"\[.{0,40}\] ?<[^>]+>|[\w ,./+-]{0,24}\d:\d\d[\w :+-]{0,16} <[^>]+>")
_RENAME = re.compile(r"\s*(?:===|\*\*\*|-!-|--)\s(\S+) is now known as (\S+)")
_NEW_DAY = re.compile(r"--- (?:Log opened|Day changed) (.{1,40})")
_PATH_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_]?([01]\d)[-/_]?(\d\d)(?!\d)")
_NO_CHANNEL = re.compile(
    r"logs?|messages|index|[\d_. -]*(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?"
    r"|may|june?|july?"
    r"|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)[\d_. -]*",
    re.IGNORECASE,
)
_FORMATTING = re.compile(r"\x03(?:\d\d?(?:,\d\d?)?)?|[\x00-\x08\x0b-\x1f]")
_CHANNEL_BOTS = re.compile(
    r"ubot+u\w*|ubot\d\S*|floodbot\w*|lubotu\d*|chanserv|meetingology|queuebot|_?mup_?|kubotu"
    r"|uvirtbot\W?|ubuntulog\w*|classbot|darthrobot|maaz|twobottux|supybot|dpkg",
    re.IGNORECASE,
)


def recognises(line: str) -> bool:
    if stamp := _STAMP.match(line):
        return bool(_SPEECH.match(line, stamp.end()) or _NOTICE.match(line, stamp.end()))
    return bool(_BARE_NOTICE.match(line) or _NEW_DAY.match(line))


def read(source: Source) -> Iterator[Message]:
    """Yield speech and actions. Joins, quits and other notices are skipped."""
    space = Space(PLATFORM, "", _channel_in(source.path))
    clock = _WallClock(_day_in(source.path), _has_24_hours(source))
    ids, bridges = dict[str, str](), _bridges_in(source)
    for place, (number, coloured) in enumerate(read_lines(source)):
        stamp = _STAMP.match(line := _FORMATTING.sub("", coloured))
        after = stamp.end() if stamp else 0
        if rename := _RENAME.match(line, after):
            ids[name_key(rename[2])] = ids.pop(name_key(rename[1]), rename[1])
        if not stamp:
            if day := _NEW_DAY.match(line):
                clock = _WallClock(_day_named(day, clock.latest), has_24_hours=True)
            elif _ODDLY_STAMPED.match(line):
                raise line_error(source, number, "the time is unreadable; write it like [12:30]")
            continue
        is_notice = rename or _NOTICE.match(line, after)
        speech = None if is_notice else _SPEECH.match(line, after)
        try:
            time = clock.read(stamp) if speech or is_notice else clock.latest
        except (ValueError, OverflowError):
            problem = f"{stamp[0].strip()} is not a real time; write it like [12:30]"
            raise line_error(source, number, problem) from None
        if speech and (nick := (speech["column"] or speech["nick"] or speech["actor"]).strip()):
            key, is_bot = ids.setdefault(name_key(nick), nick), bool(_CHANNEL_BOTS.fullmatch(nick))
            text = line[speech.end() :].strip()
            author = Person(key, nick, is_bot)
            if nick in bridges and (bridged := _BRIDGED.match(text)):
                name = _NOT_OF_A_NAME.sub("", bridged["name"] or bridged["other"]).strip() or nick
                author, text = Person(id_behind(key, name), name, relay=key), text[bridged.end() :]
            yield Message(space, str(place), time, author, Content(text))


def _bridges_in(source: Source) -> set[str]:
    """The nicks that mostly pass on others' lines. A person who quotes one now and then is none."""
    said, names = Counter[str](), defaultdict(list)
    for _, coloured in read_lines(source):
        stamp = _STAMP.match(line := _FORMATTING.sub("", coloured))
        if stamp and (speech := _SPEECH.match(line, stamp.end())) and not speech["actor"]:
            said[nick := (speech["column"] or speech["nick"]).strip()] += 1
            bridged = _BRIDGED.match(line, speech.end())
            # Bots open their lines with a word in brackets too, so there the nick must tell.
            if bridged and (bridged["name"] or _BRIDGE_NAME.search(nick)):
                names[nick].append(bridged["name"] or bridged["other"])
    return {
        nick
        for nick, own in names.items()
        if len(own) >= 0.7 * said[nick] and (len(own) > 2 or _BRIDGE_NAME.search(nick))
    }


def _has_24_hours(source: Source) -> bool:
    stamps = (_STAMP.match(line) for _, line in read_lines(source))
    return any(stamp and not 1 <= int(stamp["hour"]) <= 12 for stamp in stamps)


def _day_named(notice: re.Match[str], latest: datetime) -> datetime:
    """irssi names days in its user's language. One that is not understood is simply the next."""
    with suppress(ValueError, ArithmeticError):
        if (day := parser.parse(notice[1], default=UNDATED)).year < 9000:
            return day
    return latest + timedelta(days="Day changed" in notice[0])


def undated_name(path: PurePath) -> str:
    """A file's name less its date, or else that of the nearest folder that is not a date."""
    names = (_PATH_DATE.sub("", name).strip(" ._-") for name in _names_up_from(path))
    return next((n for n in names if any(map(str.isalpha, n)) and not _NO_CHANNEL.fullmatch(n)), "")


def _names_up_from(path: PurePath) -> list[str]:
    return [path.stem.removesuffix(".raw"), *(folder.name for folder in path.parents[:4])]


def _channel_in(path: PurePath) -> str:
    """As in #help.log, irc.libera.#help.weechatlog, #help_20260302.log and #help/2026-03-02.log."""
    for name in (path.stem, path.parent.name, undated_name(path)):
        if channel := re.search(r"(?<![^._-])#.*", name):
            return _PATH_DATE.sub("", channel[0]).rstrip(" ._")
    return "main"


def _day_in(path: PurePath) -> datetime:
    """The date in the file's name, or else in the folders just above it."""
    for match in reversed(list(_PATH_DATE.finditer("/".join(path.parts[-4:])))):
        with suppress(ValueError):
            return datetime(int(match[1]), int(match[2]), int(match[3]), tzinfo=UTC)
    return UNDATED


class _WallClock:
    """Turns times of day into instants, counting midnights, and noons on a 12-hour clock."""

    _JITTER = timedelta(hours=1)

    def __init__(self, day: datetime, has_24_hours: bool = False) -> None:
        self._start = self.latest = day.replace(hour=0, minute=0, second=0, tzinfo=UTC)
        self._period = timedelta(hours=24 if has_24_hours else 12)

    def read(self, stamp: re.Match[str]) -> datetime:
        hour, minute, second = int(stamp["hour"]), int(stamp["minute"]), int(stamp["second"] or 0)
        if stamp["half"]:
            hour = hour % 12 + (12 if stamp["half"] in "Pp" else 0)
        if stamp["date"]:
            zone = stamp["zone"] if stamp["zone"] and stamp["zone"][0] in "+-" else "Z"
            day = datetime.fromisoformat(f"{re.sub('[/.]', '-', stamp['date'])}T00:00{zone}")
            return day.replace(hour=hour, minute=minute, second=second).astimezone(UTC)
        if stamp["half"] or not 1 <= hour <= 12:
            self._period = timedelta(hours=24)
            self._start = self._start.replace(hour=0)
        UNDATED.replace(hour=hour, minute=minute, second=second)  # Raises if out of range.
        offset = timedelta(hours=hour, minutes=minute, seconds=second)
        while self._start + offset < self.latest - self._JITTER:
            self._start += self._period
        self.latest = self._start + offset
        return self.latest
