"""Choosing among the messages that a search found, and what must be shown beside each."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from core.listening.line_encoder import LineEncoder
from core.listening.purposes import LIKELY, Purpose
from core.search.message_query import FIRST_PERSON, MessageQuery
from core.search.message_records import StoredMessage
from core.search.results import AnyResult, Result
from core.search.revisions import asks, revising_scores, revisions_of
from core.text.words import words

MessageResult = Result[StoredMessage]

LONGEST_LINE = 400
"""In characters. A longer message is shown in part."""

_CHARACTERS_A_TOKEN, _TOKENS_A_LABEL = 3.6, 12
_MOST_OF_A_THREAD, _MOST_REVISIONS, _PROMPTLY = 8, 2, timedelta(minutes=15)
_MOST_LISTED, _MOST_LINKED, _AS_GOOD, _WORDS_OF_AN_OPENING = 8, 8, 0.85, 3


def tokens_of(line: StoredMessage) -> int:
    """About, with its speaker and time."""
    size = min(len(line.message.content.full_text), LONGEST_LINE)
    return _TOKENS_A_LABEL + round(size / _CHARACTERS_A_TOKEN)


def within(lines: Iterable[StoredMessage], tokens: int) -> list[StoredMessage]:
    """The first that fit."""
    found = []
    for line in lines:
        if tokens_of(line) <= tokens:
            found.append(line)
            tokens -= tokens_of(line)
    return found


def with_signals_of_text(results: Iterable[MessageResult]) -> list[MessageResult]:
    """The index holds no text, so these signals are added once the messages have been read."""
    found = []
    for result in results:
        message, record = result.found
        if text := message.content.full_text.strip():
            signals = {
                "asks": record.chance(Purpose.WANTS_REPLY),
                "informs": record.chance(Purpose.INFORMS),
                "decides": record.chance(Purpose.DECIDES),
                "size": min(len(text), 200) / 200,
                "is_by_a_bot": message.author.is_bot,
            }
            found.append(replace(result, signals={**result.signals, **signals}))
    return found


def shown_of(
    best: Sequence[MessageResult], results: Sequence[MessageResult], most: int
) -> list[list[StoredMessage]]:
    """The first of `best`, each with its context. No line is shown twice."""
    groups: list[list[StoredMessage]] = []
    for result in best:
        shown = [line for group in groups for line in group]
        if len(groups) < most and result.found not in shown:
            groups.append([line for line in with_its_context(result, results) if line not in shown])
    return groups


def with_its_context(
    result: MessageResult, results: Sequence[MessageResult]
) -> list[StoredMessage]:
    """The message, its later correction, and its question or its answer. The last word is first."""
    chosen = [_latest_word(result, results), result, _partner(result, results)]
    lines = [each.found for each in chosen if each]
    revisions = _revisions_among(results, lines)
    revisions.sort(key=lambda line: line.message.time, reverse=True)
    return list({line.message: line for line in (*revisions[:_MOST_REVISIONS], *lines)}.values())


def with_revisions_marked(
    results: Sequence[MessageResult], encoder: LineEncoder | None
) -> list[MessageResult]:
    scores = revising_scores([each.found for each in results], encoder)
    return [
        replace(each, signals={**each.signals, "revises": score})
        for each, score in zip(results, scores, strict=True)
    ]


def with_its_thread(
    results: Sequence[AnyResult], found: MessageResult, thread: Sequence[StoredMessage]
) -> list[AnyResult]:
    """The opening and the last replies of its thread are taken to be half as likely as it is."""
    lines = dict.fromkeys([*thread[:1], *thread[-_MOST_OF_A_THREAD:]])
    added = (
        replace(found, found=line, chance=found.chance / 2)
        for line in lines
        if not line.message.author.is_bot
    )
    best: dict[object, AnyResult] = {}
    for result in sorted([*results, *added], key=lambda result: -result.chance):
        line = result.found
        best.setdefault(line.message if isinstance(line, StoredMessage) else id(line), result)
    return list(best.values())


def with_those_linked(results: Sequence[MessageResult], most: int) -> list[MessageResult]:
    """The best, and whatever the very best reply to, are replied to by, or are revised by."""
    firsts = [result.found for result in results[:_MOST_LINKED]]
    ids, parents = {line.message.id for line in firsts}, {line.record.parent for line in firsts}
    parents |= {line.message.id for line in _revisions_among(results, firsts)}

    def is_linked(line: StoredMessage) -> bool:
        return line.message.id in parents or bool(
            ids & {line.record.parent, line.message.space.thread}
        )

    return [*results[:most], *[each for each in results[most:] if is_linked(each.found)][:most]]


def without_others_own(query: MessageQuery, results: list[MessageResult]) -> list[MessageResult]:
    """Asked "which card do I have?", another's "my card is ..." is no answer beside the asker's."""

    def opening(result: MessageResult) -> tuple[str, ...]:
        return tuple(words(result.found.message.text)[:_WORDS_OF_AN_OPENING])

    theirs = [r for r in results[:_MOST_LINKED] if r.found.message.author.id == query.asker_id]
    openings = {own for own in map(opening, theirs) if not FIRST_PERSON.isdisjoint(own[:1])}
    return [
        each
        for each in results
        if each.found.message.author.id == query.asker_id or opening(each) not in openings
    ]


def what_was_said(query: MessageQuery, results: Sequence[MessageResult]) -> list[StoredMessage]:
    """For a question with a person or a time, and no subject. The latest is first."""
    lines = sorted((r.found for r in results), key=lambda line: line.message.time, reverse=True)
    if query.is_about_deciding:
        decisions = [line for line in lines if line.record.chance(Purpose.DECIDES) >= LIKELY / 2]
        return decisions[:_MOST_LISTED]
    if not (query.people or query.period):
        return []

    def substance(line: StoredMessage) -> float:
        idle = max(line.record.chance(p) for p in (Purpose.GREETS, Purpose.THANKS, Purpose.JOKES))
        return min(len(line.record.terms) // 4, 6) * (1 - idle)

    latest = lines if query.period else lines[: 2 * _MOST_LISTED]
    kept = sorted(latest, key=substance, reverse=True)[:_MOST_LISTED]
    return [line for line in lines if line in kept]


def _revisions_among(
    results: Sequence[MessageResult], lines: Sequence[StoredMessage]
) -> list[StoredMessage]:
    revising = [(each.found, score) for each in results if (score := each.signals.get("revises"))]
    return [each for line in lines for each in revisions_of(line, revising)]


def _latest_word(best: MessageResult, results: Sequence[MessageResult]) -> MessageResult:
    """A later line outranks the best if it says as much of the subject, or corrects it."""
    found = best
    for result in sorted(results, key=lambda result: result.found.message.time):
        line, signals, then = result.found, result.signals, found.found.message
        if line.message.time <= then.time or asks(line):
            continue
        settles = max(line.record.chance(p) for p in (Purpose.DECIDES, Purpose.DISPUTES)) >= LIKELY
        says_as_much = signals["own_coverage"] >= max(0.9 * best.signals["own_coverage"], 0.6)
        is_close = result.score >= _AS_GOOD * best.score or (
            settles and signals["is_by_them"] >= best.signals["is_by_them"]
        )
        if (says_as_much and is_close) or (settles and line.record.parent == then.id):
            found = result
    return found


def _partner(result: MessageResult, results: Sequence[MessageResult]) -> MessageResult | None:
    """The best reply in its thread, a question's answer, or what a bare answer replies to."""
    message, record = result.found
    channel = message.space.parent
    here = [
        e
        for e in results
        if e.found.message.space.parent == channel and not e.found.message.author.is_bot
    ]
    if in_thread := [each for each in here if each.found.message.space.thread == message.id]:
        return max(in_thread, key=lambda each: each.found.record.chance(Purpose.INFORMS))
    if asks(result.found):
        replies = (each for each in here if each.found.record.parent == message.id)
        answers = [each for each in replies if not asks(each.found)]
        # The later a line comes, the likelier it is that the listener has linked it wrongly.
        soon = [e for e in answers if e.found.message.time - message.time <= _PROMPTLY]
        return next(iter(soon or answers), None)
    leans = result.signals["own_coverage"] < 0.6 * result.signals["coverage"]
    return next((each for each in here if leans and each.found.message.id == record.parent), None)
