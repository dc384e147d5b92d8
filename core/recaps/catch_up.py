"""A catch-up made by choosing lines: what is for the member, what mattered, and what is open."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Person
from core.listening.line_encoder import LineEncoder
from core.listening.purposes import LIKELY, Purpose
from core.recaps.worth import worth_of
from core.search.message_records import StoredMessage
from core.text.markup import LINK
from core.text.words import words

LONGEST_POINT = 160
"""In characters. A longer line is shown in part."""

_SHARE, _LEAST_ROOM, _MOST_ROOM, _MOST_FOR_THEM, _MOST_OPEN = 0.1, 800, 1600, 8, 3
_BACK_AGAIN = timedelta(minutes=10)
_WEIGHTS = np.array([0.8, 1.3, 0.3, 0.1, 0.4, -0.7, 0.1, 0.6, 0.1, -0.3, 0.0, -2.3])
"""For `features_of`, fitted to the dev stretches."""
_LEAST_WORTH, _LEAST_WORTH_OF_FEW, _LEAST_WORDS = -0.7, 0.25, 3
"""In a short stretch there is room for every line, so only its worth keeps banter out."""
_REPEATS, _NEIGHBOURS, _NEAR = 1.0, 0.8, 4
_TWIN, _MOST_TWINS = 0.8, 2
"""Of lines that differ only in their numbers, the second may be a correction. More are routine."""


@dataclass(frozen=True)
class CatchUp:
    """Each list is oldest first."""

    for_them: Sequence[StoredMessage] = ()
    talks: Sequence[Sequence[StoredMessage]] = ()
    open: Sequence[StoredMessage] = ()
    by_worth: Sequence[StoredMessage] = field(default=(), repr=False)
    """The whole stretch, for a model that reads more than is quoted."""

    @property
    def lines(self) -> list[StoredMessage]:
        return [*self.for_them, *(line for talk in self.talks for line in talk), *self.open]

    def only(self, lines: Sequence[StoredMessage]) -> "CatchUp":
        def kept(some: Sequence[StoredMessage]) -> list[StoredMessage]:
            return [line for line in some if line in lines]

        talks = list(filter(None, map(kept, self.talks)))
        return CatchUp(kept(self.for_them), talks, kept(self.open), self.by_worth)


def since_last_spoke(
    lines: Sequence[StoredMessage], member: Person, me: Person, now: datetime
) -> Sequence[StoredMessage] | None:
    """None if they never did. "I'm back" does not count, nor does what they said to the bot."""
    for place in reversed(range(len(lines))):
        message, record = lines[place]
        is_new = now - message.time < _BACK_AGAIN or record.addressee == me.id
        if message.author == member and not is_new:
            return lines[place + 1 :]
    return None


def catch_up(
    lines: Sequence[StoredMessage],
    member: Person | None,
    me: Person,
    encoder: LineEncoder | None,
    room: int | None = None,
    with_own: bool = False,
) -> CatchUp:
    """`room` is in characters of chosen lines. By default it is a tenth of the text, in bounds.

    The member's own lines are left out, unless `with_own`.
    """
    answered = {line.record.parent for line in lines if line.message.author == me}
    lines = [
        line
        for line in lines
        if me.id not in (line.message.author.id, line.record.addressee)
        and line.message.content.full_text
    ]
    if not lines:
        return CatchUp()
    share = int(_SHARE * sum(len(line.message.text) for line in lines))
    room = min(max(share, _LEAST_ROOM), _MOST_ROOM) if room is None else room
    least_worth = _LEAST_WORTH_OF_FEW if room > 1.5 * share else _LEAST_WORTH
    features = features_of(lines, encoder)
    scores, theirs = features @ _WEIGHTS, _for_member(lines, member)
    theirs = sorted(sorted(theirs, key=lambda n: -scores[n])[:_MOST_FOR_THEM])
    is_wanted = [
        features[n, 0] >= least_worth
        and n not in theirs
        and (with_own or line.message.author != member)
        and max(len(words(line.message.content.full_text)), len(line.record.terms) // 4)
        >= _LEAST_WORDS
        for n, line in enumerate(lines)
    ]
    chosen = _chosen(lines, np.where(is_wanted, scores, -np.inf), room)
    answered |= _answered(lines)
    still_open = [n for n in chosen if _asks(lines[n]) and lines[n].message.id not in answered]
    still_open = still_open[-_MOST_OPEN:]
    talks: defaultdict[object, list[StoredMessage]] = defaultdict(list)
    for line in (lines[n] for n in chosen if n not in still_open):
        talks[line.message.space, line.record.conversation].append(line)
    # How a thread ended comes with whichever of its lines comes first.
    ends = {line.message.space: n for n, line in enumerate(lines) if line.message.space.thread}
    order: dict[int, None] = {}
    for n in (*theirs, *chosen, *np.argsort(-scores).tolist()):
        order |= dict.fromkeys((n, ends.get(lines[n].message.own_thread, n)))
    return CatchUp(
        [lines[n] for n in theirs],
        list(talks.values()),
        [lines[n] for n in still_open],
        [lines[n] for n in order],
    )


def size_of(line: StoredMessage) -> int:
    return min(len(line.message.content.full_text), LONGEST_POINT)


def features_of(lines: Sequence[StoredMessage], encoder: LineEncoder | None) -> NDArray[np.float64]:
    """[lines, features]. The first is what `worth_of` makes of the line's own words."""
    authors = {line.message.id: line.message.author for line in lines}
    replies = Counter(r.parent for m, r in lines if authors.get(r.parent, m.author) != m.author)
    uses = Counter(term for line in lines for term in _terms(line))
    seen: set[int] = set()
    rows = []
    for line, worth in zip(lines, worth_of([line.record for line in lines], encoder), strict=True):
        (message, record), terms = line, _terms(line)
        # A line that brings up a subject has words that are new, and that others then use.
        brought_up = sum(uses[term] > 1 for term in terms - seen)
        seen |= terms
        chance = record.chance
        rows.append(
            [
                worth,
                math.log1p(min(len(terms), 16)),
                math.log1p(brought_up),
                math.log1p(replies[message.id]),
                record.parent not in authors,
                chance(Purpose.ASKS),
                chance(Purpose.INFORMS),
                chance(Purpose.DECIDES),
                max(chance(Purpose.CONFIRMS), chance(Purpose.WITHDRAWS), chance(Purpose.GOOD_NEWS)),
                max(chance(Purpose.GREETS), chance(Purpose.JOKES), chance(Purpose.THANKS)),
                bool(LINK.search(message.text)),
                message.author.is_bot,
            ]
        )
    return np.array(rows, np.float64)


