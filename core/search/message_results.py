"""Choosing, from what a search found, the lines to show a model or to quote."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from core.listening.purposes import LIKELY, Purpose
from core.search.message_query import PastQuestion
from core.search.message_ranking import Hit
from core.search.message_records import StoredMessage

LONGEST_LINE = 400
"""In characters. A longer message is shown in part."""

_CHARACTERS_A_TOKEN, _TOKENS_A_LABEL = 3.6, 12
_MOST_CHOSEN, _MOST_QUOTED, _MOST_LISTED = 3, 6, 8
_AS_GOOD = 0.85
ANSWERS, SURELY_ANSWERS = 0.92, 1.15
"""The least `sureness`: where the question is about the past, and where it may not be."""


class Match(NamedTuple):
    line: StoredMessage
    hit: Hit


def tokens_of(line: StoredMessage) -> int:
    """About, with its speaker and time."""
    size = min(len(line.message.content.full_text), LONGEST_LINE)
    return _TOKENS_A_LABEL + round(size / _CHARACTERS_A_TOKEN)


def within(lines: Sequence[StoredMessage], tokens: int) -> list[StoredMessage]:
    """The first that fit."""
    found = []
    for line in lines:
        if tokens_of(line) <= tokens:
            found.append(line)
            tokens -= tokens_of(line)
    return found


def sureness(hit: Hit) -> float:
    return hit.coverage + hit.closeness / 4 + hit.support


def sureness_for(question: PastQuestion, match: Match) -> float:
    return sureness(match.hit) + _leeway(question, match)


def least_in_passing(question: PastQuestion) -> float:
    """For a question that does not plainly ask about the past. Only the room knows its members."""
    return ANSWERS if question.names_a_member else SURELY_ANSWERS


def candidates_in_passing(question: PastQuestion, matches: Sequence[Match]) -> Sequence[Match]:
    if question.names_a_member:
        return matches if question.has_subject else []
    if question.asker_id:  # "Which card do I have?" is not about anybody else's.
        matches = [match for match in matches if involves(match.line, [question.asker_id])]
    return matches if len(question.terms) > 1 and not question.is_about_the_bot else []


def told_in(lines: Sequence[StoredMessage]) -> list[StoredMessage]:
    """Those that tell something, and do not only ask."""
    return [line for line in lines if line.record.chance(Purpose.WANTS_REPLY) < LIKELY]


def quotes_for(
    question: PastQuestion, matches: Sequence[Match], least: float = ANSWERS
) -> list[StoredMessage]:
    """Best first. Nothing, unless a line is close enough to be taken for the answer."""
    matches = [match for match in matches if match.line.message.content.full_text.strip()]
    if question.asker_id not in question.people:  # A question to the bot tells nothing.
        matches = [m for m in matches if not _asks_of(question.bot_id, m.line)]
    if not question.has_subject:
        return _what_was_said(question, [match.line for match in matches])
    best = next(iter(matches), None)
    if best is None or sureness_for(question, best) < least:
        return []
    good = [match for match in matches if match.hit.score >= _AS_GOOD * best.hit.score]
    if question.people and not any(involves(m.line, question.people) for m in good):
        return []  # Somebody else's words would be taken for theirs.
    chosen = dict.fromkeys([_latest_word(best, matches), *good[:_MOST_CHOSEN]])
    partners = (_partner(match, matches) for match in chosen)
    return [m.line for m in dict.fromkeys([*chosen, *filter(None, partners)])][:_MOST_QUOTED]


def _leeway(question: PastQuestion, match: Match) -> float:
    """A long question's keywords are seldom all found. A line by somebody else seldom answers. A
    decision is likelier than other lines to be what "did we decide" means.
    """
    is_by_another = bool(question.people) and not match.hit.is_by_them
    decides = question.is_about_deciding * match.line.record.chance(Purpose.DECIDES)
    return 0.1 * math.log(len(question.terms)) - 0.25 * is_by_another + 0.15 * decides


def _what_was_said(question: PastQuestion, lines: Sequence[StoredMessage]) -> list[StoredMessage]:
    """`lines` are latest first, and so is the result."""
    if question.is_about_deciding:
        return [line for line in lines if line.record.chance(Purpose.DECIDES) >= LIKELY / 2][
            :_MOST_LISTED
        ]
    if not (question.people or question.period):
        return []

    def substance(line: StoredMessage) -> float:
        idle = max(line.record.chance(p) for p in (Purpose.GREETS, Purpose.THANKS, Purpose.JOKES))
        return min(len(line.record.terms) // 4, 6) * (1 - idle)

    latest = lines if question.period else lines[: 2 * _MOST_LISTED]
    kept = sorted(latest, key=substance, reverse=True)[:_MOST_LISTED]
    return [line for line in lines if line in kept]


def _latest_word(best: Match, matches: Sequence[Match]) -> Match:
    """A later line outranks the best if it says as much of the subject, or corrects it."""
    found = best
    for match in sorted(matches, key=lambda match: match.line.message.time):
        line, hit, then = match.line, match.hit, found.line.message
        if line.message.time <= then.time or _asks(line):
            continue
        settles = max(line.record.chance(p) for p in (Purpose.DECIDES, Purpose.DISPUTES)) >= LIKELY
        says_as_much = hit.own_coverage >= max(0.9 * best.hit.own_coverage, 0.6)
        is_close = hit.score >= _AS_GOOD * best.hit.score or (
            settles and hit.is_by_them >= best.hit.is_by_them
        )
        if (says_as_much and is_close) or (settles and line.record.parent == then.id):
            found = match
    return found


def _partner(match: Match, matches: Sequence[Match]) -> Match | None:
    """A question's best answer, or the line that a bare answer replies to."""
    message, record = match.line
    here = [other for other in matches if other.line.message.space.parent == message.space.parent]
    if _asks(match.line):
        replies = (other for other in here if other.line.record.parent == message.id)
        return next((other for other in replies if not _asks(other.line)), None)
    leans = match.hit.own_coverage < 0.6 * match.hit.coverage
    return next((other for other in here if leans and other.line.message.id == record.parent), None)


def _asks(line: StoredMessage) -> bool:
    return line.record.chance(Purpose.WANTS_REPLY) >= LIKELY and not (
        line.record.chance(Purpose.DISPUTES) >= LIKELY
    )


def _asks_of(person_id: str, line: StoredMessage) -> bool:
    is_a_note = line.record.chance(Purpose.ASKS_FOR_NOTE) >= LIKELY
    return bool(person_id) and line.record.addressee == person_id and _asks(line) and not is_a_note


def involves(line: StoredMessage, people: Sequence[str]) -> bool:
    """The listener's guess at whom it is for does not count: a wrong one would mix people up."""
    message = line.message
    named = (message.author, *message.addressees, *message.content.tagged)
    return any(person.id in people for person in named)
