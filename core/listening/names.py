"""Names in passing: "thanks bo", "hey chime what now", "ann told me".

These are evidence for the listener, where a mention is proof. Each is also taken out of the
text, so that the encoder never sees a name.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import LRUCache

from core.conversation.addressing import find_mentions, without_address
from core.conversation.events import Content, Message, Person
from core.conversation.roster import Roster, name_key
from core.text.markup import CODE, LINK
from core.text.masking import WORD

Rank = Callable[[str], int | None]

_LONGEST = 600
_FUNCTION_WORDS = 150
_EVERYDAY_WORDS = 3000
_STAND_IN = "someone"
_HANDLE = re.compile(r"(?<![\w`/])@(?!(?:here|everyone|channel|all)\b)[A-Za-z][\w-]*")
_PARTS = re.compile(r"[A-Z]?[a-z]{3,}")
_INTERJECTIONS = re.compile(
    r"\W*(?:(?:hey|hi|hello|yo|ok|okay|so|oh|ah|well|yes|yeah|no|thanks|thx|sorry|and|but)\W+)*"
)
_CALL_BEFORE = re.compile(r"(?:[,.?!]|\b(?:up|now|please|you|here|there|it|this|that|then|me)) +$")
_NO_CALL_AFTER = re.compile(
    r" (?:in|on|for|of|or|and)\b| (?:is|was|has)\b(?! (?:it|there|this|that|the|my|your)\b)"
)
_ABOUT_BEFORE = re.compile(
    r"\b(?:to|with|from|about|of|by|for|like|as|than|ask|asked|tell|told|ping|if|when|what|that"
    r"|does|did|is|was|has|can|why|how|think|because|love|hate|trust|use|try|using"
    r"|(?:tri|us|add|invit|install|kick|mut|test)ed) $"
)
_ABOUT_AFTER = re.compile(
    r"['’]s\b| (?:(?:just|also|already|always|never|really|even) )?"
    r"(?:told|tells|said|says|gave|gives|got|thinks|thought|knows|knew|keeps|kept|seems|wrote|sent"
    r"|made|makes|meant|means|wants|needs|likes|found|helps|and (?:i|me)\b|\w{3,}(?<!e)ed\b"
    r"|(?:is|was|has|had|does|did|can|will|would)(?:n['’]?t|['’]t)?\b"
    r"(?! (?:i|you|u|it|we|they|there|this|that|the|my|your)\b)(?:[^?]*$|[^?]*, \w+\?))"
)


@dataclass(frozen=True, slots=True)
class MaskedText:
    text: str
    """With no names, and a plain word for each link and block of code."""
    called: Person | None
    """Named at the start or the end, as one names a listener."""
    is_hailed: bool
    """The called person's whole name stands where it can hardly be anything but a call."""
    referred: tuple[Person, ...]
    """Named elsewhere."""
    spoken_of: tuple[Person, ...]
    """Those of the referred that the grammar puts in the third person."""


class NameIndex:
    """The ways in which people of one room might be named."""

    def __init__(self, rank: Rank) -> None:
        self._rank = rank
        self._whole: LRUCache[str, Person] = LRUCache(200)
        self._short: LRUCache[str, Person] = LRUCache(800)

    def add(self, person: Person) -> None:
        key = name_key(person.name).partition(" ")[0]
        if self._whole.get(key) == person:
            return
        if len(key) > 1 and self._is_rarer(key, _FUNCTION_WORDS):
            self._whole[key] = person
        letters = key.strip("0123456789_-^`|[]")
        parts = [letters, *map(name_key, _PARTS.findall(person.name)[:1])]
        for part in parts:
            if len(part) > 2 and self._is_rarer(part, _FUNCTION_WORDS):
                self._short[part] = person
        for start in (letters[:length] for length in range(3, min(len(letters), 8))):
            if self._is_rarer(start, _EVERYDAY_WORDS):
                self._short[start] = person

    def wording(self, message: Message) -> MaskedText:
        text = without_address(message)[:_LONGEST]
        if not text:
            text = " ".join([*message.content.embeds, *message.content.attachments])[:_LONGEST]
        if message.title and message.id == message.space.thread:
            text = f"{message.title} {text}"
        if "@" in text:
            for mention in reversed(find_mentions(Content(text), [Roster(message.addressees)])):
                text = text[: mention.start] + _STAND_IN + text[mention.end :]
            text = _HANDLE.sub(_STAND_IN, text)
        text = LINK.sub("http link", CODE.sub(_shown_code, text))
        text = text.lower()
        opening = _INTERJECTIONS.match(text)
        words = list(WORD.finditer(text))
        called, referred, spoken_of, kept, position = None, [], [], [], 0
        is_hailed = False
        for word in words:
            at_edge = word is words[-1] or (opening is not None and word.start() <= opening.end())
            person = self._whole.get(word[0])
            if person is None and at_edge and not message.addressees:
                person = self._short.get(word[0])
            if person is None or person == message.author:
                continue
            before, after = text[max(word.start() - 12, 0) : word.start()], text[word.end() :]
            is_third_person = _ABOUT_BEFORE.search(before) or _ABOUT_AFTER.match(after)
            kept.append(text[position : word.start()])
            position = word.end()
            if at_edge and not is_third_person and called is None:
                called = person
                is_hailed = self._whole.get(word[0]) == person and _hails(text, word)
                continue
            kept.append(_STAND_IN)
            referred.append(person)
            if is_third_person:
                spoken_of.append(person)
        text = "".join([*kept, text[position:]]).lstrip(" ,;>-" if called else " ")
        return MaskedText(
            " ".join(text.split()), called, is_hailed, tuple(referred), tuple(spoken_of)
        )

    def _is_rarer(self, word: str, rank: int) -> bool:
        found = self._rank(word)
        return found is None or found > rank


def _hails(text: str, name: re.Match[str]) -> bool:
    if _INTERJECTIONS.fullmatch(text, 0, name.start()):
        return not _NO_CALL_AFTER.match(text, name.end())
    return bool(_CALL_BEFORE.search(text, 0, name.start()))


def _shown_code(code: re.Match[str]) -> str:
    return " code " if "\n" in code[0] else code[0].strip("`")
