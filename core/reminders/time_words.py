"""The pieces that people say a future time with, and finding them in a text.

dateparser supplies each language's days, months and units. It cannot say which words it left
unread, and takes the 3 of "at 3" for a day of the month, so the pieces are matched here.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from importlib import import_module

from text_to_num import alpha2digit

LANGUAGES = ("en", "de", "es", "fr", "it", "ja", "nl", "pt", "ru", "zh")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = "january february march april may june july august september october november december"
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
PARTS_OF_DAY = {
    9: "morning|früh|morgens|vormittags?|matin|(?:de|por) la mañana|d[ae] manhã|mattina|ochtend"
    "|утром|утра|午前|朝|上午|早上|早",
    12: "noon|midday|lunchtime|mittags?|midi|mediodía|meio-dia|mezzogiorno|полдень|正午|中午",
    15: "afternoon|nachmittags?|après-midi|aprem|tarde|pomeriggio|middag|днём|днем|午後|下午",
    19: "evening|abends?|soir|sera|avond|вечером|вечера|夕方|傍晚",
    20: "tonight|tonite|stasera|vanavond|今夜|今晩|今晚|night|nachts?|noche|noite|夜|晚上|晚",
    24: "midnight|mitternacht|minuit|medianoche|meia-noite|mezzanotte|middernacht|полночь",
}
"""By the hour that each stands for alone."""
ZONES = {
    "America/New_York": "ET EST EDT eastern",
    "America/Chicago": "CT CST CDT central",
    "America/Denver": "MT MST MDT mountain",
    "America/Los_Angeles": "PT PST PDT pacific",
    "Europe/Berlin": "CET CEST MEZ MESZ",
    "Europe/Helsinki": "EET EEST",
    "Europe/London": "BST",
    "Europe/Moscow": "MSK МСК",
    "Asia/Tokyo": "JST",
    "Australia/Sydney": "AEST AEDT",
    "UTC": "UTC GMT",
}
_MORE_WORDS = {
    "in 1 day": "tmrw tmw tmr tomorow tommorow tommorrow tomoz 2moro",
    "in 2 day": "après-demain pasado_mañana depois_de_amanhã dopodomani overmorgen 明後日 后天 "
    "day_after_tomorrow",
    "0 day ago": "today tonight heute",
    "tuesday": "tues",
    "wednesday": "weds среду",
    "thursday": "thur thurs",
    "friday": "пятницу",
    "saturday": "субботу",
    "minute": "m min mins minuten minutos 分 分钟",
    "hour": "h hr hrs stunden uur 時間 小时 个小时",
    "day": "d tagen dagen 天",
    "week": "wk wks wochen weken 週間 周",
}
_SPELT_OUT = (
    (
        r"half an hour|einer halben stunde|media hora|une demi-heure|meia hora|mezz'ora|полчаса",
        "30 min",
    ),
    (r"半个?小时", "30分钟"),
    (r"an hour and a half|anderthalb stunden|hora y media|полтора часа", "90 min"),
    (r"\b(\d+) and a half\b", r"\1.5"),
    (r"\b(\d+) (hours?|days?|weeks?) and a half\b", r"\1.5 \2"),
    (r"\b(?:the|an?) (?=(?:day|hour|week) before)|\bun'(?=ora)", "1 "),
    (r"\ba couple(?: of)?\b", "2"),
    (r"\b(in|en|dans|em|tra|over) (?:an?|einer?|einem|una?|une|uma?|een)\b", r"\1 1"),
    (r"\bчерез (?=час\b|неделю|минуту)", "через 1 "),
    (r"\bhalf past (\d+)", r"\1:30"),
    (r"\b(?:a )?quarter past (\d+)", r"\1:15"),
    (r"(?<=\d) (?:y media|e meia|e mezza)", ":30"),
    (r"(?<=\d[時点])半", "30"),
)
_CHINESE_NUMBER = re.compile(r"[一二两三四五六七八九十]{1,3}(?=点|分|个?小时|天后)")
_BEFORE = r"(?<![a-zà-ÿа-яё])"
_AFTER = r"(?![a-zà-ÿа-яё'’])"
_NEXT = r"next|nächste[nrs]?|kommende[nr]?|próxim[oa]|volgende|следующ\w+|来週の?|下个?"
_IN = r"\b(?:in|en|dans|em|daqui a|dentro de|tra|fra|over|after|через) (?:like |about |ca\.? )?"
_PLACE = r"(?:Africa|America|Asia|Australia|Europe|Pacific)/[\w/]+"
_REPEAT = (
    r"\b(?:every|each|jede[nrs]?|cada|todo dia|todos os|todos los|toda|tous les|chaque|ogni|elke"
    r"|кажд\w+)\b"
    r"|\b(?:daily|weekly|monthly|hourly|täglich|ежедневно)\b(?! \w{4})|毎|每"
)
_UNREAD = (
    r"\b(?:[A-Z]{1,3}T|\w+ time|before|after|ago|last|vor|nach|past|half|nxt|month|year|weekend"
    rf"|prochaine?|viene|viertel|quart|cuarto|{_NEXT})\b"
)
_CLOCK = (
    r"(?P<at>(?:\b(?:at|by|around|um|gegen|vers|à|às|as|a las?|alle|om|в|к)|@) ?)?"
    r"(?<![\d.:/#$€-])(?P<hour>\d{1,2})(?:(?P<mark>[:.h時点])(?P<minute>[0-5]\d|\d(?=分))?分?)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?| ?(?P<word>uhr|uur|o'?clock|heures?|horas?|часов|часа)\b)?"
    r"(?![\d/%-]|[a-z]|[.:]\d)"
)


class Piece(Enum):
    """In the order in which they are looked for. Each takes its words from the later ones."""

    REPEAT = auto()
    EARLIER = auto()
    LENGTH = auto()
    DATE = auto()
    PART_OF_DAY = auto()
    DAY = auto()
    WEEKDAY = auto()
    NEXT_WEEK = auto()
    ZONE = auto()
    CLOCK = auto()
    UNREAD = auto()
    """It qualifies a time in a way that is not understood."""


@dataclass(frozen=True)
class Found:
    piece: Piece
    match: re.Match[str]


@dataclass(frozen=True)
class Vocabulary:
    meanings: Mapping[str, str]
    """By word, dateparser's name for it, such as "monday", "hour" or "in 1 day"."""
    patterns: Mapping[Piece, re.Pattern[str]]

    def pieces_in(self, text: str) -> list[Found]:
        """In order. `text` is as `in_figures` gives it."""
        found, rest = [], text
        for piece, pattern in self.patterns.items():
            for match in pattern.finditer(rest):
                if piece is not Piece.CLOCK or int(match["hour"]) <= 24:
                    found.append(Found(piece, match))
                    rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
        return sorted(found, key=lambda each: each.match.start())

    def lengths_in(self, text: str) -> Iterator[tuple[float, str]]:
        for number, unit in re.findall(r"(\d+(?:[.,]\d+)?) ?([^\W\d]*)", text):
            known = (unit[:n] for n in range(len(unit), 0, -1) if unit[:n] in self.meanings)
            # In "1h30", the last number has no unit.
            yield float(number.replace(",", ".")), self.meanings.get(next(known, ""), "minute")


