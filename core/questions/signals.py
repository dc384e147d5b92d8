"""What speaks for a line's being a question to the room, or an answer to one.

`chimein train questions` fits the weights.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Space
from core.listening.purposes import LIKELY, Purpose
from core.search.message_records import PURPOSES, StoredMessage
from core.search.results import Signals
from core.search.revisions import terms_held
from core.text.markup import CODE, LINK, own_words

WEIGHTS_FILE = Path(__file__).parents[1] / "weights" / "questions.json"

_SOCIAL = (Purpose.GREETS, Purpose.JOKES, Purpose.GOOD_NEWS, Purpose.INVITES, Purpose.THANKS)
_LONG_AGO, _AN_HOUR, _PLAINLY = 86_400.0, 3600, 0.8


@dataclass(frozen=True, slots=True)
class Said:
    """A line, without its text."""

    id: str
    space: Space
    seconds: float
    author: str
    named: Sequence[str]
    """The ids of those whom it mentions or replies to."""
    addressee: str
    """That may also be the listener's guess."""
    reply_to: str
    parent: str
    conversation: str
    chances: Mapping[Purpose, float]
    terms: frozenset[int]
    meaning: NDArray[np.float32]
    has_a_mark: bool
    has_code_or_link: bool

    @classmethod
    def of(cls, line: StoredMessage) -> "Said":
        message, record = line
        text = message.text[:2000]
        own = own_words(text)
        return cls(
            message.id,
            message.space,
            message.time.timestamp(),
            message.author.id,
            [person.id for person in message.addressees],
            record.addressee,
            message.reply_to or "",
            record.parent,
            record.conversation,
            dict(zip(PURPOSES, (chance / 255 for chance in record.purposes), strict=True)),
            frozenset(terms_held(line)),
            np.frombuffer(record.meaning, np.int8).astype(np.float32) / np.float32(127),
            any(mark in own for mark in "?？؟"),
            own != text and bool(CODE.search(text) or LINK.search(text)),
        )


@dataclass(slots=True)
class Member:
    """When they last did each of these in the channel, in seconds."""

    spoke: float = -math.inf
    asked: float = -math.inf
    spoke_to_somebody: float = -math.inf
    was_spoken_to: float = -math.inf


def asking_signals(line: Said, member: Member, before: Said | None) -> Signals:
    chance, size = line.chances, math.log1p(min(len(line.terms), 30))
    follows = before is not None and before.author != line.author
    soon = _nearness(line.seconds - before.seconds) if before else 0.0
    is_small_talk = max(chance[Purpose.GREETS], chance[Purpose.JOKES]) >= LIKELY
    is_whole = line.has_a_mark and len(line.terms) >= 2 and not is_small_talk
    is_plain = is_whole and chance[Purpose.WANTS_REPLY] >= _PLAINLY
    is_new = line.seconds - max(member.spoke, member.was_spoken_to) > _AN_HOUR
    return {
        "bias": 1.0,
        "is_plain": is_plain,
        "is_plain_and_new": is_plain and is_new,
        "is_new_after_a_question": is_new * soon * (before.chances[Purpose.ASKS] if before else 0),
        **{name: _odds(chance[name]) for name in (Purpose.ASKS, Purpose.WANTS_REPLY)},
        **{name: chance[name] for name in (Purpose.FOLLOWS_ON, Purpose.INVITES, Purpose.INFORMS)},
        **{name: chance[name] for name in (Purpose.GREETS, Purpose.JOKES, Purpose.CALLS)},
        "size": size,
        "is_bare": len(line.terms) < 3,
        "has_a_mark": line.has_a_mark,
        "has_code_or_link": line.has_code_or_link,
        "seems_for_somebody": bool(line.addressee),
        "has_a_parent": bool(line.parent),
        "spoke": _nearness(line.seconds - member.spoke),
        "asked": _nearness(line.seconds - member.asked),
        "spoke_to_somebody": _nearness(line.seconds - member.spoke_to_somebody),
        "was_spoken_to": _nearness(line.seconds - member.was_spoken_to),
        "follows_another": soon * follows,
        "follows_a_question": soon * before.chances[Purpose.ASKS] if before and follows else 0.0,
    }


def answering_signals(
    line: Said, parts: Sequence[Said], lines_between: int, newer_questions: int, has_newer_own: bool
) -> Signals:
    """`parts` are the lines of the question, the one that asks first."""
    asked, chance = parts[0], line.chances
    is_named, delay = (
        asked.author in line.named,
        math.log1p(_within(line.seconds - asked.seconds) / 60),
    )
    social, shared = max(chance[each] for each in _SOCIAL), line.terms & _terms_of(parts)
    likeness = max(float(line.meaning @ part.meaning) for part in parts)
    is_to_them = line.addressee == asked.author
    return {
        "bias": 1.0,
        "names_them": is_named,
        "seems_for_them": is_to_them and not is_named,
        "names_another": bool(line.named) and not is_named,
        "seems_for_another": bool(line.addressee) and not is_to_them,
        "is_linked": any(line.parent == part.id for part in parts),
        "same_conversation": is_named or any(line.conversation == e.conversation for e in parts),
        "delay": delay,
        "named_late": is_named * delay,
        # With the asker's name on it, what others have said since hardly matters.
        "lines_between": math.log1p(lines_between) * (not is_named),
        "newer_questions": math.log1p(newer_questions) * (not is_named),
        "named_to_inform": is_named * chance[Purpose.INFORMS],
        "has_newer_own": has_newer_own,
        "likeness": likeness,
        "shared": math.log1p(len(shared)),
        "named_on_the_subject": is_named * bool(shared),
        "size": math.log1p(min(len(line.terms), 30)),
        "has_code_or_link": line.has_code_or_link,
        "has_a_mark": line.has_a_mark,
        "informs": _odds(chance[Purpose.INFORMS]),
        "wants_reply": chance[Purpose.WANTS_REPLY],
        "asks": chance[Purpose.ASKS],
        "social": social,
        "named_socially": is_named * social,
    }


def chance_from(signals: Signals, weights: Signals) -> float:
    odds = sum(weight * signals[name] for name, weight in weights.items())
    return 1 / (1 + math.exp(-max(odds, -30)))


@cache
def shipped_weights() -> Mapping[str, Signals]:
    """For "asking" and for "answering"."""
    weights: Mapping[str, Signals] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights


def _terms_of(parts: Sequence[Said]) -> frozenset[int]:
    return parts[0].terms if len(parts) == 1 else frozenset().union(*(p.terms for p in parts))


def _odds(chance: float) -> float:
    return math.log((chance + 0.02) / (1.02 - chance)) / 2


def _within(seconds: float) -> float:
    return min(max(seconds, 0.0), _LONG_AGO)


def _nearness(seconds: float) -> float:
    """1 for just now, about a half after five minutes, and 0 after a day."""
    return 1 - math.log1p(_within(seconds)) / math.log1p(_LONG_AGO)
