"""Taking a question about the past apart: whom it names, what time it means, and its subject."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from core.listening.line_encoder import LineEncoder
from core.search.message_records import MEANING_SIZE, shortened_meaning, terms_of
from core.search.terms import symbols_in, terms_in, without_symbols
from core.text.times import Period
from core.text.words import keywords, words

_LONGEST, _MOST_WORDS = 400, 40
_FUNCTION_WORDS, _COMMON_WORDS, _EVERYDAY_WORDS = 60, 300, 3000
_NAME_PARTS = re.compile(r"[A-Z]?[^\W\d_A-Z]{3,}")
_SPEAKING = words("say said tell told mentioned talked wrote asked")
_ABOUT_TALK = [*_SPEAKING, *words("discussed happened remember earlier")]
_ABOUT_DECIDING = ["decided", "agreed", "decision"]
"""The encoder finds the words that mean the same as these, in any language."""
_SAME_MEANING = 0.7
_NOT_OF_THE_PAST = frozenset(words("can could would will do"))
FIRST_PERSON = frozenset(words("i me my ich mir mich yo je moi io mi eu ik mij я мне меня"))
_YOU = frozenset(words("you u du tú tu vous você jij ты вы dijiste"))


@dataclass(frozen=True)
class MessageQuery:
    text: str
    terms: Sequence[int]
    meaning: NDArray[np.float32] = field(repr=False)
    people: Sequence[str] = ()
    """The ids of those whose words it asks for."""
    period: Period | None = None
    bot_id: str = ""
    asker_id: str = ""
    """Set if it says "I" or "me"."""
    own_ids: Sequence[str] = ()
    """The messages that ask it."""
    is_about_deciding: bool = False
    common_terms: Collection[int] = ()
    """Those of `terms` that are among the language's commonest words, such as "going"."""
    is_strict: bool = False
    """Only lines by `people` and within `period` are wanted. Otherwise they are only preferred."""

    @property
    def has_subject(self) -> bool:
        return bool(self.terms)

    @property
    def asks_for_somebodys_words(self) -> bool:
        """It names another member, or asks what "you" or "I" said at some time."""
        others = (person not in (self.bot_id, self.asker_id) for person in self.people)
        return any(others) or bool(self.people and self.period)


def message_query(
    text: str,
    period: Period | None,
    names: Mapping[str, str],
    encoder: LineEncoder | None,
    *,
    asker_id: str = "",
    bot_id: str = "",
    own_ids: Sequence[str] = (),
) -> MessageQuery:
    """`text` is without the words for `period`. `names` are those of all who have spoken, by id."""
    rest = text[:_LONGEST]
    named = _people_in(rest, {k: name for k, name in names.items() if k != bot_id}, encoder)
    for name in named:
        rest = re.sub(rf"(?i)@?(?<![^\W_]){re.escape(name)}(?![^\W_])", " ", rest)
    said = words(without_symbols(rest.casefold()))[:_MOST_WORDS]
    subject = [*symbols_in(rest), *(word for word in said if _is_of_the_subject(word, encoder))]
    people = list(dict.fromkeys(key for keys in named.values() for key in keys))
    common = [w for w in subject if encoder and 0 < (encoder.rank(w) or 0) < _COMMON_WORDS]
    says_i = not FIRST_PERSON.isdisjoint(said)
    # "Can you tell me what we decided" asks for nobody's words, and "what did you tell me" does.
    if not people and _is_teller(_YOU, said, encoder):
        people = [bot_id]
    elif not people and _is_teller(FIRST_PERSON, said, encoder):
        people = [asker_id]
    meaning = np.zeros(MEANING_SIZE, np.float32)
    if encoder:
        meaning = shortened_meaning(encoder.meaning_of(" ".join(subject)))
    return MessageQuery(
        text,
        terms_of(terms_in(" ".join(subject))).tolist(),
        meaning,
        people,
        period,
        bot_id,
        asker_id * says_i,
        own_ids,
        any(_means(word, _ABOUT_DECIDING, encoder) for word in said),
        frozenset(terms_of(terms_in(" ".join(common))).tolist()),
    )


def people_called(name: str, names: Mapping[str, str]) -> list[str]:
    """The ids of those with that very name, or else of those whose name holds it."""
    wanted, plain = "".join(words(name)), {k: "".join(words(own)) for k, own in names.items()}
    same = [key for key, own in plain.items() if own == wanted]
    return same or [key for key, own in plain.items() if wanted and wanted in own]


def _people_in(
    text: str, names: Mapping[str, str], encoder: LineEncoder | None
) -> dict[str, list[str]]:
    """By the words that name them. An everyday word names somebody only if it is their whole name,
    or has a capital.
    """
    folded, found = f" {' '.join(words(text))} ", dict[str, list[str]]()
    said = set(words(text))
    capitals = {word.casefold() for word in re.findall(r"(?<=[ @])[A-Z]\w+", text)}

    def rank(word: str) -> int:
        known = encoder.rank(word) if encoder else None if keywords(word) else 0
        return _EVERYDAY_WORDS if known is None else known

    rare = {word for word in said if len(word) > 2 and rank(word) >= _EVERYDAY_WORDS}
    for key, name in names.items():
        if not (parts := words(name)):
            continue
        if f" {' '.join(parts)} " in folded and (
            len(parts) > 1 or rank(parts[0]) > _FUNCTION_WORDS
        ):
            forms = parts
        elif not name.isascii() and len(name) > 1 and name.casefold() in text.casefold():
            forms = [name]  # Some scripts put no space after a name.
        else:
            short = {
                parts[0].strip("0123456789"),
                *map(str.casefold, _NAME_PARTS.findall(name)[:1]),
            }
            forms = [
                word
                for word in rare | capitals
                if word in short
                or (word in capitals and len(word) > 3 and parts[0].startswith(word))
            ]
        for form in forms:
            found.setdefault(form, []).append(key)
    return found


def _is_of_the_subject(word: str, encoder: LineEncoder | None) -> bool:
    rank = encoder.rank(word) if encoder else None
    is_empty = not keywords(word) or (rank is not None and rank < _FUNCTION_WORDS and len(word) < 6)
    is_frame = (
        word in FIRST_PERSON
        or word in _YOU
        or _means(word, [*_ABOUT_TALK, *_ABOUT_DECIDING], encoder)
    )
    return not (is_empty or is_frame)


def _is_teller(pronouns: Collection[str], said: Sequence[str], encoder: LineEncoder | None) -> bool:
    """Whether the last verb of speaking has one of the pronouns for its subject, as far as order
    shows.
    """
    verbs = [place for place, word in enumerate(said) if _means(word, _SPEAKING, encoder)]
    before = said[max(verbs[-1] - 3, 0) : verbs[-1]] if verbs else []
    first = next((word for word in before if word in FIRST_PERSON or word in _YOU), None)
    return first in pronouns and _NOT_OF_THE_PAST.isdisjoint(before)


def _means(word: str, others: Sequence[str], encoder: LineEncoder | None) -> bool:
    if encoder is None:
        return word in others
    meaning = _meaning(word, encoder)
    return any(meaning @ _meaning(other, encoder) >= _SAME_MEANING for other in others)


@lru_cache(128)
def _meaning(word: str, encoder: LineEncoder) -> NDArray[np.float32]:
    return encoder.meaning_of_word(word)
