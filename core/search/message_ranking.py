"""Which stored messages a question is about.

Chat spreads one thought over several lines: the question names the subject, and the answer is "the
second one". So a line is credited with the keywords and the meaning of the lines that it is linked
to, at a discount.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.listening.purposes import Purpose
from core.search.message_index import NO_ROW, MessageIndex
from core.search.message_query import MessageQuery
from core.search.message_records import PURPOSES, Flag
from core.search.results import Result

_SEEDS, _REACH, _MOST_HITS = 120, 8, 200
_ONE_SITTING_SECONDS = 3 * 3600
_CLOSENESS_OF_KEYWORDS = 0.7
"""A message that the listener has yet to read has no meaning stored, so its keywords stand in."""
_REQUESTS = (
    Purpose.WANTS_REPLY,
    Purpose.ASKS_ABOUT_PAST,
    Purpose.ASKS_FOR_RECAP,
    Purpose.ASKS_FOR_NOTE,
    Purpose.ASKS_FOR_REMINDER,
)
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Weights:
    """Chosen on the dev questions. The first five are discounts, and the rest add to a score."""

    parent: float = 0.9
    child: float = 0.6
    conversation: float = 0.7
    nearby: float = 0.5
    fading: float = 0.9
    """For each further line between two that are not linked directly."""
    own_words: float = 0.2
    meaning: float = 0.5
    meaning_around: float = 0.3
    author: float = 0.4
    rare_author: float = 0.6
    involved: float = 0.1
    time: float = 0.4
    length: float = 0.06
    asks: float = -0.05
    informs: float = 0.05
    decides: float = 0.1
    idle: float = -0.1
    bot: float = -0.2


WEIGHTS = Weights()


class ChannelView(NamedTuple):
    """An index, and what a reader may see of it."""

    history: MessageIndex
    thread: str = ""
    """The one private thread that may be read."""


def search_messages(
    views: Sequence[ChannelView], question: MessageQuery, weights: Weights = WEIGHTS
) -> list[Result[int]]:
    """The positions of the best messages, best first."""
    matches = [[view.history.rows_with(term) for term in question.terms] for view in views]
    count = sum(len(view.history) for view in views)
    spreads = (sum(len(each[n]) for each in matches) for n in range(len(question.terms)))
    # A word that nobody has used counts as a rare one, and not as the only one that matters.
    rarities = np.array([math.log((count + 20) / (max(n, 3) + 0.5)) for n in spreads], np.float32)
    # A young room has not yet shown which words are common.
    rarities[[term in question.common_terms for term in question.terms]] *= 0.6
    shares = rarities / (rarities.sum() or 1)
    hits = (
        hit
        for view, rows in zip(views, matches, strict=True)
        if len(view.history)
        for hit in _Search(view, question, weights).hits(rows, shares)
    )
    return sorted(hits, key=lambda hit: (hit.score, hit.found), reverse=True)[:_MOST_HITS]


class _Search:
    def __init__(self, view: ChannelView, question: MessageQuery, weights: Weights) -> None:
        self._index = index = view.history
        self._question, self._weights, flags = question, weights, index["flags"]
        self._usable = (flags != Flag.GONE.value) & (
            (flags & Flag.PRIVATE_THREAD.value == 0) | (index["thread"] == hash(view.thread))
        )
        me = hash(question.bot_id)
        if question.bot_id not in question.people:  # Its replies only repeat what others said.
            self._usable &= index["author"] != me
        to_me = np.flatnonzero(index["addressee"] == me)
        if question.asker_id not in question.people:  # A request to the bot tells nothing.
            asks = np.max([self._chance(purpose, to_me) for purpose in _REQUESTS], axis=0)
            self._usable[to_me[asks > 0.5]] = False
        self._usable &= ~_among(index["key"], question.own_ids)
        self._by_them = _among(index["author"], question.people)
        # The less somebody has said, the more their name tells.
        rarity = math.log10(len(index) / max(int(self._by_them.sum()), 1))
        self._author_weight = weights.author + weights.rare_author * max(rarity - 1.5, 0)
        self._in_time = np.zeros(len(index), bool)
        if period := question.period:
            times = index["time"]
            self._in_time = (period.start.timestamp() <= times) & (times < period.end.timestamp())
        if question.is_strict:
            self._usable &= self._by_them if question.people else True
            self._usable &= self._in_time if question.period else True

    def hits(self, matches: Sequence[NDArray[np.int32]], shares: Floats) -> list[Result[int]]:
        index, weights = self._index, self._weights
        if not self._question.has_subject:
            return self._all_that_they_said()
        closeness = index.closeness(self._question.meaning)
        rough = weights.meaning * closeness
        for holding, share in zip(matches, shares, strict=True):
            rough[holding] += share
        rough[self._by_them] += self._author_weight
        rough[self._in_time] += weights.time
        rough[~self._usable] = -1
        rows = self._with_surroundings(_best(rough, _SEEDS))
        own = np.stack([*(np.isin(rows, each) for each in matches), closeness[rows]], axis=1)
        is_unread = index["flags"][rows] & Flag.UNREAD.value != 0
        own[is_unread, -1] = _CLOSENESS_OF_KEYWORDS * own[is_unread, :-1] @ shares
        around = self._spread(rows, own.clip(min=0))
        coverage, own_coverage = np.maximum(own, around)[:, :-1] @ shares, own[:, :-1] @ shares
        scores = (
            coverage
            + weights.own_words * own_coverage
            + weights.meaning * own[:, -1]
            + weights.meaning_around * around[:, -1]
            + self._leanings(rows)
        )
        columns = {"coverage": coverage, "own_coverage": own_coverage, "meaning": own[:, -1]}
        return self._results(rows, scores, **columns, meaning_around=around[:, -1])

    def _all_that_they_said(self) -> list[Result[int]]:
        """For a question with a person or a time, and no subject. The latest come first."""
        question, wanted = self._question, self._usable.copy()
        wanted &= self._by_them if question.people else wanted
        wanted &= self._in_time if question.period else wanted
        if question.bot_id in question.people and question.asker_id:
            wanted &= self._index["addressee"] == hash(question.asker_id)
        rows = np.flatnonzero(wanted)[-_MOST_HITS:]
        nothing = np.zeros(len(rows))
        scores = self._index["time"][rows] / 1e10
        return self._results(rows, scores, coverage=nothing, own_coverage=nothing)

    def _with_surroundings(self, seeds: NDArray[np.int64]) -> NDArray[np.int64]:
        parents, is_seed = self._index["parent"], np.zeros(len(self._index) + 1, bool)
        is_seed[seeds] = True
        near = (seeds[:, None] + np.arange(-_REACH, _REACH + 1)).ravel()
        rows = np.unique(np.concatenate([near, parents[seeds], np.flatnonzero(is_seed[parents])]))
        rows = rows[(rows >= 0) & (rows < len(self._index))]
        usable: NDArray[np.int64] = rows[self._usable[rows]]
        return usable

    def _spread(self, rows: NDArray[np.int64], own: Floats) -> Floats:
        """For each row, the most of each column that reaches it from another row."""
        index, weights, around = self._index, self._weights, np.zeros_like(own)
        talks, threads, times, parents = (
            index[name][rows] for name in ("conversation", "thread", "time", "parent")
        )
        for step in range(1, min(_REACH + 1, len(rows))):
            early, late = slice(None, -step), slice(step, None)
            is_near = (threads[early] == threads[late]) & (rows[late] - rows[early] <= _REACH)
            is_near &= abs(times[late] - times[early]) < _ONE_SITTING_SECONDS
            shares = np.where(talks[early] == talks[late], weights.conversation, weights.nearby)
            shares = (shares * is_near * weights.fading ** (step - 1))[:, None]
            np.maximum(around[early], shares * own[late], out=around[early])
            np.maximum(around[late], shares * own[early], out=around[late])
        places = rows.searchsorted(parents).clip(max=max(len(rows) - 1, 0))
        children = np.flatnonzero((parents != NO_ROW) & (rows[places] == parents))
        np.maximum.at(around, children, weights.parent * own[places[children]])
        np.maximum.at(around, places[children], weights.child * own[children])
        return around

    def _leanings(self, rows: NDArray[np.int64]) -> Floats:
        """What speaks for a line, whatever its subject."""
        index, weights, question = self._index, self._weights, self._question
        involved = _among(index["addressee"][rows], [*question.people, question.asker_id])
        involved |= _among(index["author"][rows], [question.asker_id])
        is_stranger = (index["flags"][rows] & Flag.BOT.value != 0) & ~self._by_them[rows]
        idle = (Purpose.GREETS, Purpose.THANKS, Purpose.JOKES)
        found: Floats = (
            self._author_weight * self._by_them[rows]
            + weights.involved * involved
            + weights.time * self._in_time[rows]
            + weights.length * np.log1p(index["length"][rows].clip(max=15).astype(np.float32))
            + weights.asks * self._chance(Purpose.ASKS, rows)
            + weights.informs * self._chance(Purpose.INFORMS, rows)
            + weights.decides * self._chance(Purpose.DECIDES, rows)
            + weights.idle * np.max([self._chance(purpose, rows) for purpose in idle], axis=0)
            + weights.bot * is_stranger
        )
        return found

    def _chance(self, purpose: Purpose, rows: NDArray[np.int64]) -> Any:
        return np.divide(self._index["purposes"][rows, PURPOSES.index(purpose)], 255)

    def _results(
        self, rows: NDArray[np.int64], scores: NDArray[Any], **columns: NDArray[Any]
    ) -> list[Result[int]]:
        """`coverage` is the share of the keywords that a line or its links hold, by rarity."""
        question, best = self._question, _best(scores, _MOST_HITS)
        columns |= {
            "score": scores,
            "is_by_them": self._by_them[rows],
            "is_by_another": ~self._by_them[rows] & bool(question.people),
            "is_to_them": _among(self._index["addressee"][rows], question.people),
            "is_in_time": self._in_time[rows],
            "is_out_of_time": ~self._in_time[rows] & bool(question.period),
            "length": np.full(len(rows), math.log1p(len(question.terms))),
        }
        values = zip(*(column[best].tolist() for column in columns.values()), strict=True)
        positions = self._index["position"][rows][best].tolist()
        return [
            Result(position, dict(zip(columns, signals, strict=True)))
            for position, signals in zip(positions, values, strict=True)
        ]


def _among(hashes: NDArray[np.int64], ids: Sequence[str]) -> NDArray[np.bool_]:
    found = np.zeros(len(hashes), bool)
    for key in filter(None, ids):
        found |= hashes == hash(key)
    return found


def _best(scores: NDArray[Any], count: int) -> NDArray[np.int64]:
    return (
        np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    )