def _chosen(lines: Sequence[StoredMessage], scores: NDArray[np.float64], room: int) -> list[int]:
    """The best that fit. Each one taken counts against its neighbours, and lines with its words."""
    chosen, terms, twins = [], [_terms(line) for line in lines], np.zeros(len(lines))
    forms = [{w for w in words(line.message.text[:LONGEST_POINT]) if w.isalpha()} for line in lines]
    while scores[best := int(scores.argmax())] > -np.inf and room > _LEAST_WORDS:
        scores[best] = -np.inf
        if size_of(lines[best]) <= room:
            chosen.append(best)
            room -= size_of(lines[best])
            scores -= [_REPEATS * len(terms[best] & own) / max(len(own), 1) for own in terms]
            twins += [len(forms[best] & own) > _TWIN * len(own) for own in forms]
            scores[twins >= _MOST_TWINS] = -np.inf
            scores[max(best - _NEAR, 0) : best + _NEAR + 1] -= _NEIGHBOURS
    return sorted(chosen)


def _for_member(lines: Sequence[StoredMessage], member: Person | None) -> list[int]:
    """Mentions, replies, and lines of substance that the listener took to be for them."""
    if member is None:
        return []
    name = f" {' '.join(words(member.name))} "
    found = []
    for place, (message, record) in enumerate(lines):
        is_named = member in (*message.addressees, *message.content.tagged) or (
            len(name) > 4 and name in f" {' '.join(words(message.text[:1000]))} "
        )
        has_substance = len(record.terms) > 4 or record.chance(Purpose.WANTS_REPLY) >= LIKELY
        is_meant = record.addressee == member.id and has_substance
        if message.author != member and (is_named or is_meant):
            found.append(place)
    return found


def _answered(lines: Sequence[StoredMessage]) -> set[str]:
    """A question counts as taken up once another joins its conversation, or its asker drops it."""
    waiting: defaultdict[object, list[StoredMessage]] = defaultdict(list)
    found = set()
    for line in lines:
        message, record = line
        earlier = waiting[message.space.parent, record.conversation]
        drops = record.chance(Purpose.WITHDRAWS) >= LIKELY
        closed = [q for q in earlier if drops or q.message.author != message.author]
        found |= {record.parent, *(q.message.id for q in closed)} if closed else set()
        earlier[:] = [q for q in earlier if q not in closed] + [line] * _asks(line)
        found.add(message.reply_to or "")
    return found


def _asks(line: StoredMessage) -> bool:
    return max(line.record.chance(p) for p in (Purpose.ASKS, Purpose.INVITES)) >= LIKELY


def _terms(line: StoredMessage) -> set[int]:
    return set(array("I", line.record.terms))
