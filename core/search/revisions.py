"""The later lines that correct, move, cancel or withdraw what a line said."""

from array import array
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np

from core.listening.line_encoder import LineEncoder
from core.listening.purposes import LIKELY, Purpose
from core.search.line_judges import LineJudge
from core.search.message_records import StoredMessage, terms_of
from core.search.terms import terms_in
from core.text.words import words

REVISES = LineJudge(Path(__file__).with_name("revising.txt"), buckets=2048)
_MAY_REVISE = -0.1
_SURELY_REVISES = 0.3
"""Of `revising_scores`. A line by somebody else needs that much, since it seldom revises it."""

_AT_ONCE, _ONE_SITTING = timedelta(minutes=3), timedelta(minutes=15)
_SOME_OVERLAP, _MUCH_OVERLAP, _TERMS_OF_A_SHORT_LINE = 0.18, 0.35, 16
_AKIN_IN_MEANING, _NEAR_IN_MEANING, _SAME_IN_MEANING = 0.28, 0.5, 0.8
_IN_ANY_LINK = frozenset(terms_of(terms_in("http https www com org net io github")))

Revising = tuple[StoredMessage, float]
"""A line, and how surely it revises something."""


def revising_scores(lines: Sequence[StoredMessage], encoder: LineEncoder | None) -> list[float]:
    """Above 0 for each line that may revise something, and else 0."""
    if encoder is None:
        return [0.0] * len(lines)
    return [max(float(score) - _MAY_REVISE, 0.0) for score in REVISES.scores(lines, encoder)]


def revisions_of(line: StoredMessage, revising: Iterable[Revising]) -> list[StoredMessage]:
    """The latest of `revising` that is about it, and what its author then made of that."""
    said = line.message
    later = [
        (each, score >= _SURELY_REVISES)
        for each, score in sorted(revising, key=lambda pair: pair[0].message.time)
        if each.message.time > said.time
        and (each.message.author == said.author or score >= _SURELY_REVISES or _answers(each, line))
        and each.message.space.parent == said.space.parent
        and not each.message.author.is_bot
        and not asks(each)
    ]
    about_it = [pair for pair in later if _is_about(*pair, line)]
    if not about_it:
        return []
    # A remark that follows a correction must not take its place.
    latest, _ = max(reversed(about_it), key=lambda pair: pair[1] or _is_long_after(pair[0], line))
    then = latest.message
    sequels = [
        each
        for each, is_sure in later
        if is_sure
        and timedelta() < each.message.time - then.time <= _ONE_SITTING
        and (each.message.author == then.author or each.record.parent == then.id)
    ]
    return [latest, *sequels[:1]]


def asks(line: StoredMessage) -> bool:
    chance = line.record.chance
    return chance(Purpose.WANTS_REPLY) >= LIKELY and chance(Purpose.DISPUTES) < LIKELY


def terms_held(line: StoredMessage) -> set[int]:
    return set(array("I", line.record.terms))


def _follows(later: StoredMessage, line: StoredMessage) -> bool:
    """It is a reply to it. The listener's guess counts only within one sitting."""
    is_guessed = later.record.parent == line.message.id and not _is_long_after(later, line)
    return later.message.reply_to == line.message.id or is_guessed


def _answers(later: StoredMessage, line: StoredMessage) -> bool:
    """It follows it, and is plainly said to its author."""
    author, message = line.message.author, later.message
    return _follows(later, line) and (
        message.reply_to == line.message.id
        or author in message.addressees
        or set(words(author.name)) <= set(words(message.text))
    )


def _is_long_after(later: StoredMessage, line: StoredMessage) -> bool:
    return later.message.time - line.message.time > _ONE_SITTING


def _is_about(later: StoredMessage, surely_revises: bool, line: StoredMessage) -> bool:
    """In a busy room many lines sound like corrections, and long ones share words by chance."""
    is_theirs = later.message.author == line.message.author
    is_at_once = later.message.time - line.message.time <= _AT_ONCE
    is_their_sequel = is_theirs and (is_at_once or (surely_revises and _follows(later, line)))
    if is_their_sequel or _answers(later, line):
        return True
    own, other = (terms_held(each) - _IN_ANY_LINK for each in (line, later))
    shared = len(own & other)
    overlap = shared / max(len(own) * len(other), 1) ** 0.5
    first, second = (np.frombuffer(each.record.meaning, np.int8) / 127 for each in (line, later))
    nearness = float(first @ second)
    is_near, is_short = (
        nearness >= _NEAR_IN_MEANING,
        max(len(own), len(other)) <= _TERMS_OF_A_SHORT_LINE,
    )
    if nearness >= _SAME_IN_MEANING or (overlap >= _MUCH_OVERLAP and (is_near or shared > 1)):
        return True
    if not (surely_revises and shared):
        return False
    if not is_theirs:
        return is_short and is_near and overlap >= _SOME_OVERLAP
    is_akin = overlap >= _SOME_OVERLAP and nearness >= _AKIN_IN_MEANING
    return is_akin or (is_short and (is_near or shared > 1))