def in_figures(text: str, language: str) -> str:
    """In lower case, but for what may be a zone, and with its numbers written as digits."""
    text = re.sub(r"\S+", lambda w: w[0] if _may_be_a_zone(w[0]) else w[0].lower(), text)
    with suppress(ValueError):  # It reads the numbers of seven languages.
        text = re.sub(r"[^\d.,;:!?]+", lambda part: alpha2digit(part[0], language, 2), text)
    text = _CHINESE_NUMBER.sub(lambda number: str(_chinese_number(number[0])), text)
    for spelt, figures in _SPELT_OUT:
        text = re.sub(spelt, figures, text)
    text = re.sub(r"\bhalb (\d+)", lambda hour: f"{int(hour[1][:2]) - 1}:30", text)
    return re.sub(r"\b(?:a )?quarter to (\d+)", lambda hour: f"{int(hour[1][:2]) - 1}:45", text)


@cache
def vocabulary_of(language: str) -> Vocabulary:
    """That language's words, and English ones."""
    meanings: dict[str, str] = {}
    # A few characters do not tell Chinese from Japanese.
    for code in ("en", *(("zh", "ja") if language in ("zh", "ja") else [language])):
        info = import_module(f"dateparser.data.date_translation_data.{code}").info
        for name in (*WEEKDAYS, *_MONTHS.split(), *SECONDS, "month"):
            meanings |= dict.fromkeys(info[name], name)
        for name in ("0 day ago", "in 1 day", "in 2 day"):
            meanings |= dict.fromkeys(info["relative-type"].get(name, ()), name)
    for name, more in _MORE_WORDS.items():
        meanings |= {word.replace("_", " "): name for word in more.split()}
    return Vocabulary(meanings, _patterns(meanings))


