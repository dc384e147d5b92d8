"""A catch-up made by choosing lines: what is for the member, what mattered, and what is open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Person
from core.listening.line_encoder import LineEncoder
from core.listening.purposes import LIKELY, Purpose
from core.questions.tracking import Fate, questions_in
from core.recaps.conversations import Conversations
from core.recaps.pastes import is_a_paste, without_pastes
from core.recaps.scoring import scores_of, signals_of
from core.search.message_records import StoredMessage
from core.search.revisions import revising_scores, terms_held
from core.text.words import words

LONGEST_POINT = 160
"""In characters. A longer line is shown in part."""

_SHARE, _LEAST_ROOM, _MOST_ROOM, _MOST_FOR_THEM, _MOST_OPEN = 0.1, 800, 1600, 8, 5
_BACK_AGAIN, _ONE_TALK = timedelta(minutes=10), timedelta(minutes=30)
_LEAST_WORTH, _LEAST_WORTH_OF_FEW, _LEAST_WORDS = -0.7, 0.25, 3
"""In a short stretch there is room for every line, so only its worth keeps banter out."""
_REPEATS, _NEIGHBOURS, _NEAR = 1.0, 0.8, 4
_PLAINLY_REVISES = 0.7
_IF_ADRIFT = 1.5
"""It counts against an answer whose question is not in the stretch."""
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
    people: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By the id of the first line of each talk, the names of those who took part."""
    more_open: int = 0
    """How many earlier questions are open too."""

    @property
    def lines(self) -> list[StoredMessage]:
        return [*self.for_them, *(line for talk in self.talks for line in talk), *self.open]

    def only(self, lines: Sequence[StoredMessage]) -> "CatchUp":
        def kept(some: Sequence[StoredMessage]) -> list[StoredMessage]:
            return [line for line in some if line in lines]

        talks = list(filter(None, map(kept, self.talks)))
        return replace(self, for_them=kept(self.for_them), talks=talks, open=kept(self.open))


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
    asked = [question for question in questions_in(lines, me) if not question.is_for_the_bot]
    everything = [
        line
        for line in lines
        if me.id not in (line.message.author.id, line.record.addressee)
        and line.message.content.full_text
    ]
    share = int(_SHARE * sum(len(line.message.text) for line in everything))
    lines = tellable(everything)
    untold = [line for line in everything if not _is_tellable(line)]
    if not lines:
        return CatchUp(by_worth=untold)
    room = min(max(share, _LEAST_ROOM), _MOST_ROOM) if room is None else room
    least_worth = _LEAST_WORTH_OF_FEW if room > 1.5 * share else _LEAST_WORTH
    revising = revising_scores(lines, encoder)
    signals, conversations = signals_of(lines, encoder), Conversations(lines, revising)
    scores, theirs = scores_of(signals), _for_member(lines, member)
    theirs = sorted(sorted(theirs, key=lambda n: -scores[n])[:_MOST_FOR_THEM])
    is_wanted = [
        (signals[n]["worth"] >= least_worth or revising[n] >= _PLAINLY_REVISES)
        and n not in theirs
        and (with_own or line.message.author != member)
        and max(len(words(line.message.content.full_text)), len(line.record.terms) // 4)
        >= _LEAST_WORDS
        for n, line in enumerate(lines)
    ]
    chosen = _chosen(lines, conversations, np.where(is_wanted, scores, -np.inf), room)
    chosen = [n for n in chosen if n not in theirs]
    places = {(line.message.space.channel, line.message.id): n for n, line in enumerate(lines)}
    # Nobody reviews a catch-up, so it calls a question open only where that is plain.
    plainly = (q.post for q in asked if q.fate is Fate.OPEN and not q.may_be_answered)
    left = (places.get((post.space.channel, post.id)) for post in plainly)
    open_ones = [
        n
        for n in left
        if n is not None and n not in theirs and (with_own or lines[n].message.author != member)
    ]
    still_open = open_ones[-_MOST_OPEN:]
    talks = conversations.grouped([n for n in chosen if n not in still_open])
    order: dict[int, None] = {}
    for n in (*theirs, *chosen, *still_open, *np.argsort(-scores).tolist()):
        order |= dict.fromkeys((n, *conversations.whole(n)))
    return CatchUp(
        [lines[n] for n in theirs],
        [[lines[n] for n in talk] for talk in talks],
        [lines[n] for n in still_open],
        [*(lines[n] for n in order), *untold],
        {lines[talk[0]].message.id: conversations.people(talk) for talk in talks},
        len(open_ones) - len(still_open),
    )


def tellable(lines: Sequence[StoredMessage]) -> list[StoredMessage]:
    """Without pastes, and without other bots' notices."""
    return list(filter(_is_tellable, lines))


def size_of(line: StoredMessage) -> int:
    return min(len(without_pastes(line.message.content.full_text)), LONGEST_POINT)


def _is_tellable(line: StoredMessage) -> bool:
    return not (line.message.author.is_bot or is_a_paste(line.message.content.full_text))


def _chosen(
    lines: Sequence[StoredMessage],
    conversations: Conversations,
    scores: NDArray[np.float64],
    room: int,
) -> list[int]:
    """The best that fit, each with its question and its outcome.

    Each one taken counts against its neighbours, and against lines with its words.
    """
    chosen, terms, twins = set[int](), list(map(terms_held, lines)), np.zeros(len(lines))
    forms = [{w for w in words(line.message.text[:LONGEST_POINT]) if w.isalpha()} for line in lines]
    sizes = list(map(size_of, lines))
    scores = scores - _IF_ADRIFT * np.array(list(map(conversations.is_adrift, range(len(lines)))))
    while scores[best := int(scores.argmax())] > -np.inf and room > _LEAST_WORDS:
        scores[best], more = -np.inf, set(conversations.whole(best)) - chosen
        if (size := sum(sizes[each] for each in more)) <= room:
            chosen |= more
            room -= size
            scores[list(more)] = -np.inf
            scores -= [_REPEATS * len(terms[best] & own) / max(len(own), 1) for own in terms]
            twins += [len(forms[best] & own) > _TWIN * len(own) for own in forms]
            scores[twins >= _MOST_TWINS] = -np.inf
            scores[max(best - _NEAR, 0) : best + _NEAR + 1] -= _NEIGHBOURS
    return sorted(chosen)


def _for_member(lines: Sequence[StoredMessage], member: Person | None) -> list[int]:
    """Mentions, replies, and lines of substance that the listener took to be for them.

    What they have answered is left out.
    """
    if member is None:
        return []
    name = f" {' '.join(words(member.name))} "
    own = [line for line in lines if line.message.author == member]
    found = []
    for place, (message, record) in enumerate(lines):
        is_named = member in (*message.addressees, *message.content.tagged) or (
            len(name) > 4 and name in f" {' '.join(words(message.text[:1000]))} "
        )
        has_substance = len(record.terms) > 4 or record.chance(Purpose.WANTS_REPLY) >= LIKELY
        is_meant = record.addressee == member.id and has_substance
        answers = (
            its.addressee == message.author.id or its.parent == message.id
            for each, its in own
            if each.space == message.space and timedelta() < each.time - message.time <= _ONE_TALK
        )
        if message.author != member and (is_named or is_meant) and not any(answers):
            found.append(place)
    return found
