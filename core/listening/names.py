"""Names in passing: "thanks bo", "hey chime what now", "ann told me".

These are evidence for the listener, where a mention is proof. Each is replaced by a mark, so that
the encoder judges how a name is used and never sees which name it is.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from core.conversation.addressing import find_mentions, without_address
from core.conversation.events import Content, Message, Person
from core.conversation.roster import Roster, name_key
from core.text.markup import CODE, LINK

Rank = Callable[[str], int | None]
"""A word's place among the words of its language by frequency, if it is common enough."""

FOCUS_MARK, NAME_MARK = "<you>", "<name>"

_LONGEST, _ENDING = 450, 150
_MOST_NAMES, _MOST_SHORT_FORMS = 200, 800
_FUNCTION_WORDS = 150
_EVERYDAY_WORDS = 3000
_HANDLE = re.compile(r"(?<![\w`/])@(?!(?:here|everyone|channel|all)\b)[A-Za-z][\w-]*")
_PARTS = re.compile(r"[A-Z]?[a-z]{3,}")
_DENSE = "\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af"
"""Scripts that put no space between a name and the next word or particle."""
_SPACED = rf"[^\W{_DENSE}]"
_WORD = re.compile(rf"<\w+>|[{_DENSE}]+|(?:{_SPACED}|[\[\]{{}}^|\\`-])+")


@dataclass(frozen=True, slots=True)
class MaskedText:
    text: str
    """In lower case, with a mark for each name, and a plain word for each link or block of code."""
    focus: Person | None = None
    """Whose name FOCUS_MARK hides: the bot's if it is there, or else the likeliest to be a call."""
    others: tuple[Person, ...] = ()


class _Found(NamedTuple):
    person: Person
    start: int
    end: int
    at_edge: bool


class NameIndex:
    """The ways in which people of one room might be named."""

    def __init__(self, rank: Rank) -> None:
        self._rank = rank
        self._whole: dict[str, Person] = {}
        self._short: dict[str, Person] = {}
        """In both, the name to be forgotten next comes first."""
        self._own: dict[str, tuple[re.Pattern[str], Person]] = {}

    def copy(self) -> "NameIndex":
        twin = NameIndex(self._rank)
        twin._whole, twin._short, twin._own = dict(self._whole), dict(self._short), self._own
        return twin

    def add_self(self, me: Person) -> None:
        """The bot's name is found wherever it stands, even if it is also an everyday word."""
        if (name := _folded(me.name).strip()) and name not in self._own:
            forms = "|".join(map(re.escape, (name, name.split()[0])))
            whole = rf"(?<!{_SPACED})(?<![<\-/])(?:{forms})(?!{_SPACED}|[-./]{_SPACED})"
            self._own[name] = re.compile(whole), me

    def is_self(self, person: Person) -> bool:
        return any(me == person for _, me in self._own.values())

    def add(self, person: Person) -> None:
        key = name_key(person.name).partition(" ")[0]
        if self._whole.get(key) == person:
            self._whole[key] = self._whole.pop(key)
            return
        if self.is_self(person):
            return
        if len(key) > 1 and self._is_rarer(key, _FUNCTION_WORDS):
            _put(self._whole, key, person, _MOST_NAMES)
        letters = key.strip("0123456789_-^`|[]")
        parts = [letters, *map(name_key, _PARTS.findall(person.name)[:1])]
        for part in parts:
            if len(part) > 2 and self._is_rarer(part, _FUNCTION_WORDS):
                _put(self._short, part, person, _MOST_SHORT_FORMS)
        for start in (letters[:length] for length in range(3, min(len(letters), 8))):
            if self._is_rarer(start, _EVERYDAY_WORDS):
                _put(self._short, start, person, _MOST_SHORT_FORMS)

    def wording(self, message: Message) -> MaskedText:
        text, focus = plain_text(message), None
        for pattern, me in self._own.values():
            if me != message.author and pattern.search(text):
                text, focus = pattern.sub(FOCUS_MARK, text), me
        found = list(self._names_in(text, message))
        chosen = None if focus else min(found, key=lambda name: not name.at_edge, default=None)
        for name in reversed(found):
            mark = FOCUS_MARK if name is chosen else NAME_MARK
            text = text[: name.start] + mark + text[name.end :]
        others = tuple(name.person for name in found if name is not chosen)
        return MaskedText(text, chosen.person if chosen else focus, others)

    def _names_in(self, text: str, message: Message) -> Iterator[_Found]:
        words = list(_WORD.finditer(text))
        # A name may follow one small word: "hey bo", "danke bo".
        opening = 2 if words and not self._is_rarer(words[0][0], _FUNCTION_WORDS) else 1
        for place, word in enumerate(words):
            at_edge = place < opening or place == len(words) - 1
            person = self._whole.get(word[0])
            if person is None and at_edge and not message.addressees:
                is_plain = 0 < place < len(words) - 1 and self._rank(word[0]) is not None
                person = None if is_plain else self._short.get(word[0])
            if person and person != message.author:
                yield _Found(person, word.start(), word.end(), at_edge)

    def _is_rarer(self, word: str, rank: int) -> bool:
        found = self._rank(word)
        return found is None or found > rank


def _put(names: dict[str, Person], name: str, person: Person, most: int) -> None:
    names.pop(name, None)
    names[name] = person
    if len(names) > most:
        del names[next(iter(names))]


def plain_text(message: Message) -> str:
    """One line in lower case, without mentions, links or blocks of code."""
    text = _ends_of(without_address(message))
    if not text:
        text = " ".join([*message.content.embeds, *message.content.attachments])[:_LONGEST]
    if message.title and message.id == message.space.thread:
        text = f"{message.title} {text}"
    if "@" in text:
        for mention in reversed(find_mentions(Content(text), [Roster(message.addressees)])):
            text = text[: mention.start] + NAME_MARK + text[mention.end :]
    return plain_words(text)


def plain_words(text: str) -> str:
    text = CODE.sub(_shown_code, _HANDLE.sub(NAME_MARK, _ends_of(text)))
    return " ".join(_folded(LINK.sub("http link", text)).replace(FOCUS_MARK, "you").split())


def _ends_of(text: str) -> str:
    """The point of a long message is seldom in its middle."""
    return text if len(text) <= _LONGEST + _ENDING + 1 else f"{text[:_LONGEST]} {text[-_ENDING:]}"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).lower()


def _shown_code(code: re.Match[str]) -> str:
    return " code " if "\n" in code[0] else code[0].strip("`")
