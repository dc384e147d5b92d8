"""Taking a request for a reminder apart into tokens, whatever its language.

`time_words.toml` says which words make which tokens. Each kind of token has a letter, so that a
request becomes a short string, and `time_pieces` can match its grammar with patterns.

dateparser supplies the names of months and weekdays, and text2num reads numbers. dateparser's own
parser cannot say which words it left unread, and takes the 3 of "at 3" for a day of the month.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

from text_to_num import text2num

from core.reminders.zones import zone_called
from core.text.language import likeliest_among

LANGUAGES = ("en", "de", "es", "fr", "it", "ja", "nl", "pt", "ru", "zh")
LETTERS = {
    "number": "n",
    "one": "k",  # An article, which counts only before a unit.
    "time": "T",
    "date": "D",
    "unit": "u",
    "hours": "H",  # Either a unit, or "o'clock".
    "o_clock": "o",
    "half_day": "a",
    "at": "@",
    "in": "i",
    "later": "l",
    "before": "b",
    "ahead": "v",  # "Before", ahead of its length.
    "half": "h",
    "quarter": "q",
    "past": "p",
    "minus": "m",
    "and": "&",
    "part": "P",  # Of a day, with the hour that it stands for alone.
    "day": "d",  # So many after today.
    "weekday": "w",
    "short_day": "s",  # A weekday that is also a word, as "sat" is.
    "workdays": "B",
    "weekend": "K",
    "next": "N",
    "next_week": "A",
    "this": "S",
    "month": "M",
    "month_number": "c",
    "ordinal": "O",
    "end": "z",
    "every": "E",
    "each": "C",  # "Every", after its length.
    "other": "2",
    "until": "U",
    "for": "F",
    "times": "X",
    "zone": "Z",
    "the": "t",
    "filler": "_",
    "unread": "!",  # It qualifies a time in a way that is not understood.
    "verb": "V",
    "me": "e",
    "group": "G",
    "name": "Y",
    "polite": "%",
    "to": ">",
    "that": "<",
    "mark": ",",
    "word": "x",
    # What comes before each of these settles what it is.
    "tomorrow_or_morning": "j",
    "days_or_afternoon": "y",
    "time_or_date": "f",
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = "january february march april may june july august september october november december"
_SPACED = "a-zа-яß"
_FIGURES = [
    (LETTERS[kind], re.compile(pattern))
    for kind, pattern in (
        ("date", r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?([./-])\d\d?\1(?:20)?\d\d(?!\d)"),
        ("date", r"\d\d?/\d\d?(?![\d/])|\d\d?\.\d\d?\.(?!\d)(?= |$)"),
        ("time", r"\d\d?[:hu][0-5]\d(?!\d)|\d{3,4}(?= ?[ap]\.?m\b)"),
        ("time_or_date", r"\d\d?[.-]\d\d(?![\d.-])"),
        ("number", r"\d{1,6}(?:[.,]\d{1,3}(?!\d))?(?!\d)"),
    )
]
_ZONE = re.compile(r"(?:utc|gmt) ?[+-]\d\d?(?::\d\d)?|[a-z]+/[a-z_/]+|[a-z]{2,4}(?![a-z])")
_WORD = re.compile(rf"[@#$€£]?[{_SPACED}][{_SPACED}\d_]*(?:'s?\b)?|[#$€£]?\d+|\S")
_GAP = re.compile(r"\s|(?<=[a-z])-(?=[a-z])")
_ONE_HOUR = re.compile(r"(?:\b1|un'|un[ae]|uma|med?ia) ?$")
_OPEN_ENDED = re.compile(r"\(\?=[^()]*(?:\([^()]*\)[^()]*)*\)$")
_CHINESE_NUMBER = re.compile("[一二两兩三四五六七八九十]{1,3}")
_NUMBER_WORDS = re.compile(r"[^\W\d_]+(?:[ -][^\W\d_]+){0,2}")
_MARKS = "¿¡,.;:!?-–—()、。，！？："
_OF_A_TIME, _A_TYPO = "nTDPdwMaoZE", 0.8


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    """One of the LETTERS."""
    value: str
    start: int
    end: int
    """These two are places in the request."""


@dataclass(frozen=True)
class _Lexicon:
    patterns: Sequence[tuple[re.Pattern[str], Sequence[tuple[str, str]]]]
    """Each with the kinds and values of its tokens."""
    days: dict[str, Sequence[tuple[str, str]]]
    """The plain words for days, which may be mistyped."""


def tokens_of(text: str, names: Sequence[str] = ()) -> tuple[list[Token], str]:
    """And the language. A short text's is hard to tell, so the one that reads most is taken."""
    guesses = likeliest_among(text, LANGUAGES)
    is_dense = bool(re.search("[\u3040-\u30ff\u4e00-\u9fff]", text))
    tried = dict.fromkeys((*(("zh", "ja") if is_dense else ()), "en", *guesses))
    readings = [(list(_tokens(text, code, names)), code) for code in tried]
    tokens, language = max(readings, key=lambda reading: _read_of(reading[0]))
    return _settled(_with_typos_mended(tokens, _lexicon(language)), language), language


