"""A run of messages as arrays, which is all that the listener's network sees of them."""

import math
import re
import zlib
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Message, Person
from core.listening.lines import Line
from core.listening.names import Rank
from core.listening.purposes import Purpose

WINDOW = 50
"""How many earlier messages each is read beside."""

NOBODY = -1
SPEAKER, NAMED, CALLED, REFERRED = 0, slice(1, 3), 3, slice(4, 6)
ADDRESSED = slice(1, 4)
"""Columns of `Track.people`. ADDRESSED spans the named and the called."""

FIT_SIZE = 48
"""Of each of the two vectors that say how well one line replies to another."""
TRAIT_SIZE = 2 * FIT_SIZE + len(Purpose) + 1
"""Those two, the chance of each purpose, and whether the bot itself wrote the line."""

_KEYWORDS = 16
_KEYWORD = re.compile(r"\w[\w-]+")
_COMMONEST = 60
# Hints for the network, which decide nothing by themselves.
_CUES = tuple(
    re.compile(pattern)
    for pattern in (
        r"\?",
        r"\?\W*$",
        r"^!\w",
        r"http link",
        r"^\W*(?:how|what|why|where|when|which|who|is|are|can|could|does|do|did|has|have)\b",
        r"\b(?:any ?(?:one|body)|some ?body|every ?(?:one|body)|guys|folks|people|y'?all)\b",
        r"^\W*(?:hi|hello|hey|hiya|howdy|greetings|(?:good )?(?:morning|evening))\b",
        r"\b(?:thanks?|thx|ty|thanx|cheers)\b",
        r"^\W*(?:yes|yeah|yep|yup|no|nope|ok|okay|k|sure|right|ah|oh|hm+)\b",
        r"^\W*(?:and|but|or|so|also|then|because)\b",
        r"\b(?:you|your|u|ur)\b",
        r"\b(?:i|my|me|im)\b",
        r"\b(?:it|that|this|they|those)\b",
        r"^\*|\*$|^s/",
        r"^[\W\d]*$",
        r"(?:\.\.|,|:)$",
    )
)
SURFACE_SIZE = len(_CUES) + 3


class Track(NamedTuple):
    """Oldest first. A row whose speaker is NOBODY is a gap, such as a deleted message."""

    seconds: NDArray[np.float64]
    people: NDArray[np.int64]
    surface: NDArray[np.float32]
    keywords: NDArray[np.int64]
    rarities: NDArray[np.float32]
    vectors: NDArray[np.float16]
    traits: NDArray[np.float16]

    @property
    def length(self) -> int:
        return len(self.seconds)

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        return self

    def rows(self, which: slice | NDArray[np.int64]) -> "Track":
        return Track(*(column[which] for column in self.columns))

    def then(self, *later: "Track") -> "Track":
        return Track(*map(np.concatenate, zip(self.columns, *later, strict=True)))

    def padded(self, length: int) -> "Track":
        """Its last rows, after as many gaps as it takes to make up the length."""
        if self.length >= length:
            return self.rows(slice(-length, None))
        gaps = self.rows(np.zeros(length - self.length, np.int64))
        gaps.erase(slice(None))
        return gaps.then(self)

    def put(self, row: int, single: "Track") -> None:
        for column, values in zip(self.columns, single.columns, strict=True):
            column[row] = values[0]

    def erase(self, row: int | slice) -> None:
        for column in self[1:]:
            column[row] = 0
        self.people[row] = NOBODY


def number_of(person: Person | None) -> int:
    return NOBODY if person is None else zlib.crc32(person.id.encode(errors="replace"))


def track_of(
    messages: Sequence[Message], lines: Sequence[Line], rank: Rank, me: Container[Person] = ()
) -> Track:
    count = len(messages)
    people = np.full((count, 6), NOBODY, np.int64)
    surface = np.zeros((count, SURFACE_SIZE), np.float32)
    keywords = np.zeros((count, _KEYWORDS), np.int64)
    rarities = np.zeros((count, _KEYWORDS), np.float32)
    traits = np.zeros((count, TRAIT_SIZE), np.float16)
    for row, (message, line) in enumerate(zip(messages, lines, strict=True)):
        named, referred = (*message.addressees, None, None), (*line.referred, None, None)
        cast = (message.author, *named[:2], line.called, *referred[:2])
        people[row] = [number_of(person) for person in cast]
        text, is_me = line.text, message.author in me
        traits[row, :-1], traits[row, -1] = line.traits, is_me
        length = math.log1p(text.count(" ") + bool(text)) / 3
        cues = (bool(cue.search(text)) for cue in _CUES)
        # The bots in the training logs only recite facts on command. This one takes part.
        surface[row] = (length, length < 0.4, message.author.is_bot and not is_me, *cues)
        rarest = sorted(((_rarity(w, rank), w) for w in set(_KEYWORD.findall(text))), reverse=True)
        stems = {word.removesuffix("s"): rarity for rarity, word in rarest[:_KEYWORDS]}
        keywords[row, : len(stems)] = [zlib.crc32(stem.encode(errors="replace")) for stem in stems]
        rarities[row, : len(stems)] = list(stems.values())
    seconds = np.array([message.time.timestamp() for message in messages], np.float64)
    vectors = np.array([line.meaning for line in lines], np.float16)
    return Track(seconds, people, surface, keywords, rarities, vectors, traits)


def _rarity(word: str, rank: Rank) -> float:
    """0 for the commonest words, rising to 1 for those that have no rank."""
    found = rank(word)
    return 1.0 if found is None else max(math.log((found + 1) / _COMMONEST), 0) / 6.2