def month_of(name: str) -> int:
    return _MONTHS.split().index(name) + 1


def _patterns(meanings: Mapping[str, str]) -> dict[Piece, re.Pattern[str]]:
    def any_of(names: Iterable[str], shortest: int = 1, but: str = "") -> str:
        wanted = set(names)
        own = (w for w, name in meanings.items() if name in wanted and len(w.encode()) >= shortest)
        return "|".join(map(re.escape, sorted(set(own) - set(but), key=lambda w: (-len(w), w))))

    weekday, week = any_of(WEEKDAYS, 3, "月火水木金土日"), any_of(["week"], 3)
    day, unit = any_of(("0 day ago", "in 1 day", "in 2 day")), any_of((*SECONDS, "month"))
    one_length = rf"\d{{1,6}}(?:[.,]\d{{1,3}})? ?(?:{unit})"
    length = rf"{one_length}(?:(?: and|,)? ?{one_length}|\d\d){{0,3}}{_AFTER}"
    parts = "|".join(f"(?P<at{hour}>{names})" for hour, names in PARTS_OF_DAY.items())
    zones = "|".join(" ".join(ZONES.values()).split())
    patterns = {
        Piece.REPEAT: _REPEAT,
        Piece.EARLIER: rf"{length} (?:before|vorher|vor|antes(?: de)?|avant|prima)\b",
        Piece.LENGTH: rf"{_IN}{length}|{length} ?(?:from now|later|後|以?后|之后)",
        Piece.DATE: _dates(any_of(_MONTHS.split(), 3)),
        Piece.PART_OF_DAY: rf"{_BEFORE}(?:{parts}){_AFTER}",
        Piece.DAY: rf"{_BEFORE}(?:{day}){_AFTER}",
        Piece.WEEKDAY: rf"(?:{_BEFORE}(?P<next>{_NEXT}) ?)?{_BEFORE}(?P<name>{weekday}){_AFTER}",
        Piece.NEXT_WEEK: rf"(?:{_NEXT}) ?(?:{week}){_AFTER}",
        Piece.ZONE: rf"(?i:\b(?P<zone>{zones})\b)(?P<offset>[+-]\d\d?)?|\b(?P<place>{_PLACE})",
        Piece.CLOCK: _CLOCK,
        Piece.UNREAD: _UNREAD,
    }
    return {piece: re.compile(pattern) for piece, pattern in patterns.items()}


def _dates(month: str) -> str:
    ordinal = r"(?:st|nd|rd|th|er|\.|-го)"
    forms = (
        r"(?P<iso>\d{4}-\d\d-\d\d)",
        r"(?P<cjk_month>\d\d?)月(?P<cjk_day>\d\d?)[日号]",
        r"(?<![\d./])(?P<first>\d\d?)(?:/|(?P<dot>\.))(?P<second>\d\d?)(?(dot)\.|/?)"
        r"(?P<year>20\d\d)?(?![\d/])",
        rf"(?<![\d:])(?P<day>\d\d?){ordinal}? ?(?:of |de )?(?P<month>{month}){_AFTER}"
        r"(?: (?P<in_year>20\d\d))?",
        rf"{_BEFORE}(?P<month_first>{month})\.? (?:the )?(?P<day_after>\d\d?){ordinal}?"
        r"(?![\d:]| ?[ap]m)(?:,? (?P<of_year>20\d\d))?",
        rf"\b(?:the|am|le|el|dia) (?P<alone>\d\d?)(?:{ordinal}|(?= [àa]s? ))"
        rf"(?!\w| (?:of )?(?:{month}){_AFTER})",
    )
    return "|".join(forms)


def _may_be_a_zone(word: str) -> bool:
    is_a_word = word.rstrip(".,!?") in ("AT", "SAT", "NEXT")
    return bool(re.fullmatch(rf"(?:[A-Z]{{1,3}}T|{_PLACE})\W*", word)) and not is_a_word


def _chinese_number(text: str) -> int:
    tens, ten, ones = text.replace("两", "二").rpartition("十")
    digits = [" 一二三四五六七八九".find(each[-1:] or " ") for each in (tens, ones)]
    return (digits[0] or 1) * 10 * bool(ten) + digits[1]