def _read_of(tokens: Sequence[Token]) -> int:
    spans = {(t.start, t.end, t.kind == "V") for t in tokens if t.kind not in "x!s"}
    return sum((end - start) * (2 if is_verb else 1) for start, end, is_verb in spans)


def _tokens(text: str, language: str, names: Sequence[str]) -> Iterator[Token]:
    folded, place = _folded(text), 0
    while place < len(folded):
        if _GAP.match(folded, place):
            place += 1
            continue
        end, found = max(_readings(text, folded, place, language, names), key=lambda each: each[0])
        yield from (Token(kind, value, place, end) for kind, value in found)
        place = end


def _readings(
    text: str, folded: str, place: int, language: str, names: Sequence[str]
) -> Iterator[tuple[int, Sequence[tuple[str, str]]]]:
    """Where each would end, and its tokens. Of two that are as long, the first counts."""
    is_in_parts = False
    for pattern, found in _lexicon(language).patterns:
        if match := pattern.match(folded, place):
            is_in_parts |= bool(_OPEN_ENDED.search(pattern.pattern))
            yield from _named_zone(match) if found == [("Z", "")] else [(match.end(), found)]
    for kind, pattern in _FIGURES:
        if match := pattern.match(folded, place):
            yield match.end(), [(kind, match[0])]
    if match := _ZONE.match(folded, place):
        written = text[place : match.end()]
        if zone := zone_called(written, may_be_a_place=False):
            yield match.end(), [("Z", zone)]
        elif re.fullmatch("[A-Z]{1,2}[SD]T", written):
            yield match.end(), [("!", "")]
    for name in names:
        if match := re.compile(rf"@?{re.escape(_folded(name))}(?![a-z\d'])").match(folded, place):
            yield match.end(), [("Y", name)]
    yield from _number_in_words(
        text.lower() if len(text.lower()) == len(text) else folded, place, language
    )
    if not is_in_parts and (word := _WORD.match(folded, place)):
        yield word.end(), [("," if word[0] in _MARKS else "x", word[0])]


def _named_zone(match: re.Match[str]) -> Iterator[tuple[int, Sequence[tuple[str, str]]]]:
    """As in "New York time". A place that is not known must not be passed over."""
    first = match[1].split()[0]
    if zone := zone_called(match[1]):
        yield match.end(), [("Z", zone)]
    elif match.end(1) == match.end() and (zone := zone_called(first)):
        yield match.start(1) + len(first), [("Z", zone)]
    elif first in ("my", "local", "our"):
        yield match.end(), [("_", "")]
    elif _ONE_HOUR.search(match.string[: match.start()]):  # "In an hour of" is no zone.
        return
    elif first == match[1] or match.end(1) == match.end():
        yield match.end(), [("!", "")]


def _number_in_words(
    text: str, place: int, language: str
) -> Iterator[tuple[int, Sequence[tuple[str, str]]]]:
    if match := _CHINESE_NUMBER.match(text, place):
        tens, ten, ones = re.sub("[两兩]", "二", match[0]).rpartition("十")
        digits = [" 一二三四五六七八九".find(each[-1:] or " ") for each in (tens, ones)]
        is_sound = len(tens) < 2 and len(ones) < 2
        number = (digits[0] or 1) * 10 * bool(ten) + digits[1]
        yield match.end(), [("n", str(number)) if is_sound else ("!", "")]
    elif language not in ("ja", "ru", "zh") and (match := _NUMBER_WORDS.match(text, place)):
        for word in re.finditer(r"[^ -]+", match[0]):
            with suppress(ValueError):
                if len(word[0]) > 2:
                    yield (
                        place + word.end(),
                        [("n", str(text2num(match[0][: word.end()], language)))],
                    )


