"""The later lines that correct, move, cancel or withdraw what a line said."""

from array import array
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np

from core.listening.line_encoder import LineEncoder
from core.listening.purposes import LIKELY, Purpose
from core.search.line_judges import LineJudge
from core.search.message_records import StoredMessage

REVISES = LineJudge(Path(__file__).with_name("revising.txt"), buckets=2048)
_MAY_REVISE = -0.1
_SURELY_REVISES = 0.3
"""Of `revising_scores`. A line by somebody else needs that much, since it seldom revises it."""

_AT_ONCE, _ONE_SITTING = timedelta(minutes=3), timedelta(minutes=15)
_SHARE_OF_TERMS, _NEAR_IN_MEANING, _SAME_IN_MEANING = 0.25, 0.5, 0.8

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
        each
        for each, score in sorted(revising, key=lambda pair: pair[0].message.time)
        if each.message.time > said.time
        and (each.message.author == said.author or score >= _SURELY_REVISES)
        and each.message.space.parent == said.space.parent
        and not each.message.author.is_bot
        and not asks(each)
    ]
    if not (latest := next((each for each in reversed(later) if _is_about(each, line)), None)):
        return []
    then = latest.message
    sequels = [
        each
        for each in later
        if timedelta() < each.message.time - then.time <= _ONE_SITTING
        and (each.message.author == then.author or each.record.parent == then.id)
    ]
    return [latest, *sequels[:1]]


def asks(line: StoredMessage) -> bool:
    chance = line.record.chance
    return chance(Purpose.WANTS_REPLY) >= LIKELY and chance(Purpose.DISPUTES) < LIKELY


def terms_held(line: StoredMessage) -> set[int]:
    return set(array("I", line.record.terms))


def _is_about(later: StoredMessage, line: StoredMessage) -> bool:
    is_theirs = later.message.author == line.message.author
    if later.message.reply_to == line.message.id or (
        is_theirs and later.message.time - line.message.time <= _AT_ONCE
    ):
        return True
    own, other = terms_held(line), terms_held(later)
    shared, least = len(own & other), min(len(own), len(other))
    first, second = (np.frombuffer(each.record.meaning, np.int8) / 127 for each in (line, later))
    nearness = float(first @ second)
    if shared > 1 and shared >= _SHARE_OF_TERMS * least:
        return True
    if shared and (
        nearness >= _NEAR_IN_MEANING or (is_theirs and shared >= _SHARE_OF_TERMS * least)
    ):
        return True
    return nearness >= _SAME_IN_MEANING