def _with_typos_mended(tokens: list[Token], lexicon: _Lexicon) -> list[Token]:
    """Only beside the verb or a time, where a misspelt day would be taken for the subject."""
    mended = []
    for place, token in enumerate(tokens):
        beside = {each.kind for each in tokens[max(place - 1, 0) : place + 2]}
        may_be = token.kind == "x" and len(token.value) > 4 and beside & set("Ve@NSP" + _OF_A_TIME)
        near = get_close_matches(token.value, lexicon.days, 1, _A_TYPO) if may_be else []
        is_near = near and near[0][0] == token.value[0] and "'" not in token.value
        found = lexicon.days[near[0]] if is_near else [(token.kind, token.value)]
        mended += [replace(token, kind=kind, value=value) for kind, value in found]
    return mended


def _settled(tokens: list[Token], language: str) -> list[Token]:
    """Each token that could be two things becomes one."""
    kinds = "".join(token.kind for token in tokens)
    for place, token in enumerate(tokens):
        before, after = kinds[:place], kinds[place + 1 :]
        kind, value = token.kind, token.value
        if kind == "j":
            kind, value = ("P", "9") if re.search("[wsdjES]$", before) else ("d", "1")
        elif kind == "y":
            kind, value = ("u", "day") if re.search("[iEF]n$", before) else ("P", "15")
        elif kind == "s":
            is_a_day = re.search("[tNSE]$|[VeF_,]$|^$", before) and re.match(
                "[@TPNA><V]|n|$", after
            )
            kind = (
                "w"
                if is_a_day
                or re.match("[_>]?[@TP]|n[aoH]|[&,][sw]", after)
                or re.search("[NSE]$|[sw]&$", before)
                else "x"
            )
        elif (kind, value, language) == ("n", "1", "en") and token.end - token.start == len("one"):
            is_a_thing = re.search("[tS][^@i>]{1,3}$", before) and not re.match("[aou]", after)
            kind = "%" if is_a_thing else kind  # As in "the Friday one".
        elif kind == "f":
            kind = _time_or_date(value, before, after, language)
        elif kind == "D" and before.endswith("@") and value.endswith(".") and not after:
            kind = "T"
        tokens[place] = replace(token, kind=kind, value=value)
    return tokens


def _time_or_date(figures: str, before: str, after: str, language: str) -> str:
    """The kind of "8.30" or "06-10"."""
    if "." in figures and (after[:1] == "u" or (after[:1] == "H" and before[-1:] == "i")):
        return "n"
    if before.endswith("@") or after[:1] in ("o", "a", "H"):
        return "T"
    is_a_date = 0 < int(figures[-2:]) <= 12 and language != "en"
    return "D" if is_a_date or "-" in figures else "T"


@cache
def _lexicon(language: str) -> _Lexicon:
    words = tomllib.loads(Path(__file__).with_name("time_words.toml").read_text(encoding="utf-8"))
    entries = [
        (name, own.split(",")) for part in (language, "all") for name, own in words[part].items()
    ]
    if language not in ("ja", "zh"):
        info = import_module(f"dateparser.data.date_translation_data.{language}").info
        for kind, names, first in (("weekday", _WEEKDAYS, 0), ("month", _MONTHS.split(), 1)):
            for number, name in enumerate(names, first):
                own = (_folded(word) for word in info[name] if len(word) > (2 if first else 4))
                entries.append((f"{kind}:{number}", [re.escape(word) for word in own]))
    patterns, days = [], dict[str, Sequence[tuple[str, str]]]()
    for name, forms in entries:
        found = [(LETTERS[k], value) for k, _, value in (p.partition(":") for p in name.split())]
        patterns += [(re.compile(_bounded(form)), found) for form in forms]
        if found[-1][0] in "dwj" or found[0][0] == "d":
            days |= {form: found for form in forms if form.isalpha() and len(form) > 4}
    return _Lexicon(patterns, days)


def _bounded(form: str) -> str:
    """A word must end where its letters do, unless its pattern says what follows."""
    if _OPEN_ENDED.search(form):
        return form
    return rf"(?:{form})(?!(?<=[{_SPACED}])(?:[{_SPACED}]|'s\b))"


def _folded(text: str) -> str:
    """Character for character, so that places stay the same."""
    return "".join(map(_folded_character, text))


@lru_cache(4096)
def _folded_character(character: str) -> str:
    lower = {"’": "'", "ё": "е", "Ё": "е"}.get(character, character.lower())
    is_accented = lower < "\u0250" or "\uff00" < lower < "\uff5f"
    return (unicodedata.normalize("NFKD", lower) if is_accented else lower)[0]
